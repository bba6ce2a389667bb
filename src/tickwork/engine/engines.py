"""The engines that a user can choose for a run."""

from enum import StrEnum


class Engine(StrEnum):
    """`AUTO` lets the tiering policy decide, `PYTHON` never compiles a module, and `NATIVE` does at once."""

    AUTO = "auto"
    PYTHON = "python"
    NATIVE = "native"
