"""The debugger's names in an OurMIPS program: registers, aliases and macro parameters."""

from tickwork.ir.nodes import Code, Const, Var
from tickwork.ir.operations import WORD
from tickwork.isa.debug_info import DebugInfo
from tickwork.isa.locations import Location, ReadOnlyLocation
from tickwork.isa.values import Value
from tickwork.machines.ourmips import registers
from tickwork.machines.ourmips.instructions import N
from tickwork.machines.ourmips.literals import parse_literal
from tickwork.machines.ourmips.registers import OVERFLOW, REGISTER_NAMES, REGISTERS
from tickwork.syntax.expansion import Expansion
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.source import Source


class OurMipsDebugInfo(DebugInfo):
    """Resolves a name in the macro scope that `expansion` has for each address."""

    def __init__(self, code: Code, source: Source, expansion: Expansion | None) -> None:
        super().__init__(code)
        self._source = source
        self._expansion = expansion

    def get_variable_name(self, variable: Var) -> str:
        return variable.name if variable is OVERFLOW else REGISTER_NAMES[variable.slot]

    def resolve_name(self, name: str, address: int) -> Location | None:
        operand = self._expand_name(name, address)
        number = registers.parse_register(operand)
        if number is None:
            literal = parse_literal(operand) if operand != name else None
            return literal and ReadOnlyLocation(name, Value(Const(N.extract_field(literal.number), WORD)))
        if number == registers.ZERO:
            return ReadOnlyLocation(REGISTER_NAMES[number], registers.REGISTER_VALUES[number])
        return self.get_location(REGISTERS[number])

    def _expand_name(self, name: str, address: int) -> str:
        """Return the operand that the alias or macro parameter `name` has at `address`, or else `name`."""
        if not self._expansion:
            return name
        token = Token(NAME, name, 0, self._source)
        return self._expansion.resolve_argument(token, self._expansion.frames[address]).value.text
