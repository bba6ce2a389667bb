"""Parses the expressions of `print`, `watch` and breakpoint conditions, and compiles them to IR.

expression = operand {operator operand}
operand    = ("-" | "~" | "!" | "*") operand | "&" name | "not" expression
           | primary {"[" expression "]"} [("^" | "**") operand]
primary    = number | character | string | name [number] | [type] "[" expression "]" | "(" expression ")"

Arithmetic never wraps. An undefined operation, such as a division by 0, has no value, and counts as false.
"""

import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from tickwork import limits
from tickwork.api.numbers import parse_number
from tickwork.debugger.data_types import MEMORY_TYPES, STRING_TYPE, UNSIGNED_BYTE, WORD_TYPE, DataType
from tickwork.debugger.float_arithmetic import create_float_constant, emit_float_operation, is_float
from tickwork.debugger.integer_arithmetic import (
    create_constant,
    emit_binary,
    emit_truth_test,
    get_constant,
    negate_condition,
)
from tickwork.debugger.typed_locations import MemoryRange, StringLiteral, SymbolAddress, encode_string
from tickwork.errors import UsageError
from tickwork.ir.operations import WORD, fits_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.debug_info import DebugInfo
from tickwork.isa.locations import ALWAYS, Location, MemoryWord, ReadOnlyLocation
from tickwork.isa.values import Value
from tickwork.syntax import lexer
from tickwork.syntax.cursor import END, Cursor, ParseError
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.lexer import NAME, START, STRING, Lexer, State
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.source import Source
from tickwork.syntax.states import STRINGS

if TYPE_CHECKING:
    from tickwork.debugger.executable_info import ExecutableInfo

_SYMBOL = "symbol"
_FRACTION = "fraction"
_NUMBER = "number"
_SYMBOLS = "+ - * ** ^ / // % < <= << > >= >> = == ! != & && | || ~ ( ) [ ]"
_LEXER = (
    Lexer(
        {
            START: State(
                (
                    (lexer.DIGIT, "number"),
                    (lexer.WORD, "name"),
                    (lexer.one_of("$@"), "name"),
                    (lexer.SPACE, "space"),
                    (lexer.LINE_END, "space"),
                )
            ),
            "number": State(((lexer.WORD, "number"), (lexer.one_of("."), "fraction")), emits=_NUMBER),
            "fraction": State(((lexer.DIGIT, "fraction"), (lexer.one_of("eE"), "exponent")), emits=_FRACTION),
            "exponent": State(((lexer.DIGIT, "fraction"), (lexer.one_of("+-"), "fraction")), emits=_FRACTION),
            "name": State(((lexer.WORD, "name"), (lexer.one_of("."), "name")), emits=NAME),
            "space": State(),
        }
    )
    .extended(lexer.create_symbol_states(START, _SYMBOLS.split(), _SYMBOL))
    .extended(STRINGS)
)
# From the lowest precedence to the highest.
_OPERATOR_GROUPS = "or ||", "and &&", "== = != < <= > >=", "|", "xor", "&", "<< >>", "+ -", "* / // %"
_PRECEDENCES = {symbol: level for level, group in enumerate(_OPERATOR_GROUPS) for symbol in group.split()}
_LOGICAL_OPERATORS = {"or": "|", "||": "|", "and": "&", "&&": "&"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0"}


class Scope(NamedTuple):
    """The context in which an expression is compiled."""

    debug_info: DebugInfo
    has_memory: bool
    cpu: Cpu
    # Returns the location that a name denotes, or None if the name is undefined.
    resolve_name: Callable[[str], Location | None]
    create_name_error: Callable[[str], UsageError]
    # Present if memory is byte-addressed.
    executable: ExecutableInfo | None = None
    # Present in a condition, whose loads must not fault. It collects whether each load's address is mapped.
    mapping_tests: list[Value] | None = None

    def emit_value(self, expression: DebugExpression) -> Value:
        """Emit the value of `expression`, which must not be a floating-point number."""
        location = expression(self)
        if is_float(location):
            raise UsageError("a floating-point number cannot be an address or a subscript")
        return location.read(self.cpu)

    def emit_condition(self, expression: DebugExpression) -> Value:
        """Emit whether `expression` is true. With `mapping_tests`, an unmapped address makes it false."""
        scope = self if self.mapping_tests is None else self._replace(mapping_tests=[])
        location = expression(scope)
        if is_float(location):
            location = emit_float_operation(self.cpu, "!=", location, create_float_constant(0))
        test = emit_truth_test(self.cpu, location.read(self.cpu))
        for is_mapped in scope.mapping_tests or ():
            test &= is_mapped
        return test

    def emit_subscript(self, container: Value, key: Value) -> Value:
        if (entry := self.debug_info.emit_subscript(container, key)) is None:
            raise UsageError("this machine has no values with entries")
        return entry

    def convert_string(self, text: str) -> object:
        if (value := self.debug_info.convert_string(text)) is None:
            raise UsageError("this machine has no strings")
        return value


# A parsed expression is a closure that emits its IR into a scope, and returns the location of its value.
type DebugExpression = Callable[[Scope], Location]


def parse_expression(text: str, array_names: Collection[str]) -> DebugExpression:
    """Parse `text`. After one of `array_names`, a number is a subscript even without brackets."""
    if len(text) > limits.MAX_EXPRESSION_CHARACTERS:
        raise UsageError(f"an expression may have at most {limits.MAX_EXPRESSION_CHARACTERS:,} characters")
    source = Source(re.sub(rf""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|[{DASHES}]""", _normalize_token, text))
    cursor = Cursor(source, _LEXER.tokens(source, Report()))
    try:
        expression = _Parser(cursor, array_names).parse_binary()
        cursor.expect(END, "an operator")
    except ParseError as error:
        raise UsageError(f"cannot read {quote(text)}: {error}") from None
    return expression


def _normalize_token(match: re.Match[str]) -> str:
    """Return the code of a character literal, a minus sign for a typographic dash, or a string unchanged."""
    token = match[0]
    if token.startswith("'"):
        return f"({ord(_decode_escapes(token[1:-1]))})"
    return token if token.startswith('"') else "-"


def _decode_escapes(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)


def _create_rvalue(emit: Callable[[Scope], Value]) -> DebugExpression:
    """Return an expression that has the value from `emit`, and cannot be assigned or watched."""
    return lambda scope: ReadOnlyLocation("", emit(scope))


def _emit_operation(scope: Scope, symbol: str, left: Location, right: Location) -> Location:
    """Emit `left symbol right` for operands of any type. `symbol` is not a logical operator."""
    cpu = scope.cpu
    if is_float(left) or is_float(right):
        return emit_float_operation(cpu, symbol, left, right)
    for first, second in ((left, right), (right, left)):
        if isinstance(second, StringLiteral):
            return ReadOnlyLocation("", _emit_string_comparison(scope, symbol, first, second.text))
        if isinstance(first, SymbolAddress) and _PRECEDENCES.get(symbol) == _PRECEDENCES["=="]:
            _check_address_comparison(scope, first, second)
    return ReadOnlyLocation("", emit_binary(cpu, symbol, left.read(cpu), right.read(cpu)))


def _check_address_comparison(scope: Scope, symbol: SymbolAddress, other: Location) -> None:
    """Refuse to compare the data `symbol` with a constant `other` that is not an address."""
    if symbol.contents and scope.executable and isinstance(other, ReadOnlyLocation):
        constant = get_constant(other.read(scope.cpu))
        if isinstance(constant, int) and not scope.executable.is_in_segment(constant):
            name = symbol.name
            raise UsageError(f"{quote(name)} is an address; the word there is {quote(f'[{name}]')}")


def _emit_string_comparison(scope: Scope, symbol: str, location: Location, text: str) -> Value:
    """Emit whether the string at `location` equals `text`, or differs from it if `symbol` is `!=`."""
    is_string = isinstance(location, MemoryRange) and location.data_type == STRING_TYPE
    if not is_string or symbol not in ("==", "=", "!="):
        raise UsageError("a string in quotes can only be compared with `string[ADDRESS]`, by `==` or `!=`")
    assert isinstance(location, MemoryRange)
    assert scope.executable
    is_equal = ALWAYS
    for offset, byte in enumerate(encode_string(scope.executable, text) + b"\0"):
        # After a difference, the string may have ended, so the load repeats its first byte.
        address = is_equal.select(location.address + offset, location.address)
        is_same_byte = _resolve_memory(scope, address, UNSIGNED_BYTE).read(scope.cpu) == byte
        is_equal = scope.cpu.bind_temporary(is_equal & is_same_byte)
    return ~is_equal if symbol == "!=" else is_equal


def _create_reference(name: str, subscript: DebugExpression | None) -> DebugExpression:
    """Return the expression `name`, or `name[subscript]`."""

    def resolve_reference(scope: Scope) -> Location:
        key = None if subscript is None else scope.emit_value(subscript)
        index = None if key is None else get_constant(key)
        # The subscript may be part of the name, as in `local[2]`.
        if (
            isinstance(index, int)
            and fits_word(index)
            and (location := scope.resolve_name(f"{name}[{index}]"))
        ):
            return location
        if key is not None and scope.executable and name.lower() in MEMORY_TYPES:
            return _resolve_memory(scope, key, MEMORY_TYPES[name.lower()])
        location = scope.resolve_name(name)
        if location is None and key is not None and name.lower() in ("mem", "memory"):
            return _resolve_memory(scope, key)
        if key is not None and isinstance(location, SymbolAddress):
            examples = quote(f"word[{name} + 4 * i]"), quote(f"byte[{name} + i]")
            raise UsageError(f"the elements of {quote(name)} have no type; write {' or '.join(examples)}")
        if location is None:
            raise scope.create_name_error(name)
        return (
            location
            if key is None
            else ReadOnlyLocation("", scope.emit_subscript(location.read(scope.cpu), key))
        )

    return resolve_reference


def _create_subscript(container: DebugExpression, key: DebugExpression) -> DebugExpression:
    return _create_rvalue(
        lambda scope: scope.emit_subscript(scope.emit_value(container), scope.emit_value(key))
    )


def _resolve_memory(scope: Scope, address: Value, data_type: DataType = WORD_TYPE) -> Location:
    """Return the location of `data_type` at `address`. Word-addressed memory has only the default type."""
    if not scope.has_memory:
        raise UsageError("this machine has no memory")
    if address.expression.type is not WORD:
        address = address.as_integer()
        scope.cpu.require(address.is_integer(), "the address has no value")
        address = address.as_word()
    executable = scope.executable
    if executable is None:
        return MemoryWord(address)
    if scope.mapping_tests is not None and data_type.width:
        address = scope.cpu.bind_temporary(address)
        is_mapped = scope.cpu.bind_temporary(executable.emit_mapping_test(address, data_type.width))
        scope.mapping_tests.append(is_mapped)
        address = is_mapped.select(address, executable.safe_address)
    return MemoryRange(executable, address, data_type)


def _resolve_symbol_address(scope: Scope, name: str) -> Location:
    """Return the value of `&name`, in which `name` is a symbol even if a register has that name too."""
    symbol = scope.executable.image.find_symbol(name) if scope.executable else None
    if symbol is None:
        raise UsageError(f"{quote(name)} is not a symbol with an address")
    return ReadOnlyLocation("", create_constant(symbol.address))


def _resolve_float_literal(scope: Scope, text: str) -> Location:
    if scope.executable is None:
        raise UsageError("this machine has no floating-point numbers")
    try:
        return create_float_constant(float(text))
    except ValueError:
        raise UsageError(f"{quote(text)} is not a number") from None


def _resolve_string_literal(scope: Scope, text: str) -> Location:
    if scope.executable:
        return StringLiteral(text)
    return ReadOnlyLocation("", create_constant(scope.convert_string(text)))


class _Parser:
    """A recursive descent parser for the grammar in the module's docstring."""

    def __init__(self, cursor: Cursor, array_names: Collection[str]) -> None:
        self._cursor = cursor
        self._array_names = array_names

    def parse_binary(self, min_precedence: int = 0) -> DebugExpression:
        return self._cursor.parse_binary_operations(
            _PRECEDENCES, self._parse_operand, self._combine_operands, min_precedence
        )

    def _combine_operands(
        self, first: DebugExpression, rest: list[tuple[str, DebugExpression]]
    ) -> DebugExpression:
        """Return the left-associative chain of `first` and the operators and operands in `rest`."""
        if sum(_PRECEDENCES.get(symbol) == _PRECEDENCES["<"] for symbol, _ in rest) > 1:
            raise ParseError("join two comparisons with `and`", self._cursor.last)

        def emit_logical_chain(scope: Scope) -> Value:
            result = scope.emit_condition(first)
            for symbol, operand in rest:
                result = emit_binary(
                    scope.cpu, _LOGICAL_OPERATORS[symbol], result, scope.emit_condition(operand)
                )
            return result

        def emit_chain(scope: Scope) -> Location:
            result = first(scope)
            for symbol, operand in rest:
                result = _emit_operation(scope, symbol, result, operand(scope))
            return result

        # Precedence never rises along a chain, so the logical operators come last.
        logical_index = next((i for i, (symbol, _) in enumerate(rest) if symbol in _LOGICAL_OPERATORS), None)
        if logical_index is None:
            return emit_chain
        if logical_index == 0:
            return _create_rvalue(emit_logical_chain)
        return self._combine_operands(
            self._combine_operands(first, rest[:logical_index]), rest[logical_index:]
        )

    def _parse_operand(self) -> DebugExpression:
        cursor = self._cursor
        with cursor.limit_nesting():
            if token := cursor.accept(_SYMBOL, "!") or cursor.accept(NAME, "not"):
                operand = (
                    self._parse_operand() if token.text == "!" else self.parse_binary(_PRECEDENCES["=="])
                )
                return _create_rvalue(lambda scope: negate_condition(scope.emit_condition(operand)))
            if cursor.accept(_SYMBOL, "*"):
                address = self._parse_operand()
                return lambda scope: _resolve_memory(scope, scope.emit_value(address))
            if cursor.accept(_SYMBOL, "&"):
                name = cursor.expect(NAME, "a symbol").text
                return lambda scope: _resolve_symbol_address(scope, name)
            if token := cursor.accept(_SYMBOL, "-") or cursor.accept(_SYMBOL, "~"):
                # -x is 0 - x, and ~x is -1 - x.
                minuend = create_constant(0 if token.text == "-" else -1)
                return self._combine_operands(
                    _create_rvalue(lambda scope: minuend), [("-", self._parse_operand())]
                )
            base = self._parse_primary()
            while cursor.accept(_SYMBOL, "["):
                base = _create_subscript(base, self._parse_until("]"))
            if cursor.accept(_SYMBOL, "^") or cursor.accept(_SYMBOL, "**"):
                return self._combine_operands(base, [("^", self._parse_operand())])
            return base

    def _parse_primary(self) -> DebugExpression:
        cursor = self._cursor
        if cursor.accept(_SYMBOL, "("):
            return self._parse_until(")")
        if cursor.accept(_SYMBOL, "["):
            address = self._parse_until("]")
            return lambda scope: _resolve_memory(scope, scope.emit_value(address))
        if token := cursor.accept(_NUMBER):
            value = create_constant(parse_number(token.text))
            return _create_rvalue(lambda scope: value)
        if token := cursor.accept(_FRACTION):
            digits = token.text
            return lambda scope: _resolve_float_literal(scope, digits)
        if token := cursor.accept(STRING):
            text = _decode_escapes(token.text[1:-1])
            return lambda scope: _resolve_string_literal(scope, text)
        name = cursor.expect(NAME, "a name or a number").text
        if cursor.peek().kind == _NUMBER and name.lower() in self._array_names:
            return _create_reference(name, self._parse_primary())
        return _create_reference(name, self._parse_until("]") if cursor.accept(_SYMBOL, "[") else None)

    def _parse_until(self, closing_bracket: str) -> DebugExpression:
        expression = self.parse_binary()
        self._cursor.expect(_SYMBOL, quote(closing_bracket), closing_bracket)
        return expression
