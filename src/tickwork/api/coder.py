"""Encodes and decodes Goedel numbers from text to text, for the command line and the workbench."""

from tickwork.api.coding import decode, encode, get_numbering, instruction_codes
from tickwork.api.numbers import parse_list, parse_number
from tickwork.api.program import Program
from tickwork.isa.goedel import CalculationLog
from tickwork.support.integers import format_decimal

# A list, a pair in ASCII or Unicode brackets, or a reference to a file.
_EXPRESSION_PREFIXES = "[", "<", "\u27e8", "\u27ea", "@"
_TEMPLATES = {"list": "[{}]", "pair": "<<{}>>", "pair0": "<{}>"}


def encode_text(text: str, log: CalculationLog) -> str | None:
    """Return the code of the list, pair or instruction in `text`, or None if `text` is none of these."""
    if text.lstrip().startswith(_EXPRESSION_PREFIXES):
        return format_decimal(parse_number(text, log))
    return format_decimal(encode(text, working=log)) if get_numbering().is_instruction_text(text) else None


def encode_program(program: Program, as_list: bool, log: CalculationLog) -> str:
    """Return the code of `program` or, with `as_list`, the list of the codes of its instructions."""
    if as_list:
        return _format_items(instruction_codes(program, log), "list")
    return format_decimal(encode(program, working=log))


def decode_text(code: str, kind: str, log: CalculationLog) -> str:
    """Return the text of the `kind` of object whose code is the numeric expression `code`."""
    decoded = decode(parse_list(code) or parse_number(code), kind, log)
    if isinstance(decoded, str):
        return decoded.rstrip("\n") or "// The empty program"
    return _format_items(decoded, kind)


def _format_items(items: list[int], kind: str) -> str:
    return _TEMPLATES[kind].format(", ".join(map(format_decimal, items)))
