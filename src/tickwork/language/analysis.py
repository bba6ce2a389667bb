"""Assembles one document, and looks up the statement, scope and symbol at an offset in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

from tickwork.errors import TickworkError
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.editing import Symbol
from tickwork.isa.machine import Machine
from tickwork.support.allocation import suspend_gc
from tickwork.syntax.diagnostics import Diagnostic, NullReport, Report, TooManyErrors
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import COMMENT, INVALID, NEWLINE, STRING, Token
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.scopes import Definition, Role, Scope, Statement
from tickwork.syntax.semantic_index import SemanticIndex
from tickwork.syntax.source import Source, Span

_MAX_COMMENT_LINES = 20
_GET_START = attrgetter("start")
_GET_FIRST = itemgetter(0)
_NUMBER_START = re.compile(rf"[+{DASHES}.]?[0-9]")
_CHARACTER_LITERAL = re.compile("'.+'")
_TOKEN_KIND_BY_ROLE = {role: role.value for role in Role} | {Role.SCRATCH: "register"}
_WORD_CHARACTER = re.compile(r"\w")


class EditRefusedError(TickworkError):
    """A text cannot be formatted, or a name renamed. `diagnostics` has the errors that prevent it."""

    def __init__(self, reason: str, diagnostics: list[Diagnostic] | None = None) -> None:
        super().__init__(reason)
        self.diagnostics = diagnostics or []


class _EditorReport(Report):
    """Limits spelling suggestions further, as an editor assembles the text after every keystroke."""

    MAX_NAME_COMPARISONS = 10_000


class AnalysisSettings(NamedTuple):
    """The `machine` and the `options` to assemble a document with.

    `files` reads the program's files, and is None for a document without a path. `main` is the program's main
    file, if that includes the document.
    """

    machine: Machine
    options: ResolvedOptions
    files: Files | None = None
    main: Path | None = None
    # The files that are assembled after the main file, on a machine that links several.
    linked_files: Sequence[Path] = ()


class _OverlayFiles(Files):
    """Reads from `files`, except that each of `sources` replaces the file of its name."""

    def __init__(self, files: Files, sources: Iterable[Source]) -> None:
        self._files = files
        self._sources = {files.resolve(Path(source.name)): source for source in sources}

    def read(self, path: Path) -> bytes:
        source = self._sources.get(self.resolve(path))
        return source.text.encode(errors="replace") if source else self._files.read(path)

    def resolve(self, path: Path) -> Path:
        return self._files.resolve(path)

    def load_source(self, path: Path, data: bytes | None = None) -> Source:
        return self._sources.get(self.resolve(path)) or self._files.load_source(path, data)


class Analysis:
    """The tokens, statements, symbols and diagnostics of one version of a source."""

    def __init__(
        self, source: Source, settings: AnalysisSettings, overlay_sources: Iterable[Source] = ()
    ) -> None:
        """Assemble `source` with `settings`. `overlay_sources` replace other files of the program."""
        self._settings = settings
        machine, options, files, main, linked_files = settings
        self.source = source
        self.notes = SemanticIndex(source)
        # Whether the assembler stopped at the error limit, which leaves the index incomplete.
        self.was_aborted = True
        report = _EditorReport(self.notes)
        assembly = None
        with suppress(TooManyErrors), suspend_gc():
            if files is None:
                assembly = machine.assemble(source, options, report)
            else:
                main_path = main or Path(source.name)
                overlay = _OverlayFiles(files, [*overlay_sources, source])
                if linked_files:
                    assembly = machine.link([main_path, *linked_files], overlay, options, report)
                else:
                    assembly = machine.load(main_path, overlay, options, report)
            self.was_aborted = False
        self.errors = [diagnostic for diagnostic in report.diagnostics if diagnostic.severity == "error"]
        self.diagnostics = [
            diagnostic for diagnostic in report.diagnostics if not main or diagnostic.span.source is source
        ]
        self.editing = machine.editing()(
            machine.instructions, machine.lexer, options, self.notes, None if self.errors else assembly
        )
        self._lexer = machine.select_lexer(source)

    def analyze_edited(self, texts: Mapping[Source, str]) -> Analysis:
        """Return the analysis of the program in which each source in `texts` has its new text."""
        overlay_sources = {source: Source(text, source.name) for source, text in texts.items()}
        return Analysis(
            overlay_sources.pop(self.source, self.source), self._settings, overlay_sources.values()
        )

    @cached_property
    def tokens(self) -> list[Token]:
        """All tokens except line ends, including those after the point where the parser stopped."""
        parsed_tokens = self.notes.tokens
        rest = self._lexer.tokens(
            self.source, NullReport(), parsed_tokens[-1].span.end if parsed_tokens else 0
        )
        return [token for token in (*parsed_tokens, *rest) if token.kind != NEWLINE]

    @cached_property
    def statements(self) -> list[Statement]:
        """The statements of the document, in source order."""
        own_statements = [
            statement for statement in self.notes.statements if statement.head.source is self.source
        ]
        return own_statements or list(self._infer_statements())

    def _infer_statements(self) -> Iterator[Statement]:
        """Yield statements for a parser that records none. Each ends at the next mnemonic or line end."""
        editing = self.editing
        statement = None
        line = 0
        for token in self.tokens:
            if editing.normalize_word(token.text) in editing.forms_by_name:
                yield (statement := Statement(token, []))
                line = token.span.line
            elif statement and token.span.line == line and token.kind != COMMENT and token.text != ",":
                statement.operands.append(token)

    def find_statement_before(self, offset: int) -> Statement | None:
        """Return the last statement that starts at or before `offset`."""
        index = bisect_right(self._statement_starts, offset)
        return self.statements[index - 1] if index else None

    @cached_property
    def _statement_starts(self) -> list[int]:
        return [statement.head.start for statement in self.statements]

    @cached_property
    def _bodies(self) -> dict[Source, list[tuple[int, Scope]]]:
        """The start offset and the scope of each macro or function body, sorted for each source."""
        bodies: dict[Source, list[tuple[int, Scope]]] = {}
        for scope in {
            *self.editing.definitions_by_body,
            *(definition.scope for definition in self.editing.definitions),
        }:
            if scope.span:
                bodies.setdefault(scope.span.source, []).append((scope.span.start, scope))
        return {source: sorted(scopes, key=_GET_FIRST) for source, scopes in bodies.items()}

    def find_scope_at(self, offset: int, source: Source | None = None) -> Scope:
        """Return the innermost scope at `offset` in `source`, which defaults to the document."""
        source = source or self.source
        bodies = self._bodies.get(source, ())
        index = bisect_right(bodies, offset, key=_GET_FIRST)
        scope = bodies[index - 1][1] if index else None
        # A body that is not closed yet includes the end of the text.
        while scope and scope.span and scope.span.end <= min(offset, len(source.text) - 1):
            scope = scope.outer
        return scope if scope and scope.span else self.notes.top

    @cached_property
    @suspend_gc()
    def occurrences(self) -> dict[Source, dict[int, tuple[Token, Symbol]]]:
        """Each token that names a symbol, by source and start offset. Library sources are left out."""
        occurrences: dict[Source, dict[int, tuple[Token, Symbol]]] = {self.source: {}}
        included_statements = (
            statement for statement in self.notes.statements if statement.head.source is not self.source
        )
        for statement in (*self.statements, *included_statements):
            head = statement.head
            if head.source is self.source or self.is_editable(head.source):
                source_occurrences = occurrences.setdefault(head.source, {})
                scope = self.find_scope_at(head.start, head.source)
                for token, symbol in self.editing.resolve_references(statement, scope):
                    if symbol:
                        source_occurrences[token.start] = token, symbol
        for definition in self.editing.definitions:
            token = definition.token
            occurrences.setdefault(token.source, {})[token.start] = token, definition
        return occurrences

    def is_editable(self, source: Source) -> bool:
        """Return whether `source` is a user's file. A library's name differs from its path."""
        return source is self.source or self.editing.get_source_path(source) == source.name

    @cached_property
    def words(self) -> list[Token]:
        """The tokens, split at line ends and where the parser split them, as in `again:dup`."""
        words: list[Token] = []
        for token in self.tokens:
            if "\n" in token.text:
                lines = re.finditer("[^\n]+", token.text)
                words += (token._replace(text=line[0], start=token.start + line.start()) for line in lines)
                continue
            if ":" not in token.text[1:] or token.kind == COMMENT or token.text[0] == '"':
                words.append(token)
                continue
            start = token.start
            end = token.span.end
            while start < end and (parser_token := self._parser_tokens.get(start)):
                words.append(parser_token)
                start += len(parser_token.text)
                if self.source.text.startswith(":", start, end):
                    words.append(token._replace(text=":", start=start))
                    start += 1
            if start < end:
                words.append(token._replace(text=self.source.text[start:end], start=start))
        return words

    @cached_property
    def _parser_tokens(self) -> dict[int, Token]:
        """The tokens as the parser split them, by start offset."""
        statement_tokens = [token for head, operands in self.statements for token in (head, *operands)]
        definition_tokens = [
            definition.token
            for definition in self.editing.definitions
            if definition.token.source is self.source
        ]
        return {token.start: token for token in statement_tokens + definition_tokens if token.text}

    def get_symbol(self, token: Token) -> Symbol | None:
        """Return the symbol that `token` of the document refers to, or None."""
        occurrence = self.occurrences[self.source].get(token.start)
        return occurrence[1] if occurrence else None

    def classify_token(self, token: Token) -> str:
        """Return the highlighting kind of `token`, which is one of `results.TOKEN_KINDS`."""
        if symbol := self.get_symbol(token):
            return get_role_kind(symbol.role)
        if token.kind in (COMMENT, INVALID, STRING):
            return token.kind
        if token.text[0] == '"' or _CHARACTER_LITERAL.fullmatch(token.text):
            return "string"
        if _NUMBER_START.match(token.text):
            return "number"
        if _WORD_CHARACTER.search(token.text) and token.text[0] != "\\":
            return "name"
        return "punctuation" if token.text in ",:;()[]{}" else "operator"

    def find_word_at(self, offset: int) -> Token | None:
        """Return the word that contains or ends at `offset`. A name is preferred to punctuation."""
        index = bisect_right(self.words, offset, key=_GET_START)
        candidates = [word for word in self.words[max(0, index - 2) : index] if word.span.end >= offset]
        return min(
            reversed(candidates), key=lambda word: self.classify_token(word) == "punctuation", default=None
        )

    def find_token_before(self, offset: int) -> Token | None:
        """Return the last token that starts before `offset`."""
        index = bisect_left(self.tokens, offset, key=_GET_START)
        return self.tokens[index - 1] if index else None

    def get_doc_comment(self, definition: Definition) -> str:
        """Return the text of the comment lines directly above `definition`."""
        token = definition.token
        texts = []
        line = token.span.line - 1
        for text in map(str.strip, reversed(token.source.lines[max(0, line - _MAX_COMMENT_LINES) : line])):
            may_be_comment = text and not text[0].isalnum()
            if (
                not may_be_comment
                or next(self._lexer.tokens(Source(text), NullReport()), token).kind != COMMENT
            ):
                break
            texts.append(text.lstrip(text[0]).strip())
        return "\n".join(reversed(texts)).strip()

    def get_file_path(self, span: Span) -> str | None:
        """Return the path of the file that contains `span`, or None if that is the document."""
        return None if span.source is self.source else self.editing.get_source_path(span.source)


def get_role_kind(role: Role) -> str:
    """Return the highlighting kind of a name that has `role`."""
    return _TOKEN_KIND_BY_ROLE[role]
