"""The result types of the language service. All are plain data that can be serialized as JSON."""

from typing import Annotated, TypedDict

from tickwork.syntax.diagnostics import Severity

# Lines and columns count from 0. The metadata names the four elements, for the generated TypeScript type.
type Range = Annotated[list[int], "line", "column", "endLine", "endColumn"]
# Line, column, length, kind, and whether the name is defined here.
HighlightedToken = tuple[int, int, int, str, bool]

# The highlighting kinds of tokens.
TOKEN_KINDS = (
    *("comment", "string", "number", "operator", "punctuation", "name", "invalid"),
    *("instruction", "keyword", "constant", "register", "slot"),
    *("label", "macro", "function", "alias", "parameter"),
)


class Location(TypedDict):
    """A range in a file."""

    # None stands for the document itself.
    file: str | None
    range: Range


class Reference(Location):
    """An occurrence of a symbol."""

    is_definition: bool


class Edit(Location):
    """The replacement of a range with `text`."""

    text: str


class QuickFix(Edit):
    """An edit that fixes a diagnostic, with the `title` of its menu item."""

    title: str


class Related(Location):
    """A location that helps to explain a diagnostic, such as a macro call."""

    message: str


class Problem(TypedDict):
    """A diagnostic, with its range in the document."""

    range: Range
    severity: Severity
    message: str
    hint: str | None
    related: list[Related]
    fixes: list[QuickFix]


class Completion(TypedDict):
    """A name to insert, with its highlighting kind, a short description and its documentation."""

    label: str
    kind: str
    detail: str
    manual: str


class Completions(TypedDict):
    """The completions for the word at the cursor."""

    # The word at the cursor, and the part of it that comes before the cursor.
    range: Range
    typed: str
    items: list[Completion]


class Block(TypedDict):
    """A paragraph of text, or a block of code."""

    is_code: bool
    text: str


class Hover(TypedDict):
    """The explanation of the word at `range`."""

    range: Range
    blocks: list[Block]


class SignatureForm(TypedDict):
    """The syntax of one form of a statement."""

    text: str
    manual: str
    # The start and end offset of each operand in `text`.
    operands: list[Annotated[list[int], "start", "end"]]


class Signature(TypedDict):
    """The possible `forms` of a statement, and the indices of the active `form` and `operand`."""

    forms: list[SignatureForm]
    form: int
    operand: int | None


class Symbol(TypedDict):
    """A definition in the document outline. `range` includes its body."""

    name: str
    kind: str
    detail: str
    range: Range
    name_range: Range
    children: list[Symbol]


class Entry(TypedDict):
    """An instruction, a keyword or a library routine in a machine's reference."""

    name: str
    kind: str
    text: str
    manual: str
    details: str
