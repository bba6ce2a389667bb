"""Explains unknown statements, directives and names, and suggests what was meant."""

import re
from collections.abc import Iterable

from tickwork.assembler.context import Context, Unit
from tickwork.assembler.directives import HANDLERS, PREPROCESSOR_DIRECTIVES
from tickwork.assembler.lines import Line
from tickwork.assembler.operands import suggest_register
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import create_fix, quote
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.states import COMMA, NUMBER

# The characters before and after a statement that are searched for a comment marker.
_MAX_GAP_LENGTH = 20


def list_directives(context: Context) -> list[str]:
    """Return the directives of the dialect of `context`."""
    return [name for name in (*HANDLERS, *PREPROCESSOR_DIRECTIVES) if context.has_directive(name)]


def explain_unknown_directive(context: Context, head: Token) -> ParseError:
    """Return the warning for the directive `head`, which is ignored."""
    hint = context.report.suggest(head.text, list_directives(context))
    if head.text.lower() in (*HANDLERS, *PREPROCESSOR_DIRECTIVES) and context.rules.title:
        return ParseError(f"{context.rules.title} ignores the directive {quote(head.text)}", head, hint)
    return ParseError(f"unknown directive {quote(head.text)} is ignored", head, hint)


def explain_comment_marker(line: Line, error: ParseError) -> ParseError:
    """Return `error`, with another hint if `line` shows a misunderstanding of how a comment starts."""
    source, start, end = line.span
    if re.search(r"(?:^|\s);+\s*$", source.text[max(0, start - _MAX_GAP_LENGTH) : start]):
        return ParseError(error.message, error.token, "`;` separates statements; a comment starts with `#`")
    if line.tokens[-1].kind == COMMA and re.match(
        r"[ \t]*#-?[0-9]", source.text[end : end + _MAX_GAP_LENGTH]
    ):
        return ParseError(error.message, error.token, "`#` starts a comment; write the number without it")
    return error


def explain_unknown_statement(context: Context, line: Line) -> ParseError:
    """Return the error for `line`, which starts with no instruction, directive or macro."""
    head = line.tokens[0]
    text = head.text
    following = line.tokens[1].text.lower() if len(line.tokens) > 1 else ""
    mnemonics = context.table.mnemonics
    if head.kind != NAME or text in context.table.names.registers:
        hint = "a label cannot start with a digit" if following == ":" and head.kind == NUMBER else None
        return ParseError(
            f"expected an instruction, a directive or a label, but found {quote(text)}", head, hint
        )
    if macro := context.unit.macros.get(text):
        hint = f"move its definition, on line {macro.span.line}, above this line"
        return ParseError(f"the macro {quote(text)} is used before its definition", head, hint)
    if f".{text.lower()}" in list_directives(context):
        hint = create_fix(f"a directive starts with a dot: `.{text}`", text, f".{text}")
        return ParseError(f"unknown instruction {quote(text)}", head, hint)
    if ":" in (token.text for token in line.tokens[2:3]):
        return ParseError("a label is one word", head, "join its words with `_`")
    label_fix = create_fix(f"a label ends with a colon: `{text}:`", text, f"{text}:")
    if following in mnemonics or following in HANDLERS:
        return ParseError(f"expected `:` after the label {quote(text)}", head, label_fix)
    if not following and text in context.unit.last_operands:
        return ParseError(f"unknown instruction {quote(text)}", head, label_fix)
    hint = (
        context.description.mnemonic_hints.get(text.lower())
        or _suggest_space(context, head)
        or _suggest_mnemonic(context, line)
        or (None if following else label_fix)
    )
    return ParseError(f"unknown instruction {quote(text)}", head, hint)


def _suggest_space(context: Context, head: Token) -> str | None:
    """Return the quick fix for `head` if it is a mnemonic that is joined to a register."""
    if pair := context.table.split_joined_mnemonic(head):
        spaced_text = " ".join(token.text for token in pair)
        return create_fix(f"put a space after the mnemonic: `{spaced_text}`", head.text, spaced_text)
    return None


def _suggest_mnemonic(context: Context, line: Line) -> str | None:
    """Return the quick fix with the most similar macro, or mnemonic that takes the operands of `line`."""
    text = line.tokens[0].text
    if not context.report.can_suggest:
        return None
    table = context.table
    try:
        arguments = context.operands.parse_arguments(line.tokens)
        mnemonics = [mnemonic for mnemonic in table.mnemonics if table.find_exact_form(mnemonic, arguments)]
    except ParseError:
        mnemonics = []
    if suggestion := context.report.suggest(text, mnemonics or table.mnemonics, context.unit.macros):
        return suggestion
    # One wrong letter gives a name of two letters a low similarity.
    similar = [name for name in mnemonics if len(name) == len(text) == 2 and name[0] == text[0].lower()]
    return f"did you mean {' or '.join(map(quote, similar))}?" if similar else None


def explain_undefined_name(context: Context, token: Token, units: list[Unit]) -> ParseError:
    """Return the error for the undefined name `token` in the current file, which is one of `units`."""
    text = token.text
    unit = context.unit
    hint: str | None
    message = f"unknown label {quote(text)}"
    if token.kind == NUMBER:
        direction = "above" if text[-1] == "b" else "below"
        return ParseError(
            message, token, f"it refers to the nearest `{text[:-1]}:` {direction}, but there is none"
        )
    if f"${text}" in context.table.names.registers:
        return explain_unknown_register(context, token, context.table.names.registers)
    if equivalent := unit.equivalents.get(text):
        hint = f"move its `.eqv`, on line {equivalent.span.line}, above this line"
        return ParseError(f"{quote(text)} is used before its definition", token, hint)
    if text in unit.macros:
        return ParseError(message, token, "it is a macro, which is called by writing its name as a statement")
    if text in unit.macro_labels:
        return ParseError(message, token, "it is defined in a macro, whose labels are local to each call")
    for other in units:
        if (entry := other.symbols.entries.get(text)) and entry.token:
            hint = f"it is local to {entry.token.source.name}; add `.globl {text}` there"
            return ParseError(message, token, hint)
    names = (
        [name for name, entry in unit.symbols.entries.items() if isinstance(name, str) and entry.token]
        if context.report.can_suggest
        else []
    )
    hint = context.report.suggest(text, names, context.global_symbols, unit.equivalents)
    if hint is None and text[0] == "$":
        return explain_unknown_register(context, token, context.table.names.registers)
    return ParseError(message, token, hint)


def explain_unknown_register(context: Context, token: Token, registers: Iterable[str]) -> ParseError:
    """Return the error for `token`, which should be one of `registers`."""
    hint = suggest_register(token.text, registers) if context.report.can_suggest else None
    return ParseError(f"unknown register {quote(token.text)}", token, hint)
