"""Goedel numbers of pairs, lists, instructions and programs, as the courses define them.

    <<x, y>> = 2^x * (2y + 1)         <x, y> = <<x, y>> - 1
    [] = 0                            x :: rest = <<x, rest>>
    Ri+ -> Lj = <<2i, j>>             Ri- -> Lj, Lk = <<2i + 1, <j, k>>>         HALT = 0

A program is the list of the codes of its instructions. A function with a `log` parameter calls it with each
line of its calculation.
"""

from collections.abc import Sequence
from itertools import accumulate, count
from typing import NamedTuple

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.hints import get_hints
from tickwork.isa.goedel import CalculationLog
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.listing import Listing
from tickwork.machines.register.names import parse_name_number
from tickwork.support.integers import (
    SIZE_LIMIT_DESCRIPTION,
    IntegerTooLargeError,
    check_bit_length,
    count_trailing_zeros,
    format_abbreviated,
    format_decimal,
    format_quantity,
)


class NumberedInstruction(NamedTuple):
    """An instruction with numbered operands. An increment has one target, a decrement two, a halt none."""

    register: int = 0
    targets: tuple[int, ...] = ()

    def __str__(self) -> str:
        if not self.targets:
            return "HALT"
        targets = ", ".join(f"L{format_decimal(target)}" for target in self.targets)
        sign = "+" if len(self.targets) == 1 else "-"
        return f"R{format_decimal(self.register)}{sign} -> {targets}"


def encode_pair(x: int, y: int, log: CalculationLog = None, offset: int = 0) -> int:
    """Return the code of `x` and `y`: <<x, y>> if `offset` is 0, and <x, y> if it is 1."""
    check_bit_length(x + y.bit_length() + 1)
    code = ((2 * y + 1) << x) - offset
    if log:
        pair, formula = _format_pair(x, y, offset)
        log(f"{pair} = {formula} = {format_abbreviated(code)}")
    return code


def decode_pair(code: int, log: CalculationLog = None, offset: int = 0) -> tuple[int, int]:
    """Return the x and y for which `code` is <<x, y>> if `offset` is 0, or <x, y> if it is 1."""
    if code + offset == 0:
        raise UsageError("0 is not <<x, y>> for any x and y; it stands for the empty list, and for <0, 0>")
    x = count_trailing_zeros(code + offset)
    y = (code + offset) >> (x + 1)
    if log:
        pair, formula = _format_pair(x, y, offset)
        log(f"{format_abbreviated(code)} = {formula} = {pair}")
    return x, y


def _format_pair(x: int, y: int, offset: int) -> tuple[str, str]:
    """Return the notation and the formula for the pair of `x` and `y`, which `offset` selects."""
    first = format_abbreviated(x)
    second = format_abbreviated(y)
    formula = f"2^{first} * (2*{second} + 1)"
    if offset:
        return f"<{first}, {second}>", f"{formula} - 1"
    return f"<<{first}, {second}>>", formula


def _format_list(items: Sequence[int]) -> str:
    return f"[{', '.join(map(format_abbreviated, items))}]"


def encode_list(items: Sequence[int], log: CalculationLog = None) -> int:
    """Return the code of `items`. From its lowest bit up, an item n is n zeros followed by a one."""
    check_bit_length(sum(items) + len(items))
    code = int("".join("1" + "0" * item for item in reversed(items)) or "0", 2)
    if log:
        log(f"{_format_list(items)} = {_format_powers(items)} = {format_abbreviated(code)}")
    return code


def decode_list(code: int, log: CalculationLog = None) -> list[int]:
    """Return the list whose code is `code`."""
    if code.bit_count() > limits.MAX_INSTRUCTIONS:
        raise UsageError(f"that list has more than the limit of {limits.MAX_INSTRUCTIONS:,} items")
    items = [len(zeros) for zeros in reversed(f"{code:b}".split("1")[1:])]
    if log:
        log(f"{format_abbreviated(code)} = {_format_powers(items)} = {_format_list(items)}")
    return items


def _format_powers(items: Sequence[int]) -> str:
    """Return the code of the list `items` as a sum of powers of 2."""
    return (
        " + ".join(f"2^{bit_count - 1}" for bit_count in accumulate(item + 1 for item in items))
        or "no powers of 2"
    )


def encode_instruction(instruction: NumberedInstruction, log: CalculationLog = None) -> int:
    """Return the code of `instruction`."""
    register, targets = instruction
    if len(targets) == 2:
        return encode_pair(2 * register + 1, encode_pair(*targets, log, offset=1), log)
    return encode_pair(2 * register, targets[0], log) if targets else 0


def decode_instruction(code: int, log: CalculationLog = None) -> NumberedInstruction:
    """Return the instruction whose code is `code`."""
    if code == 0:
        return NumberedInstruction()
    x, y = decode_pair(code, log)
    return NumberedInstruction(x // 2, decode_pair(y, log, offset=1) if x % 2 else (y,))


def encode_instructions(instructions: Sequence[NumberedInstruction], log: CalculationLog = None) -> list[int]:
    """Return the code of each of `instructions`. Their total size must be within the integer limit."""
    codes = []
    total_bits = 0
    for index, instruction in enumerate(instructions):
        if log:
            log(f"L{index}: {instruction}" if instruction.targets else f"L{index}: {instruction} is 0")
        code = encode_instruction(instruction, _indent_log(log))
        codes.append(code)
        total_bits += code.bit_length()
        check_bit_length(total_bits)
    return codes


def decode_instructions(codes: Sequence[int], log: CalculationLog = None) -> str:
    """Return the source of the program whose instructions have the `codes`."""
    lines = []
    for index, code in enumerate(codes):
        if log:
            log(f"L{index} has the code {format_abbreviated(code)}")
        lines.append(f"L{index}: {decode_instruction(code, _indent_log(log))}\n")
    return "".join(lines)


def _indent_log(log: CalculationLog) -> CalculationLog:
    return (lambda line: log(f"    {line}")) if log else None


def number_instructions(program: ExpandedProgram, log: CalculationLog = None) -> list[NumberedInstruction]:
    """Return `program` with numbered registers and targets, and without the leading `init`s.

    A named register gets a number above 0 and above every number that the program uses.
    """
    numbers = [parse_name_number(name, "r") for name in program.registers]
    free_numbers = count(1 + max((number for number in numbers if number is not None), default=0))
    registers = [next(free_numbers) if number is None else number for number in numbers]
    for name, explicit_number, number in zip(program.registers, numbers, registers, strict=True):
        if log and explicit_number is None:
            log(f"{name} is R{format_abbreviated(number)}")

    # A `goto` is encoded as a decrement of an unused register, with two equal targets.
    unused_register = next(free_numbers)
    listing = Listing(program)
    instructions = []
    for declaration, (register, *targets), span, _ in program.instructions[program.input_count :]:
        if declaration.mnemonic == "halt":
            instructions.append(NumberedInstruction())
            continue
        if declaration.mnemonic == "goto":
            # The only operand of a `goto` is its target, which was unpacked as `register`.
            targets = [register, register]
        elif declaration.mnemonic not in "+-":
            raise UsageError(
                f"{span}: `{declaration.mnemonic}` has no code here; "
                "only `+`, `-`, `goto` and `halt` have one, and `init`s at the start are left out"
            )
        labels = tuple(listing.get_label_number(int(target)) for target in targets)
        if min(labels) < 0:
            raise UsageError(
                f"{span}: this goes back to an `init` at the start, which is no part of the code"
            )
        register_number = unused_register if declaration.mnemonic == "goto" else registers[int(register)]
        instructions.append(NumberedInstruction(register_number, labels))
    return instructions


def compute_instruction_codes(program: ExpandedProgram, log: CalculationLog = None) -> list[int]:
    """Return the code of each instruction of `program`, or raise `UsageError`."""
    try:
        return encode_instructions(number_instructions(program, log), log)
    except IntegerTooLargeError:
        raise UsageError(f"the codes of the instructions are {SIZE_LIMIT_DESCRIPTION}") from None


def encode_program(program: ExpandedProgram, log: CalculationLog = None) -> int:
    """Return the code of `program`, or raise `UsageError` if it is too large."""
    codes = compute_instruction_codes(program, log)
    try:
        return encode_list(codes, log)
    except IntegerTooLargeError:
        raise UsageError(
            f"the program's code would have {format_quantity(sum(codes) + len(codes), 'bit')}, "
            f"{SIZE_LIMIT_DESCRIPTION}; "
            f"{get_hints().encode_as_list}"
        ) from None


def get_single_instruction(program: ExpandedProgram) -> NumberedInstruction:
    """Return the only instruction of `program`, or raise `UsageError`.

    Outside a program, a target keeps the number that was written, even if it is the instruction's own label.
    """
    instructions = number_instructions(program)
    if len(instructions) != 1:
        raise UsageError(f"expected one instruction, such as `R1- -> L1, L2`, and not {len(instructions)}")
    own_label_number = (
        next((parse_name_number(label.definition.name[:-1], "l") for label in program.labels), None) or 0
    )
    missing_targets = program.missing_targets_by_address
    declaration, arguments, _, _ = program.instructions[-1]
    addresses = arguments * 2 if declaration.mnemonic == "goto" else arguments[1:]
    numbers = tuple(
        missing_targets[address].number if address in missing_targets else own_label_number + address
        for address in map(int, addresses)
    )
    return instructions[0]._replace(targets=numbers)
