"""The directives that store numbers and strings."""

import re

from tickwork.assembler.context import Context, DataFixup
from tickwork.assembler.expressions import skip_commas
from tickwork.assembler.image import SourceStatement
from tickwork.assembler.lexer import CHARACTER
from tickwork.assembler.lines import join_tokens
from tickwork.assembler.literals import encode_real, encode_string, parse_real
from tickwork.assembler.symbols import Expression
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import create_fix, quote
from tickwork.syntax.lexer import STRING, Token
from tickwork.syntax.states import COLON, COMMA

# The size and the alignment of the items of each directive, in bytes.
INTEGER_DIRECTIVES = {
    ".byte": (1, 1),
    ".half": (2, 2),
    ".short": (2, 2),
    ".word": (4, 4),
    ".long": (4, 4),
    ".int": (4, 4),
    ".dword": (8, 4),
    ".quad": (8, 4),
    ".2byte": (2, 1),
    ".4byte": (4, 1),
    ".8byte": (8, 1),
}
REAL_DIRECTIVES = {".float": (4, 4), ".double": (8, 8)}
# The bytes that each directive appends to a string.
STRING_DIRECTIVES = {".ascii": b"", ".asciiz": b"\0", ".asciz": b"\0", ".string": b"\0"}

# A literal that has the same value under all rules, which excludes a leading zero.
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,18}|0x[0-9a-fA-F]{1,15}")
_MIN_BULK_TOKENS = 16


def run_data_directive(context: Context, tokens: list[Token]) -> None:
    """Store the items of the statement `tokens`."""
    context.last_data_directive = tokens[0].text.lower()
    require_data_section(context, tokens[0])
    store_items(context, tokens, 1)


def require_data_section(context: Context, directive: Token) -> None:
    """Raise `ParseError` at `directive` unless the current section may hold data."""
    fragment = context.layout.fragment
    is_word_after_code = directive.text.lower() == ".word" and fragment.end > fragment.address
    is_allowed = context.rules.allows_data_in_text or (
        context.rules.allows_words_after_code and is_word_after_code
    )
    if fragment.is_text and not is_allowed:
        hint = "write `.data` above the data, and `.text` above the instructions that follow"
        raise ParseError(
            f"{quote(directive.text)} stores data, but this is the text section", directive, hint
        )


def store_items(context: Context, tokens: list[Token], start: int) -> None:
    """Store the items from the index `start` of `tokens`, as the last data directive defines."""
    directive = context.last_data_directive
    fragment = context.layout.fragment
    address = fragment.end
    store_item = _store_string if directive in STRING_DIRECTIVES else _store_number
    index = skip_commas(tokens, start)
    if len(tokens) >= _MIN_BULK_TOKENS and _store_plain_integers(context, directive, tokens[index:]):
        index = len(tokens)
    while index < len(tokens):
        index = skip_commas(tokens, store_item(context, directive, tokens, index))
    if fragment.is_text and fragment.end > address:
        line = context.line
        context.statements.append(
            SourceStatement(address, fragment.end - address, line.span, line.call, directive)
        )


def _store_plain_integers(context: Context, directive: str, tokens: list[Token]) -> bool:
    """Store all items in `tokens` at once, if they are literals that need no diagnostic for `directive`.

    Return whether they were stored. A game's pictures are hundreds of thousands of such items.
    """
    if directive not in INTEGER_DIRECTIVES or not tokens:
        return False
    size, alignment = INTEGER_DIRECTIVES[directive]
    texts = [token.text for token in tokens if token.kind != COMMA]
    distinct_texts = set(texts)
    if context.layout.fragment.end % alignment or not all(map(_PLAIN_INTEGER.fullmatch, distinct_texts)):
        return False
    try:
        encodings = {text: int(text, 0).to_bytes(size, "little") for text in distinct_texts}
        context.layout.store_bytes(b"".join(map(encodings.__getitem__, texts)), 1, tokens[0])
    except OverflowError, ParseError:
        return False
    return True


def _store_string(context: Context, directive: str, tokens: list[Token], index: int) -> int:
    """Store the string at `index` of `tokens` for `directive`, and return the next index."""
    token = tokens[index]
    if token.kind != STRING:
        hint = "store a number with `.byte` or `.word`" if token.text[0].isdecimal() else None
        if token.kind == CHARACTER:
            hint = create_fix("a string needs double quotes", token.text, f'"{token.text[1:-1]}"')
        message = f"`{directive}` expects a string in double quotes, but found {quote(token.text)}"
        raise ParseError(message, token, hint)
    data = encode_string(token, context.rules, context.string_encoding) + STRING_DIRECTIVES[directive]
    context.layout.store_bytes(data, 1, token)
    return index + 1


def _store_number(context: Context, directive: str, tokens: list[Token], start: int) -> int:
    """Store the number at the index `start` of `tokens` for `directive`, and return the next index."""
    layout = context.layout
    size, alignment = INTEGER_DIRECTIVES.get(directive) or REAL_DIRECTIVES[directive]
    token = tokens[start]
    if token.kind == STRING:
        hint = "store a string with `.ascii`, or with `.asciiz` to end it with a zero byte"
        if not context.rules.prefers_latin1:
            hint = "store a string with `.string`"
        raise ParseError(f"`{directive}` expects a number, but found a string", token, hint)
    if context.aligns_data:
        layout.align_address(alignment, token)
    value: Expression
    if directive in REAL_DIRECTIVES:
        value, end = _parse_real_item(context, tokens, start, size)
    else:
        value, end = context.expressions.parse(tokens, start, is_list=True)
    if end > start + 1:
        token = join_tokens(token, tokens[end - 1])
    count = 1
    if end < len(tokens) and tokens[end].kind == COLON:
        count, token, end = context.parse_constant(tokens, end + 1)
        if count <= 0:
            raise ParseError(f"a repeat count must be positive, but this one is {count}", token)
    if not isinstance(value, int):
        fixup = DataFixup(
            context.unit, context.line, layout.fragment, layout.fragment.end, size, count, value, token
        )
        # The placeholder is not zero, so that it is an error where nothing can be stored.
        layout.store_bytes(b"\xff" * size, count, token)
        context.fixups.append(fixup)
    elif value == 0:
        layout.reserve_bytes(size * count, token)
    else:
        layout.store_bytes(encode_integer(context, value, size, token), count, token)
    return end


def _parse_real_item(context: Context, tokens: list[Token], start: int, size: int) -> tuple[int, int]:
    """Return the `size` bytes of the real number at the index `start` of `tokens`, and the next index."""
    sign = tokens[start].text
    index = start + 1 if sign in ("+", "-") and start + 1 < len(tokens) else start
    value = parse_real(tokens[index].text)
    is_product = index + 1 < len(tokens) and tokens[index + 1].text in ("*", "/")
    if value is None or is_product:
        integer, token, end = context.parse_constant(tokens, start)
        return encode_real(integer, size, token), end
    return encode_real(-value if sign == "-" else value, size, tokens[index]), index + 1


def encode_integer(context: Context, value: int, size: int, token: Token) -> bytes:
    """Return the low `size` bytes of `value`, with a warning at `token` if they do not hold all of it."""
    modulus = 1 << 8 * size
    if not -modulus // 2 <= value < modulus:
        context.report_warning(
            ParseError(f"{value} does not fit in {8 * size} bits, and becomes {value % modulus}", token)
        )
    return (value % modulus).to_bytes(size, "little")
