"""Builds the hover text for a word: its documentation, its encoding or its macro expansion."""

from collections.abc import Iterable, Iterator
from itertools import islice
from textwrap import dedent

from tickwork.isa.editing import Symbol, SyntaxForm
from tickwork.language.analysis import Analysis
from tickwork.language.completion import get_documentation
from tickwork.language.results import Block
from tickwork.support.integers import format_abbreviated, format_quantity
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Definition, Role, Statement
from tickwork.syntax.source import Span

_MAX_LINES = 40
_MAX_LINE_LENGTH = 200
# A wider number is not shown in hexadecimal and binary.
_MAX_BITS = 128


def explain_word(analysis: Analysis, word: Token) -> list[Block]:
    """Return the blocks of text and code that explain `word`."""
    symbol = analysis.get_symbol(word)
    statement = analysis.find_statement_before(word.start)
    if symbol:
        blocks = _explain_symbol(analysis, symbol, word, statement)
    elif statement and (
        target := analysis.editing.find_numeric_target(word, statement, analysis.find_scope_at(word.start))
    ):
        blocks = iter([_create_text_block(f"leads to line {target.line}"), _create_code_block([target.text])])
    else:
        blocks = _explain_number(analysis, word)
    return [block for block in blocks if block["text"]]


def _explain_symbol(
    analysis: Analysis, symbol: Symbol, word: Token, statement: Statement | None
) -> Iterator[Block]:
    """Yield the blocks for `symbol`, which `word` names in `statement`."""
    editing = analysis.editing
    if isinstance(symbol, SyntaxForm):
        yield _create_code_block([symbol.text])
        yield _create_text_block(symbol.manual)
        is_statement = statement and symbol.role in (Role.INSTRUCTION, Role.KEYWORD)
        yield _create_code_block(
            [symbol.details, *(editing.format_assembled(statement) if statement and is_statement else ())]
        )
    elif symbol.role is Role.MACRO:
        yield _create_code_block([editing.get_call_form(symbol).text])
        yield _create_text_block(get_documentation(analysis, symbol))
        yield from _explain_macro(analysis, symbol, word)
    else:
        span = symbol.token.span
        yield _create_text_block(_describe_definition(analysis, symbol))
        if symbol.role is not Role.REGISTER:
            yield _create_code_block([span.line_text.strip()])
        yield _create_code_block(editing.describe_definition(symbol))
        yield _create_text_block(get_documentation(analysis, symbol))
        if symbol.role is Role.ALIAS:
            value, target_symbol = editing.resolve_aliases(symbol.token, symbol.scope)
            yield from (
                _explain_symbol(analysis, target_symbol, value, None)
                if target_symbol
                else _explain_number(analysis, value)
            )


def _describe_definition(analysis: Analysis, definition: Definition) -> str:
    span = definition.token.span
    text = f"{definition.role} {quote(definition.token.text)}"
    if definition.role is Role.REGISTER:
        return text
    if owner := analysis.editing.definitions_by_body.get(definition.scope):
        text += f" of {quote(owner.token.text)}"
    if definition.role is Role.PARAMETER and (
        kind := analysis.editing.infer_kind(definition.token, definition.scope)
    ):
        text += f", a {kind}"
    text += f", on line {span.line}"
    return text if span.source is analysis.source else f"{text} of {span.source.name}"


def _explain_macro(analysis: Analysis, macro: Definition, word: Token) -> Iterator[Block]:
    """Yield the expansion of the call of `macro` at `word`, or the macro's source if there is none."""
    expansion = analysis.editing.expansion
    if expansion and (frame := expansion.find_call_frame(word)):
        is_nested = frame.call and frame.call.caller
        call_site = (
            f"for the call on line {frame.call.outermost.span.line}, " if frame.call and is_nested else ""
        )
        yield _create_text_block(
            f"{call_site}expands to {format_quantity(len(frame.address_range), 'instruction')}:"
        )
        yield _create_code_block(analysis.editing.format_expansion(expansion, frame))
    elif (body := macro.body.span) and word != macro.token:
        whole_lines = Span(body.source, body.start - body.column + 1, body.end)
        yield _create_code_block(whole_lines.text.split("\n"))


def _explain_number(analysis: Analysis, token: Token) -> Iterator[Block]:
    """Yield the value of `token` in several bases, if it is a number."""
    number = analysis.editing.parse_number(token)
    if number is None:
        return
    lines = [f"decimal      {format_abbreviated(number)}"]
    if width := analysis.editing.get_field_width(number):
        bits = number % (1 << width)
        lines += f"hexadecimal  0x{bits:0{width // 4}X}", f"binary       0b{bits:0{width}b}"
        if number < 0:
            lines.append(f"unsigned     {bits}")
    elif number.bit_length() <= _MAX_BITS:
        sign = "-" if number < 0 else ""
        magnitude = abs(number)
        lines += f"hexadecimal  {sign}0x{magnitude:X}", f"binary       {sign}0b{magnitude:b}"
    else:
        lines.append(f"bits         {number.bit_length():,}")
    yield _create_code_block(lines)


def _create_text_block(text: str) -> Block:
    return {"is_code": False, "text": text}


def _create_code_block(lines: Iterable[str]) -> Block:
    """Return a code block of the non-empty `lines`, truncated in width and in height."""
    visible_lines = [
        line if len(line) <= _MAX_LINE_LENGTH else line[:_MAX_LINE_LENGTH] + "..."
        for line in islice(filter(None, lines), _MAX_LINES + 1)
    ]
    if len(visible_lines) > _MAX_LINES:
        visible_lines[_MAX_LINES:] = ["..."]
    return {"is_code": True, "text": dedent("\n".join(visible_lines))}
