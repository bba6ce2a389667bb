"""`tickwork.encode`, `decode` and `instruction_codes`: Goedel numbers, from the machine that defines them."""

from collections.abc import Sequence

from tickwork import machines
from tickwork.api.loader import assemble
from tickwork.api.program import Program
from tickwork.errors import UsageError, parse_choice
from tickwork.isa.goedel import CalculationLog, GoedelNumbering
from tickwork.support.integers import IntegerTooLargeError, to_printable_integer

# `pair` is <<x, y>> = 2^x * (2y + 1), whose codes start at 1. `pair0` is <x, y> = <<x, y>> - 1.
KINDS = "program", "instruction", "list", "pair", "pair0"

# The machine whose numbering applies to everything but a `Program`, which has its own machine.
DEFAULT_MACHINE = next(
    name for name, capabilities in machines.BUILT_IN_CAPABILITIES.items() if capabilities.has_goedel_numbers
)


def get_numbering(machine_name: str = DEFAULT_MACHINE) -> GoedelNumbering:
    """Return the Goedel numbering of the machine `machine_name`. Raise `UsageError` if it has none."""
    numbering = machines.get_machine(machine_name).goedel_numbering
    if numbering is None:
        title = machines.get_capabilities(DEFAULT_MACHINE).title.lower()
        raise UsageError(f"only a {title} has a Goedel number, and this is for {machine_name}")
    return numbering


def encode(
    what: Program | str | Sequence[int], kind: str | None = None, working: CalculationLog = None
) -> int:
    """Return the Goedel number of `what`, and pass each line of the calculation to `working`.

    `kind` is `program`, `instruction`, `list`, `pair` or `pair0`. By default a string is an instruction, and
    a sequence is a list.
    """
    default_kind = (
        "program" if isinstance(what, Program) else "instruction" if isinstance(what, str) else "list"
    )
    kind = parse_choice("kind", kind or default_kind, KINDS)
    try:
        if kind == "program" and isinstance(what, Program | str):
            program = _convert_to_program(what)
            code = get_numbering(program.machine).encode_program(program.assembly, working)
        elif kind == "instruction" and isinstance(what, str):
            code = get_numbering().encode_instruction(_convert_to_program(what).assembly, working)
        elif kind == "list" and not isinstance(what, Program | str):
            code = get_numbering().encode_list(_require_naturals(what), working)
        elif kind in ("pair", "pair0") and not isinstance(what, Program | str) and len(what) == 2:
            x, y = _require_naturals(what)
            code = get_numbering().encode_pair(x, y, kind == "pair0", working)
        else:
            raise UsageError(f"that cannot be encoded as {kind}")
    except IntegerTooLargeError as error:
        raise UsageError(f"cannot compute the code: {error}") from None
    return to_printable_integer(code)


def instruction_codes(program: Program, working: CalculationLog = None) -> list[int]:
    """Return the code of each instruction of `program`, and pass each line of the calculation to `working`.

    The list is small even when the code of the whole program exceeds the integer size limit.
    """
    program = _convert_to_program(program)
    codes = get_numbering(program.machine).encode_instructions(program.assembly, working)
    return list(map(to_printable_integer, codes))


def decode(
    code: int | Sequence[int], kind: str = "program", working: CalculationLog = None
) -> str | list[int]:
    """Return what `code` stands for as a `kind`, and pass each line of the calculation to `working`.

    A program or an instruction is returned as source, and a list or a pair as a list. A sequence as `code`
    stands for the code of that list.
    """
    numbering = get_numbering()
    kind = parse_choice("kind", kind, KINDS)
    if not isinstance(code, int):
        if kind == "program":
            return numbering.decode_instructions(_require_naturals(code), working)
        code = encode(code)
    [code] = _require_naturals([code])
    if kind == "program":
        return numbering.decode_instructions(numbering.decode_list(code, working), working)
    if kind == "instruction":
        return numbering.decode_instruction(code, working)
    if kind == "list":
        return numbering.decode_list(code, working)
    return list(map(to_printable_integer, numbering.decode_pair(code, kind == "pair0", working)))


def _convert_to_program(program: Program | str) -> Program:
    """Return `program`, which is assembled for `DEFAULT_MACHINE` if it is source."""
    return assemble(program, DEFAULT_MACHINE) if isinstance(program, str) else program


def _require_naturals(items: Sequence[int]) -> list[int]:
    """Return `items` as a list. Raise `UsageError` unless each is an integer of 0 or more."""
    if not all(isinstance(item, int) and item >= 0 for item in items):
        raise UsageError("only natural numbers have a place in a code")
    return list(items)
