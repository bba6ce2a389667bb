"""Completion items and signature help for an offset in a document."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tickwork.isa.declarations import Kind, Operand
from tickwork.isa.editing import EXTRA_OPERAND, Symbol, SyntaxForm
from tickwork.language.analysis import Analysis, get_role_kind
from tickwork.language.positions import PositionEncoder
from tickwork.language.results import Completion, Completions, Signature, SignatureForm
from tickwork.syntax.lexer import COMMENT, WORD
from tickwork.syntax.scopes import Definition, Role, Scope, Statement, SymbolTable
from tickwork.syntax.source import Span

_WORD_CHARACTER = re.compile(rf"{WORD.pattern}|\.")
_MAX_DETAIL_LENGTH = 80


class Context(NamedTuple):
    """The syntactic context of the word that is being typed."""

    scope: Scope
    # The part of the statement before the word, or None where a new statement may begin.
    statement: Statement | None = None
    # Each possible form of the statement, with the operand that the word would be in it.
    choices: Sequence[tuple[SyntaxForm | None, Operand | None]] = ()


def list_completions(analysis: Analysis, encoder: PositionEncoder, offset: int) -> Completions:
    """Return the names that fit the word at `offset`."""
    word = _find_word_span(analysis, offset)
    items: dict[str, Completion] = {}
    if not _is_in_comment_or_string(analysis, offset):
        for item in _list_items(analysis, _find_context(analysis, word.start), word):
            items.setdefault(item["label"], item)
    return {
        "range": encoder.encode_span(word),
        "typed": word.text[: offset - word.start],
        "items": list(items.values()),
    }


def find_signature(analysis: Analysis, encoder: PositionEncoder, offset: int) -> Signature | None:
    """Return the forms of the statement at `offset`, and its active operand."""
    word = analysis.find_word_at(offset)
    if word and word.kind == COMMENT:
        return None
    is_operand = word and word.start < offset and (_is_quoted(word.text) or _WORD_CHARACTER.search(word.text))
    start = word.start if word and is_operand else offset
    context = _find_context(analysis, start)
    full_statement = analysis.find_statement_before(start)
    choices = [(form, operand) for form, operand in context.choices if form]
    if not (choices and full_statement):
        return None
    matching_forms = analysis.editing.find_forms(full_statement, context.scope)
    active_index = next((index for index, (form, _) in enumerate(choices) if form in matching_forms), 0)
    form, operand = choices[active_index]
    callee = analysis.editing.find_callee(full_statement, context.scope)
    manual = analysis.get_doc_comment(callee) if callee else ""
    return {
        "forms": [
            _build_signature_form(candidate, candidate.manual or manual, encoder) for candidate, _ in choices
        ],
        "form": active_index,
        "operand": form.operands.index(operand) if operand in form.operands and operand.name else None,
    }


def _build_signature_form(form: SyntaxForm, manual: str, encoder: PositionEncoder) -> SignatureForm:
    """Return `form` with its `manual` text, and the range of each operand in its syntax."""
    text = form.text
    operands = []
    # The operands follow the name, unless that is a sign, as in `r+`.
    end = len(text.replace("(", " ").split()[0]) if text.startswith(form.name[:1]) else 0
    for operand in form.operands:
        name = re.compile(rf"(?<!\w){re.escape(operand.name)}(?!\w)")
        if operand.name and (match := name.search(text, end)):
            end = match.end()
            operands.append([encoder.count_units(text[: match.start()]), encoder.count_units(text[:end])])
    return {"text": text, "manual": manual, "operands": operands}


def _find_word_span(analysis: Analysis, offset: int) -> Span:
    """Return the span of the word at `offset`, including its sigil and its dots."""
    text = analysis.source.text
    start = end = offset
    while start and _WORD_CHARACTER.match(text, start - 1):
        start -= 1
    while _WORD_CHARACTER.match(text, end):
        end += 1
    # A colon that follows a word ends a label.
    is_attached = start > 1 and _WORD_CHARACTER.match(text, start - 2)
    if start and text[start - 1] in analysis.editing.sigils and not is_attached:
        start -= 1
    return Span(analysis.source, start, end)


def _is_quoted(text: str) -> bool:
    return text[0] in '"\u201c\u201d\u201e'


def _is_in_comment_or_string(analysis: Analysis, offset: int) -> bool:
    last = analysis.find_token_before(offset)
    if last is None or offset > last.span.end:
        return False
    return last.kind == COMMENT or _is_quoted(last.text)


def _find_context(analysis: Analysis, start: int) -> Context:
    """Return the context of the word that starts at the offset `start`."""
    editing = analysis.editing
    scope = analysis.find_scope_at(start)
    full_statement = analysis.find_statement_before(start)
    if full_statement is None or start < full_statement.head.span.end:
        return Context(scope)
    statement = Statement(
        full_statement.head, [token for token in full_statement.operands if token.start < start]
    )
    if "\n" in analysis.source.text[statement.span.end : start] and statement == full_statement:
        return Context(scope)
    forms: Sequence[SyntaxForm | None] = editing.find_forms(statement, scope)
    choices = [
        (form, next(islice(editing.match_operands(statement, form), len(statement.operands), None)))
        for form in forms or [None]
    ]
    if editing.shares_lines and all(operand is EXTRA_OPERAND for _, operand in choices):
        return Context(scope)
    return Context(scope, statement, choices)


def _list_items(analysis: Analysis, context: Context, word: Span) -> Iterator[Completion]:
    """Yield the completions of `word` in `context`, in order of relevance."""
    editing = analysis.editing
    scope = context.scope
    if context.statement is None:
        yield from _list_name_items(analysis, scope, None, editing.head_roles, word)
        for forms in editing.forms_by_name.values():
            for name in dict.fromkeys(form.name for form in forms if any(map(str.isalpha, form.name))):
                overloads = [form for form in forms if form.name == name]
                detail = " | ".join(overload.text for overload in overloads)
                manual = "; ".join(overload.manual for overload in overloads)
                yield {
                    "label": name,
                    "kind": get_role_kind(overloads[0].role),
                    "detail": detail,
                    "manual": manual,
                }
        yield from (
            _build_item(analysis, macro, None) for macro in _list_visible_definitions(analysis, scope.macros)
        )
    for form, operand in context.choices:
        if operand and not (form and operand is EXTRA_OPERAND):
            yield from _list_name_items(
                analysis, scope, operand, editing.list_completion_roles(operand), word
            )


def _list_name_items(
    analysis: Analysis, scope: Scope, operand: Operand | None, roles: Sequence[Role], word: Span
) -> Iterable[Completion]:
    """Return the names in `scope` that have one of `roles`, and can complete `word` as `operand`."""
    editing = analysis.editing
    expected_kind = Kind.REGISTER if operand is None or operand.kind is Kind.EXPRESSION else operand.kind

    def matches_kind(symbol: Symbol) -> bool:
        if isinstance(symbol, SyntaxForm):
            return True
        if symbol.role in (Role.ALIAS, Role.PARAMETER) and expected_kind is not Kind.VALUE:
            return editing.infer_kind(symbol.token, symbol.scope) in (expected_kind, None)
        # A register is defined by its first occurrence, which may be the incomplete word itself.
        return symbol.token.start != word.start or symbol.token.source is not word.source

    symbols: list[Symbol] = (
        [*_list_visible_definitions(analysis, scope.operands), *editing.list_built_ins(operand)]
        if roles
        else []
    )
    candidates = sorted(
        (symbol for symbol in symbols if symbol.role in roles), key=lambda symbol: roles.index(symbol.role)
    )
    items = (_build_item(analysis, symbol, operand) for symbol in candidates if matches_kind(symbol))
    # A parameter or a register may be written with the sigil, which its completion then keeps.
    sigil = analysis.notes.sigil if word.text.startswith(analysis.notes.sigil) else ""
    if not sigil:
        return items
    return (
        item | {"label": sigil + item["label"].removeprefix(sigil)}
        for item in items
        if item["kind"] in (Role.PARAMETER, Role.REGISTER)
    )


def _list_visible_definitions(analysis: Analysis, symbol_table: SymbolTable) -> Iterator[Definition]:
    """Yield the definitions visible from `symbol_table` that no inner definition shadows."""
    user_definitions = set(analysis.editing.definitions)
    case = analysis.notes.case
    for table in symbol_table.list_visible_tables():
        for name, definition in table.items():
            if definition in user_definitions and definition in symbol_table.find(name, case):
                yield definition


def _build_item(analysis: Analysis, symbol: Symbol, operand: Operand | None) -> Completion:
    kind = get_role_kind(symbol.role)
    if isinstance(symbol, SyntaxForm):
        return {"label": symbol.name, "kind": kind, "detail": symbol.text, "manual": symbol.manual}
    label = analysis.editing.get_completion_text(symbol.token.text, operand)
    detail = get_detail(analysis, symbol)
    return {"label": label, "kind": kind, "detail": detail, "manual": get_documentation(analysis, symbol)}


def get_detail(analysis: Analysis, definition: Definition) -> str:
    """Return the short description of `definition` that an editor shows beside its name."""
    if definition.role is Role.MACRO:
        return analysis.editing.get_call_form(definition).text
    if definition.role is Role.ALIAS:
        return f"= {definition.value.text[:_MAX_DETAIL_LENGTH]}"
    return definition.role.value


def get_documentation(analysis: Analysis, definition: Definition) -> str:
    """Return the comment above `definition`, unless it is a parameter or a register."""
    has_doc_comment = definition.role not in (Role.PARAMETER, Role.REGISTER)
    return analysis.get_doc_comment(definition) if has_doc_comment else ""
