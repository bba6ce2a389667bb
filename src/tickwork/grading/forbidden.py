"""Implements the spec key `forbid`. The machine supplies the aliases of a mnemonic, and a program's uses."""

from collections.abc import Iterator, Sequence
from functools import cache

from tickwork import machines
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.grading.exercise_program import is_in_driver
from tickwork.syntax.diagnostics import Diagnostic, quote, suggest_spelling


def check_forbidden_names(names: Sequence[str], machine_name: str, key: str = "forbid") -> None:
    """Raise `UsageError` if one of the `names` of `key` is unknown on the machine `machine_name`."""
    machine = machines.get_machine(machine_name)
    for name in names:
        if name in machine.use_groups:
            continue
        known_names = [*_list_forbiddable_names(machine_name), *machine.use_groups]
        if not any(mnemonic in known_names for mnemonic in machine.expand_mnemonic(name)):
            hint = suggest_spelling(name, known_names) or f"it has {', '.join(map(quote, known_names))}"
            raise UsageError(f"`{key}`: the machine {machine_name} has no instruction {quote(name)}; {hint}")


def find_forbidden_uses(program: Program, names: Sequence[str]) -> Iterator[Diagnostic]:
    """Yield an error for each use of one of `names`, or of an alias, in the source of `program`."""
    if not names:
        return
    machine = machines.get_machine(program.machine)
    names_by_mnemonic = {mnemonic: name for name in names for mnemonic in machine.expand_mnemonic(name)}
    reported_spans = set()
    for mnemonic, span, call, group in program.assembly.disassembler.find_uses():
        if span in reported_spans or is_in_driver(span):
            continue
        if mnemonic in names_by_mnemonic:
            message = f"{quote(names_by_mnemonic[mnemonic])} is not allowed in this exercise"
        elif group in names:
            message = f"{group} such as {quote(mnemonic)} are not allowed in this exercise"
        else:
            continue
        reported_spans.add(span)
        yield Diagnostic("error", message, span, call=call)


@cache
def _list_forbiddable_names(machine_name: str) -> list[str]:
    """Return the instructions, pseudo-instructions and directives of the machine `machine_name`."""
    # The page's Python has no lazy imports, and most specs do not need the language service.
    from tickwork.language import build_reference

    names = [entry["name"] for entry in build_reference(machine_name) if entry["kind"] != "keyword"]
    return list(dict.fromkeys([*names, *machines.get_machine(machine_name).pseudo_instructions]))
