"""One version of a text, with all the queries that an editor can make about it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from tickwork import machines
from tickwork.errors import UsageError, parse_choice
from tickwork.isa.dialects import AssemblerOptions
from tickwork.isa.editing import SyntaxForm
from tickwork.language import completion, formatter, hover, problems, rename, results
from tickwork.language.analysis import Analysis, AnalysisSettings, get_role_kind
from tickwork.language.positions import BOM, ENCODINGS, PositionEncoder
from tickwork.language.results import Edit, Location
from tickwork.machine_detection import diagnose_wrong_extension
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Definition, Role, Scope
from tickwork.syntax.source import Source, Span

_LINE_END = re.compile("\r\n|\r|\n")


class Document:
    """One immutable version of a source text, which answers an editor's queries.

    Lines and columns count from 0. Every result is plain data, whose types are in `results.py`.
    """

    def __init__(
        self,
        text: str,
        machine: str,
        *,
        name: str = "<source>",
        files: Files | None = None,
        main: Path | None = None,
        linked_files: Sequence[Path] = (),
        units: str = "utf-16",
        **options: Unpack[AssemblerOptions],
    ) -> None:
        """Assemble `text` for the machine named `machine`.

        `name` is the file name in messages. With `files`, it is also the text's path, so that the text can
        include other files, be included by the file `main`, and be linked with `linked_files`. Columns count
        code units of the encoding `units`: `"utf-8"`, `"utf-16"` or `"utf-32"`. `options` are `dialect`,
        `rules` and `quirks`, as for `tickwork.assemble`.
        """
        self._machine = machines.get_machine(machine)
        self.text = text
        self._source = Source(text, name)
        self._encoder = PositionEncoder(
            self._source, parse_choice("unit", units, ENCODINGS), text.startswith(BOM)
        )
        self._analysis = _analyze_source(
            self._source,
            AnalysisSettings(
                self._machine, self._machine.language.resolve_options(**options), files, main, linked_files
            ),
        )
        # The marker that starts a comment.
        self.comment = self._analysis.editing.comment_marker

    def diagnostics(self) -> list[results.Problem]:
        """Return the errors and warnings, each with its range and its quick fixes."""
        diagnostics = self._analysis.diagnostics
        if explanation := diagnose_wrong_extension(self._machine, self._source.name, diagnostics):
            diagnostics = [explanation, *diagnostics]
        return [
            problems.convert_diagnostic(self._analysis, self._encoder, diagnostic)
            for diagnostic in diagnostics
        ]

    def tokens(self) -> list[results.HighlightedToken]:
        """Return the line, column, length and kind of each token, and whether it defines a name."""
        analysis = self._analysis
        encoder = self._encoder
        source = self._source
        definition_starts = {
            definition.token.start
            for definition in analysis.editing.definitions
            if definition.token.source is source
        }
        return [
            (
                *encoder.encode_offset(source, word.start),
                encoder.count_units(word.text),
                analysis.classify_token(word),
                word.start in definition_starts,
            )
            for word in analysis.words
        ]

    def completions(self, line: int, column: int) -> results.Completions:
        """Return the names that can complete the word at `line` and `column`."""
        return completion.list_completions(
            self._analysis, self._encoder, self._encoder.decode_position(line, column)
        )

    def signature(self, line: int, column: int) -> results.Signature | None:
        """Return the forms of the statement at `line` and `column` with its active operand, or None."""
        return completion.find_signature(
            self._analysis, self._encoder, self._encoder.decode_position(line, column)
        )

    def hover(self, line: int, column: int) -> results.Hover | None:
        """Return the explanation of the word at `line` and `column`, or None."""
        word = self._find_word(line, column)
        blocks = hover.explain_word(self._analysis, word) if word else None
        return {"range": self._encoder.encode_span(word.span), "blocks": blocks} if word and blocks else None

    def definition(self, line: int, column: int) -> Location | None:
        """Return the location of the definition or jump target at `line` and `column`, or None."""
        analysis = self._analysis
        word = self._find_word(line, column)
        if word is None:
            return None
        if isinstance(symbol := analysis.get_symbol(word), Definition):
            return self._encode_location(symbol.token.span)
        statement = analysis.find_statement_before(word.start)
        target = statement and analysis.editing.find_numeric_target(
            word, statement, analysis.find_scope_at(word.start)
        )
        return self._encode_location(target) if target else None

    def references(self, line: int, column: int) -> list[results.Reference]:
        """Return every occurrence of the symbol at `line` and `column`, including its definition."""
        word = self._find_word(line, column)
        symbol = word and self._analysis.get_symbol(word)
        # A register is never declared, so none of its occurrences is a definition.
        defining_token = (
            symbol.token if isinstance(symbol, Definition) and symbol.role is not Role.REGISTER else None
        )
        return [
            {**self._encode_location(token.span), "is_definition": token == defining_token}
            for token in (rename.find_occurrences(self._analysis, word) if word else ())
        ]

    def renamable(self, line: int, column: int) -> Edit:
        """Return the range and text of the name at `line` and `column`.

        Raise `EditRefusedError` if it cannot be renamed.
        """
        span = rename.get_renamable_span(self._analysis, self._find_word(line, column))
        return {**self._encode_location(span), "text": span.text}

    def rename(self, line: int, column: int, name: str) -> list[Edit]:
        """Return the edits that rename the symbol at `line` and `column` to `name`.

        Raise `EditRefusedError` if they would change the program's behaviour.
        """
        spans, name = rename.plan_rename(self._analysis, self._find_word(line, column), name)
        return [{**self._encode_location(span), "text": name} for span in spans]

    def symbols(self) -> list[results.Symbol]:
        """Return the outline: each definition in source order, with those in its body as children."""
        editing = self._analysis.editing
        children: dict[Scope | None, list[results.Symbol]] = {None: []}
        own_definitions = (
            definition for definition in editing.definitions if definition.token.source is self._source
        )
        for definition in sorted(own_definitions, key=lambda definition: definition.token.start):
            role = definition.role
            token = definition.token
            has_body = role in (Role.MACRO, Role.FUNCTION)
            symbol: results.Symbol = {
                "name": token.text,
                "kind": get_role_kind(role),
                "detail": completion.get_detail(self._analysis, definition),
                "range": self._encoder.encode_span((has_body and definition.body.span) or token.span),
                "name_range": self._encoder.encode_span(token.span),
                "children": children.setdefault(definition.body, []) if has_body else [],
            }
            children.get(definition.scope, children[None]).append(symbol)
        return children[None]

    def formatted(self) -> str:
        """Return the formatted text, with its line terminators. Raise an error if it cannot be parsed."""
        line_terminators = _LINE_END.findall(self.text) or ["\n"]
        lines = formatter.format_lines(self._analysis)
        terminated_lines = map(str.__add__, lines, [*line_terminators, line_terminators[-1]], strict=False)
        bom = BOM if self.text.startswith(BOM) else ""
        return bom + "".join(terminated_lines)

    def format(self) -> list[Edit]:
        """Return minimal edits that turn the text into `formatted()`, so that the cursor does not jump."""
        source = self._source
        edits = []
        lines = formatter.format_lines(self._analysis)
        for start, old, new in zip(source.line_starts, source.lines, lines, strict=False):
            if old != new:
                prefix_length = _count_common_prefix(old, new)
                suffix_length = _count_common_prefix(old[prefix_length:][::-1], new[prefix_length:][::-1])
                edits.append(
                    (
                        Span(source, start + prefix_length, start + len(old) - suffix_length),
                        new[prefix_length : len(new) - suffix_length],
                    )
                )
        end = len(source.text)
        if len(lines) == len(source.lines):
            # The last line has no terminator yet.
            line_terminator = (_LINE_END.findall(self.text) or ["\n"])[-1]
            last = edits.pop() if edits and edits[-1][0].end == end else (Span(source, end, end), "")
            edits.append((last[0], last[1] + line_terminator))
        elif source.line_starts[len(lines)] < end:
            # The text ends in blank lines.
            edits.append((Span(source, source.line_starts[len(lines)], end), ""))
        return [{**self._encode_location(span), "text": text} for span, text in edits]

    def _find_word(self, line: int, column: int) -> Token | None:
        return self._analysis.find_word_at(self._encoder.decode_position(line, column))

    def _encode_location(self, span: Span) -> Location:
        return {"file": self._analysis.get_file_path(span), "range": self._encoder.encode_span(span)}


def _analyze_source(source: Source, settings: AnalysisSettings) -> Analysis:
    """Analyze `source` as part of `settings.main`, or alone if that is missing or does not include it."""
    if settings.main:
        with suppress(UsageError):
            if (analysis := Analysis(source, settings)).notes.tokens:
                return analysis
    return Analysis(source, settings._replace(main=None))


def _count_common_prefix(first: str, second: str) -> int:
    """Return the length of the common prefix of `first` and `second`."""
    return next(
        (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )


def build_reference(machine: str) -> list[results.Entry]:
    """Return the instructions, keywords and library routines of `machine`."""
    selected_machine = machines.get_machine(machine)
    analysis = Analysis(
        Source(selected_machine.editing().prelude),
        AnalysisSettings(selected_machine, selected_machine.language.resolve_options()),
    )
    editing = analysis.editing
    forms = [form for forms in editing.forms_by_name.values() for form in forms]
    for definition in editing.definitions_by_body.values():
        form = (
            editing.get_call_form(definition)
            if definition.role is Role.MACRO
            else SyntaxForm(definition.name, definition.role, definition.name)
        )
        forms.append(form._replace(manual=analysis.get_doc_comment(definition)))
    return [
        {"name": name, "kind": get_role_kind(role), "text": text, "manual": manual, "details": details}
        for name, role, text, manual, _, details in forms
    ]
