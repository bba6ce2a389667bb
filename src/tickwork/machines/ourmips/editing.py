"""Editor support for OurMIPS."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.editing import Editing, Symbol, SyntaxForm, create_keyword_form
from tickwork.machines.ourmips import bytecode
from tickwork.machines.ourmips.dialects import Dialect
from tickwork.machines.ourmips.instructions import OPCODE_SHIFT, N
from tickwork.machines.ourmips.listing import split_fields
from tickwork.machines.ourmips.literals import parse_literal
from tickwork.machines.ourmips.parser import KEYWORDS
from tickwork.machines.ourmips.registers import REGISTER_NAMES, SP, STACK_TOP, ZERO, parse_register
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Role, Scope, Statement
from tickwork.syntax.states import NUMBER

_REGISTER_NOTES = {ZERO: ", which always holds 0", SP: f", the stack pointer. It starts at 0x{STACK_TOP:X}"}
_REGISTERS = [
    SyntaxForm(
        name, Role.REGISTER, f"{name} = r{number}", f"register {number}{_REGISTER_NOTES.get(number, '')}"
    )
    for number, name in enumerate(REGISTER_NAMES)
]
_NUMBERED_REGISTERS = [form._replace(name=f"r{number}") for number, form in enumerate(_REGISTERS)]
_ALIAS_VALUE = Operand("value", Kind.VALUE)


class OurMipsEditing(Editing):
    """Adds the registers, the dialect's keywords and the binary encoding to the default behaviour."""

    comment_marker = "#"
    sigils = "$"

    def build_instruction_form(self, declaration: Declaration) -> SyntaxForm:
        pattern = declaration.format_bit_pattern(bytecode.WORD_BITS, OPCODE_SHIFT)
        return super().build_instruction_form(declaration)._replace(details=pattern)

    def list_keywords(self) -> Iterable[SyntaxForm]:
        """Yield the keywords that the dialect allows."""
        dialect = Dialect(self.options, Report())
        for name, (text, manual) in KEYWORDS.items():
            if dialect.has_keyword(name):
                operands = [_ALIAS_VALUE] if name == "alias" else []
                yield create_keyword_form(name, text, manual, *operands)

    def list_built_ins(self, operand: Operand | None) -> Iterable[Symbol]:
        return _REGISTERS + _NUMBERED_REGISTERS

    def match_operands(self, statement: Statement, form: SyntaxForm | None) -> Iterator[Operand | None]:
        word = statement.head.text.lower()
        if word == "macro":
            return repeat(None)
        operands = super().match_operands(statement, form)
        # The name and the `=` of an alias are not operands.
        return chain([None, None], operands) if word == "alias" else operands

    def resolve_symbol(self, token: Token, scope: Scope, kind: Kind | None) -> Symbol | None:
        definition = super().resolve_symbol(token, scope, kind)
        number = parse_register(token.text)
        # A label may have a register's name, as the two never occur as the same operand.
        if number is None or (definition and (definition.role is not Role.LABEL or kind is Kind.LABEL)):
            return definition
        return _REGISTERS[number]

    def parse_number(self, token: Token) -> int | None:
        literal = parse_literal(token.text) if token.kind == NUMBER else None
        if literal is None:
            return None
        is_bit_pattern = not literal.has_sign and literal.number < 1 << N.width
        return N.extract_field(literal.number) if is_bit_pattern else literal.number

    def get_field_width(self, number: int) -> int | None:
        return N.width if number in N.value_range else None

    def format_assembled(self, statement: Statement) -> Iterator[str]:
        instructions = self.assembly.instructions if self.assembly else ()
        span = statement.span
        for address, word in enumerate(bytecode.encode_instructions(instructions)):
            if instructions[address].span == span and not instructions[address].call:
                fields = " ".join(split_fields(instructions[address], word))
                yield f"{fields}   # 0x{word:08X}, at index {address}"

    def get_fixed_indent(self, token: Token, scope: Scope) -> int | None:
        return 0 if token.text.lower() == "alias" and scope is self.notes.top else None
