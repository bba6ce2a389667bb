"""Adapts completion, hover, renaming and formatting to NIP source."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import repeat

from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.editing import Editing, Symbol, SyntaxForm, create_keyword_form
from tickwork.machines.nip.image import ImageWriter
from tickwork.machines.nip.instructions import Operation
from tickwork.machines.nip.lexer import SLOT
from tickwork.machines.nip.module import Argument, AssembledModule, Label
from tickwork.machines.nip.names import ARGUMENT, BOTTOM
from tickwork.machines.nip.parser import KEYWORDS, LIBRARY_NAME, LIBRARY_PATH
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Role, Scope, Statement
from tickwork.syntax.source import Source
from tickwork.syntax.states import EQUALS

_PREDEFINED_FORMS = {
    ARGUMENT: SyntaxForm(
        ARGUMENT, Role.SLOT, f"{ARGUMENT} = @0", "the function's argument, and then its result"
    ),
    BOTTOM: SyntaxForm(
        BOTTOM, Role.CONSTANT, BOTTOM, "the absence of a value, which a failed operation gives"
    ),
}
_LIBRARY_FORM = SyntaxForm(
    LIBRARY_PATH.stem, Role.CONSTANT, f"include {LIBRARY_PATH.stem}", "the library of functions"
)
_FILE_OPERAND = Operand("file", Kind.TEXT)
_INITIALIZER_OPERAND = Operand("value", Kind.VALUE)
_KEYWORD_OPERANDS = {
    "include": [_FILE_OPERAND],
    "slot": [_INITIALIZER_OPERAND],
    "ret": [Operand("v", Kind.VALUE)],
}


class NipEditing(Editing):
    """Editor support for one NIP source file."""

    comment_marker = ";"
    prelude = _LIBRARY_FORM.text

    def build_instruction_form(self, declaration: Declaration) -> SyntaxForm:
        """Return the syntax and encoding of `declaration`. A selected operand is completed as a label."""
        assert isinstance(declaration, Operation)
        *other_operands, last_operand = declaration.operands
        if declaration.is_selection:
            last_operand = last_operand._replace(kind=Kind.LABEL)
        operands = *other_operands, last_operand
        details = f"{declaration.bits:06b} ss mmmm 0000   ; operation {declaration.bits}, size, modes"
        return super().build_instruction_form(declaration)._replace(operands=operands, details=details)

    def list_keywords(self) -> Iterable[SyntaxForm]:
        for name, (syntax, description) in KEYWORDS.items():
            yield create_keyword_form(name, syntax, description, *_KEYWORD_OPERANDS.get(name, ()))

    def normalize_word(self, word: str) -> str:
        """Return the mnemonic in `word`, without a size suffix such as `.4`."""
        return word.lower().partition(".")[0]

    def list_built_ins(self, operand: Operand | None) -> Iterable[Symbol]:
        return [_LIBRARY_FORM] if operand is _FILE_OPERAND else _PREDEFINED_FORMS.values()

    def match_operands(self, statement: Statement, form: SyntaxForm | None) -> Iterator[Operand | None]:
        word = statement.head.text.lower()
        if word == "slot":
            # An initializer is a token that follows `=`. The other tokens define names.
            previous_tokens = statement.head, *statement.operands
            return (_INITIALIZER_OPERAND if token.kind == EQUALS else None for token in previous_tokens)
        return repeat(None) if word == "function" else super().match_operands(statement, form)

    def resolve_symbol(self, token: Token, scope: Scope, kind: Kind | None) -> Symbol | None:
        if kind is Kind.TEXT:
            return _LIBRARY_FORM if token.text.lower() == _LIBRARY_FORM.name else None
        if token.kind == SLOT:
            return SyntaxForm(token.text, Role.SLOT, token.text, f"slot {token.text[1:]} of this function")
        return _PREDEFINED_FORMS.get(token.text.lower()) or super().resolve_symbol(token, scope, kind)

    def list_completion_roles(self, operand: Operand) -> Sequence[Role]:
        """Return the roles of the names that can complete `operand`, with the most likely first."""
        if operand.kind is Kind.REGISTER:
            return [Role.SLOT]
        if operand.kind is Kind.TEXT:
            return [Role.CONSTANT]
        if operand.kind is Kind.LABEL:
            return Role.LABEL, Role.FUNCTION, Role.SLOT
        if operand is _INITIALIZER_OPERAND:
            return Role.CONSTANT, Role.FUNCTION, Role.LABEL
        if operand.name == "f":  # The callee of `apply` or `close`.
            return Role.FUNCTION, Role.SLOT
        return Role.SLOT, Role.CONSTANT, Role.FUNCTION, Role.LABEL

    def format_assembled(self, statement: Statement) -> Iterator[str]:
        """Yield the bytes and the offset of each instruction that `statement` assembles to."""
        if isinstance(assembled := self.notes.machine_data, AssembledModule):
            statement_span = statement.span
            writer = ImageWriter(assembled.module)
            writer.encode_image()  # Fills the constant pool, so that handles match those in the image.
            located_instructions = (
                pair
                for body in assembled.module.bodies
                for pair in zip(body.instructions, body.offsets, strict=False)
            )
            for (instruction, offset), span in zip(located_instructions, assembled.spans, strict=True):
                if span == statement_span:
                    yield f"{writer.encode_instruction(instruction).hex(' ')}   ; at offset {offset}"

    def get_code_fingerprint(self) -> Hashable:
        """Return the code without its names, for checking that an edit has not changed its meaning."""
        if not isinstance(assembled := self.notes.machine_data, AssembledModule):
            return None
        bodies = assembled.module.bodies
        # A function is identified by its index, as it may be renamed.
        function_labels: dict[Argument, Argument] = {
            body.function: Label(index) for index, body in enumerate(bodies)
        }
        # A `Slot` and a `Label` with the same number are equal tuples, so the operand types are included too.
        return tuple(
            (
                operation,
                size_log2,
                *map(function_labels.get, arguments, arguments, strict=False),
                *map(type, arguments),
            )
            for body in bodies
            for operation, arguments, size_log2 in body.instructions
        )

    @staticmethod
    def get_source_path(source: Source) -> str:
        return str(LIBRARY_PATH) if source.name == LIBRARY_NAME else source.name

    def get_fixed_indent(self, token: Token, scope: Scope) -> int | None:
        return 0 if token.text.lower() == "include" and scope is self.notes.top else None
