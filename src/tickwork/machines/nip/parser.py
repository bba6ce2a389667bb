"""Parses NIP source, and the files that it includes, into functions. Commas are optional in this grammar:

line = "include" (name | string) | "function" name | "end" | "slot" {name ["=" operand] | slot}
     | {name ":"} [mnemonic {operand}]
"""

from collections import deque
from pathlib import Path
from typing import NamedTuple

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.machines.nip.lexer import LEXER, SLOT
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import INVALID, NAME, STRING, Token
from tickwork.syntax.lines import labelled_lines
from tickwork.syntax.scopes import Scope, Statement
from tickwork.syntax.source import Source
from tickwork.syntax.states import EQUALS, NUMBER

# The syntax and the description of each keyword.
KEYWORDS = {
    "function": ("function name", "begin a function, whose argument is in the slot `arg`"),
    "end": ("end", "end a function. Reaching it returns `arg`"),
    "slot": ("slot name = value", "declare slots. One without an initial value starts as bottom"),
    "include": ("include file", "include `standard`, the library, or a file whose name is in quotes"),
    "ret": ("ret v", "return v"),
}
LIBRARY_PATH = Path(__file__).with_name("standard.nip")
# The file name that diagnostics show for the library.
LIBRARY_NAME = "<standard>"

_OPERAND_TOKEN_KINDS = NAME, NUMBER, STRING, SLOT


class ParsedFunction(NamedTuple):
    """A function whose names have not been resolved yet."""

    name: Token
    # Each declared slot, with its initializer if it has one.
    slots: list[tuple[Token, Token | None]]
    # Each label, with the index of the statement that it marks.
    labels: list[tuple[Token, int]]
    statements: list[Statement]
    # The assembler defines the slots and labels in this scope.
    scope: Scope


class Parser:
    """Collects the functions of a program. It reads includes through `files`, and adds errors to `report`."""

    def __init__(self, files: Files, report: Report) -> None:
        self._files = files
        self._report = report
        self.functions: list[ParsedFunction] = []
        # The library is the outer scope, so the program's functions shadow the library's.
        self.library_scope = Scope()
        self.program_scope = Scope(self.library_scope)
        self._open_function: ParsedFunction | None = None
        self._parsed_paths: set[Path] = set()

    def parse_file(self, source: Source, path: Path | None) -> None:
        """Parse `source`, and then the files that it includes. Including a file requires a `path`."""
        if path:
            self._parsed_paths.add(self._files.resolve(path))
        includes: list[tuple[Token, Path]] = []
        for labels, statement in labelled_lines(LEXER, source, self._report):
            try:
                for label in labels:
                    function = self._require_function(label, "a label")
                    function.labels.append((label, len(function.statements)))
                if statement:
                    self._parse_statement(statement, path, includes)
            except ParseError as error:
                # The lexer has already reported a statement that has an invalid token.
                tokens = (statement.head, *statement.operands) if statement else ()
                if all(token.kind != INVALID for token in tokens):
                    error.report_to(self._report)
        self._close_unterminated_function(len(source.text))
        for directive, included_path in includes:
            if self._files.resolve(included_path) not in self._parsed_paths:
                try:
                    self._parse_included_file(directive, included_path)
                except UsageError as error:
                    self._report.error(str(error), directive.span)

    def _parse_included_file(self, directive: Token, path: Path) -> None:
        """Parse the file at `path` for the `include` token `directive`, or raise `UsageError`."""
        if len(self._parsed_paths) >= limits.MAX_PROGRAM_FILES:
            raise UsageError(f"a program may include at most {limits.MAX_PROGRAM_FILES} files")
        if path == LIBRARY_PATH:
            source = Source(LIBRARY_PATH.read_text(encoding="utf-8"), LIBRARY_NAME)
        else:
            source = self._files.load_source(path)
        if notes := self._report.notes:
            # An editor shows this file's errors at the outermost `include` that leads to it.
            notes.include_spans[source] = notes.include_spans.get(directive.source, directive.span)
        self.parse_file(source, path)

    def _parse_statement(
        self, statement: Statement, path: Path | None, includes: list[tuple[Token, Path]]
    ) -> None:
        """Parse `statement` of the file at `path`. An `include` is only appended to `includes`."""
        head, operands = statement
        match head.text.lower():
            case "function":
                self._close_unterminated_function(head.start)
                name = operands[0] if operands else head._replace(kind=INVALID)
                self._open_function = ParsedFunction(name, [], [], [], Scope(self.program_scope, head.span))
                self.functions.append(self._open_function)
                if len(operands) != 1:
                    raise ParseError(
                        "expected one name after `function`", head, "its only argument is the slot `arg`"
                    )
            case "end":
                self._require_function(head, "`end`")
                self._close_function(head.span.end)
                if operands:
                    raise ParseError("nothing may follow `end`", operands[0])
            case "include":
                includes.append((head, _resolve_include(head, operands, path, self._files)))
            case "slot":
                self._parse_slots(self._require_function(head, "`slot`"), operands)
            case _:
                function = self._require_function(head, "an instruction")
                for token in operands:
                    if token.kind not in _OPERAND_TOKEN_KINDS:
                        raise ParseError(f"unexpected {quote(token.text)}", token)
                function.statements.append(statement)

    def _parse_slots(self, function: ParsedFunction, operands: list[Token]) -> None:
        """Add to `function` the slots that the `operands` of a `slot` statement declare."""
        tokens = deque(operands)
        while tokens:
            name = tokens.popleft()
            initializer = None
            if tokens and tokens[0].kind == EQUALS:
                equals_sign = tokens.popleft()
                if name.kind == SLOT or not tokens or tokens[0].kind not in _OPERAND_TOKEN_KINDS:
                    raise ParseError("an initialized slot is written `slot name = value`", equals_sign)
                initializer = tokens.popleft()
            function.slots.append((name, initializer))

    def _require_function(self, token: Token, description: str) -> ParsedFunction:
        """Return the open function. If there is none, raise an error that calls `token` by `description`."""
        if self._open_function is None:
            raise ParseError(
                f"{description} must be inside a function",
                token,
                "put `function main` above, and `end` below",
            )
        return self._open_function

    def _close_unterminated_function(self, end_offset: int) -> None:
        """If a function is open, report its missing `end` and close it at the text offset `end_offset`."""
        if self._open_function:
            self._report.error(
                "this function never ends", self._open_function.name.span, "put `end` after its last line"
            )
            self._close_function(end_offset)

    def _close_function(self, end_offset: int) -> None:
        """Close the open function, and extend its scope to the text offset `end_offset`."""
        assert self._open_function and self._open_function.scope.span
        self._open_function.scope.span = self._open_function.scope.span._replace(end=end_offset)
        self._open_function = None


def _resolve_include(head: Token, operands: list[Token], path: Path | None, files: Files) -> Path:
    """Return the path that the `include` at `head` names with its `operands`, or raise a parse error.

    The name is relative to the including file at `path`, and `files` resolves its symbolic links.
    """
    if [token.text.lower() for token in operands] == [LIBRARY_PATH.stem]:
        return LIBRARY_PATH
    if [token.kind for token in operands] != [STRING]:
        raise ParseError("expected `standard`, or a file's name in quotes, after `include`", head)
    name = operands[0].text[1:-1].replace("\\\\", "/").replace("\\", "/")
    if path is None:
        raise ParseError("only a program in a file can include another file", operands[0])
    # Errors quote source lines, so a submission could use them to read any file that it may include.
    try:
        target = files.resolve(path.parent / name)
        is_allowed = target.suffix.lower() == ".nip" and target.is_relative_to(files.resolve(path.parent))
    except ValueError, RuntimeError, OSError:
        is_allowed = False
    if not is_allowed:
        raise ParseError(
            "only a `.nip` file in this file's directory, or below it, can be included", operands[0]
        )
    return path.parent / name
