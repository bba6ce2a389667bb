"""The exceptions that the library raises. A fault of a guest program is a result, and never an exception."""

from collections.abc import Collection


class TickworkError(Exception):
    """The base class of the errors that a caller can correct. The message says how to correct it."""


class UsageError(TickworkError):
    """An argument or an option is invalid, or a file cannot be read or written."""


def parse_choice(description: str, value: str, choices: Collection[str]) -> str:
    """Return `value` in lower case, or raise `UsageError` if that is not one of `choices`.

    `description` names the kind of value in the error message, for example "engine".
    """
    choice = value.lower()
    if choice not in choices:
        raise UsageError(f"unknown {description} `{value}`; the choices are: {', '.join(choices) or 'none'}")
    return choice
