"""Reads the machine-specific fields of a result from the state of a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from tickwork.ir.nodes import Var


class FinalStateReader:
    """Reads `Result.state`. By default its only field is `registers`, with the non-transient `variables`."""

    def __init__(self, variables: Sequence[Var]) -> None:
        self._variables = variables

    def read_fields(self, values: Sequence[Any], address: int) -> dict[str, object]:
        """Return `Result.state` for a run that has stopped at `address` with `values`.

        The keys must be the `result_fields` of the machine's capabilities.
        """
        registers = (variable for variable in self._variables if not variable.transient)
        return {"registers": {register.name: values[register.slot] for register in registers}}

    def format_answer(self, fields: Mapping[str, Any], brief: bool) -> str | None:
        """Return `fields` as text, or None if programs print their own answers. `brief` abbreviates it."""
        return None
