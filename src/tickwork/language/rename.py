"""Finds and renames the occurrences of a symbol. Reassembling verifies that the program is unchanged."""

from collections import Counter

from tickwork.language.analysis import Analysis, EditRefusedError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Definition
from tickwork.syntax.source import Source, Span


def find_occurrences(analysis: Analysis, word: Token) -> list[Token]:
    """Return the tokens that name the same symbol as `word`, in order, those of the document first."""
    symbol = analysis.get_symbol(word)
    return [
        token
        for source_occurrences in analysis.occurrences.values()
        for _, (token, other_symbol) in sorted(source_occurrences.items())
        if other_symbol == symbol
    ]


def get_renamable_span(analysis: Analysis, word: Token | None) -> Span:
    """Return the span of `word` without its sigil, or raise `EditRefusedError` if it cannot be renamed."""
    symbol = word and analysis.get_symbol(word)
    if not (word and symbol):
        raise EditRefusedError("there is no name of the program's here")
    if not isinstance(symbol, Definition):
        raise EditRefusedError(f"{quote(word.text)} is the language's own word")
    if not analysis.is_editable(symbol.token.source):
        raise EditRefusedError(f"{quote(word.text)} belongs to the library")
    if analysis.was_aborted:
        raise EditRefusedError("there are too many errors to find all of its uses")
    return _strip_sigil(analysis, word)


def _strip_sigil(analysis: Analysis, token: Token) -> Span:
    sigil_length = 1 if token.text[0] in analysis.editing.sigils else 0
    return token.span._replace(start=token.start + sigil_length)


def plan_rename(analysis: Analysis, word: Token | None, name: str) -> tuple[list[Span], str]:
    """Return the spans to replace in order to rename `word`, and the normalized `name`."""
    get_renamable_span(analysis, word)
    assert word
    name = name.strip().lstrip(analysis.editing.sigils)
    if len(name.split()) != 1:
        raise EditRefusedError("a name is one word")
    spans = [_strip_sigil(analysis, token) for token in find_occurrences(analysis, word)]
    pieces: dict[Source, list[str]] = {span.source: [] for span in spans}
    ends = dict.fromkeys(pieces, 0)
    for source, start, end in spans:
        pieces[source] += source.text[ends[source] : start], name
        ends[source] = end
    edited = analysis.analyze_edited(
        {source: "".join(pieces[source]) + source.text[end:] for source, end in ends.items()}
    )

    # Messages quote names, so errors are compared by line.
    old_error_lines = Counter((error.span.source.name, error.span.line) for error in analysis.errors)
    new_error_lines = (
        Counter((error.span.source.name, error.span.line) for error in edited.errors) - old_error_lines
    )
    if errors := [
        error for error in edited.errors if (error.span.source.name, error.span.line) in new_error_lines
    ]:
        primary_error = next(
            (error for error in errors if "twice" in error.message or name in error.message), errors[0]
        )
        raise EditRefusedError(
            f"{primary_error.message}: {primary_error.hint}" if primary_error.hint else primary_error.message,
            errors,
        )
    if len(edited.words) != len(analysis.words):
        raise EditRefusedError(f"{quote(name)} is not a name")
    if (
        _list_bindings(edited) != _list_bindings(analysis)
        or edited.editing.get_code_fingerprint() != analysis.editing.get_code_fingerprint()
    ):
        raise EditRefusedError(f"{quote(name)} has a meaning already, so the program would change")
    return spans, name


def _list_bindings(analysis: Analysis) -> list[object]:
    """Return a value for each occurrence that identifies its symbol, whatever the symbol is named.

    That is the index of the first occurrence of the same definition, or the name of a built-in.
    """
    first_indices: dict[Definition, int] = {}
    symbols = [
        symbol
        for source_occurrences in analysis.occurrences.values()
        for _, (_, symbol) in sorted(source_occurrences.items())
    ]
    return [
        first_indices.setdefault(symbol, index) if isinstance(symbol, Definition) else symbol.name
        for index, symbol in enumerate(symbols)
    ]
