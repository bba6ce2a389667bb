"""Formats instructions in the syntax that the assembler reads."""

from collections.abc import Callable, Iterable, Sequence

from tickwork.isa.declarations import Declaration, Kind, Operand


def join_operands(mnemonic: str, operands: Sequence[Operand], texts: Iterable[str]) -> str:
    """Return the statement `mnemonic` with `texts` as its `operands`, with commas and parentheses."""
    pieces: list[str] = []
    previous: Operand | None = None
    for operand, text in zip(operands, texts, strict=True):
        if operand.is_base and previous and previous.kind is not Kind.REGISTER:
            pieces[-1] += f"({text})"
        else:
            pieces.append(f"({text})" if operand.is_base else text)
        previous = operand
    return f"{mnemonic} {', '.join(pieces)}".rstrip()


def format_address(address: int) -> str:
    """Return `address` as eight hexadecimal digits."""
    return f"0x{address:08x}"


def format_instruction(
    declaration: Declaration, values: Sequence[int], format_target: Callable[[int], str] = format_address
) -> str:
    """Return the instruction `declaration` with the operand `values`. `format_target` names an address."""

    def format_operand(operand: Operand, value: int) -> str:
        if operand.kind is Kind.LABEL:
            return format_target(value)
        if operand.names and value in operand.names.canonical_names:
            return operand.names.canonical_names[value]
        return f"0x{value:x}" if value > 255 and not operand.signed else str(value)

    operands = declaration.operands
    return join_operands(declaration.mnemonic, operands, map(format_operand, operands, values, strict=True))
