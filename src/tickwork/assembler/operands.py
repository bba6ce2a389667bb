"""Parses the operands of an instruction, and classifies each by its shape."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tickwork.assembler.evaluation import Evaluator, find_section, walk_references
from tickwork.assembler.expressions import ExpressionParser
from tickwork.assembler.lexer import CLOSE, OPEN, OPERATOR
from tickwork.assembler.lines import join_tokens
from tickwork.assembler.literals import parse_integer, parse_real
from tickwork.assembler.rules import SyntaxRules
from tickwork.assembler.symbols import Expression, Reference, RelocationCall
from tickwork.isa.declarations import Kind, NameTable, Operand
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import create_fix, quote, suggest_spelling
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.states import COMMA, NUMBER

_WORD_RANGE = range(-(2**31), 2**31)


class Category(Enum):
    """What is known of an operand when its statement is read."""

    REGISTER = auto()
    INTEGER = auto()
    REAL = auto()
    # A name that is a label, or is not defined yet.
    LABEL = auto()
    # Such a name with an offset.
    ADDRESS = auto()
    # The result of an operator such as `%lo`.
    RELOCATION = auto()
    # Any other expression, whose value is not known yet.
    DEFERRED = auto()


class Shape:
    """The properties of an operand that select a form. Shapes are shared, and compared by identity.

    `tables` are the name tables that contain the operand, and `is_base` is set if it is in parentheses.
    """

    def __init__(self, category: Category, tables: tuple[NameTable, ...] = (), is_base: bool = False) -> None:
        self.category = category
        self.tables = tables
        self.is_base = is_base


INTEGER_SHAPE = Shape(Category.INTEGER)
_REAL_SHAPE = Shape(Category.REAL)
_LABEL_SHAPE = Shape(Category.LABEL)
_ADDRESS_SHAPE = Shape(Category.ADDRESS)
_RELOCATION_SHAPE = Shape(Category.RELOCATION)
_DEFERRED_SHAPE = Shape(Category.DEFERRED)


class Argument(NamedTuple):
    """An operand as written, from the token `first` to `last`.

    `real` has the value of a real number or of a constant expression, but not that of a plain integer.
    """

    shape: Shape
    value: Expression
    first: Token
    last: Token
    real: float | None

    @property
    def token(self) -> Token:
        """A token that covers the whole operand."""
        return join_tokens(self.first, self.last)


class NameShapes:
    """The shapes of the names in the tables of `operands`, by spelling.

    `registers` has the registers, `bases` the same in parentheses, and `numbers` all other names.
    """

    def __init__(self, operands: Sequence[Operand]) -> None:
        kinds = {operand.names: operand.kind for operand in operands if operand.names}
        self.base_tables = {operand.names for operand in operands if operand.names and operand.is_base}
        tables_by_name: dict[str, tuple[NameTable, ...]] = {}
        for table in kinds:
            for name in table.numbers:
                tables_by_name[name] = (*tables_by_name.get(name, ()), table)
        self.registers: dict[str, Shape] = {}
        self.bases: dict[str, Shape] = {}
        self.numbers: dict[str, Shape] = {}
        for tables in set(tables_by_name.values()):
            names = [name for name in tables[0].numbers if tables_by_name[name] == tables]
            if any(kinds[table] is Kind.REGISTER for table in tables):
                self.registers |= dict.fromkeys(names, Shape(Category.REGISTER, tables))
                self.bases |= dict.fromkeys(names, Shape(Category.REGISTER, tables, is_base=True))
            else:
                self.numbers |= dict.fromkeys(names, Shape(Category.LABEL, tables))


def fold_expression(expression: Expression, evaluator: Evaluator) -> Expression:
    """Return the value of `expression` if it is a plain number that is known, and otherwise `expression`."""
    if isinstance(expression, int | RelocationCall):
        return expression
    is_known = all(reference.entry.value is not None for reference in walk_references(expression))
    return evaluator.evaluate(expression) if is_known and find_section(expression) is None else expression


class OperandParser:
    """Parses operands with the machine's `names`, in the syntax of `rules`. `warn` receives warnings."""

    def __init__(
        self,
        names: NameShapes,
        expressions: ExpressionParser,
        evaluator: Evaluator,
        rules: SyntaxRules,
        warn: Callable[[ParseError], None],
    ) -> None:
        self._names = names
        self._expressions = expressions
        self._evaluator = evaluator
        self._rules = rules
        self._warn = warn

    def parse_arguments(self, tokens: list[Token]) -> list[Argument]:
        """Return the operands of the statement `tokens`. This is a hot path, so common cases are inline."""
        registers = self._names.registers
        arguments: list[Argument] = []
        index = 1
        count = len(tokens)
        while index < count:
            token = tokens[index]
            kind = token.kind
            index += 1
            if kind == COMMA:
                continue
            text = token.text
            if shape := registers.get(text):
                arguments.append(new_named_tuple(Argument, (shape, 0, token, token, None)))
                continue
            if kind == OPEN and index + 1 < count and tokens[index + 1].kind == CLOSE:
                name = tokens[index]
                if shape := self._names.bases.get(name.text):
                    arguments.append(new_named_tuple(Argument, (shape, 0, name, name, None)))
                    index += 2
                    continue
            elif kind == NUMBER and (index == count or tokens[index].kind in (COMMA, OPEN)):
                value = parse_integer(text, self._rules.has_octal_numbers)
                if value is not None and value < _WORD_RANGE.stop:
                    arguments.append(new_named_tuple(Argument, (INTEGER_SHAPE, value, token, token, None)))
                    continue
            elif text == "-" and (value := self._parse_negated_integer(tokens, index)):
                arguments.append(
                    new_named_tuple(Argument, (INTEGER_SHAPE, value, token, tokens[index], None))
                )
                index += 1
                continue
            elif kind == NAME and index == count and text[0] != ".":
                entry = self._expressions.symbols.get_entry(token)
                if entry.expression is None:
                    shape = self._names.numbers.get(text, _LABEL_SHAPE)
                    arguments.append(
                        new_named_tuple(
                            Argument, (shape, new_named_tuple(Reference, (token, entry)), token, token, None)
                        )
                    )
                    continue
            argument, index = self._parse_expression(tokens, index - 1, arguments)
            arguments.append(argument)
        return arguments

    def _parse_negated_integer(self, tokens: list[Token], index: int) -> int | None:
        """Return minus the integer at `index` of `tokens`, if that fits in a word and ends the operand."""
        if index == len(tokens) or tokens[index].kind != NUMBER:
            return None
        if index + 1 < len(tokens) and tokens[index + 1].kind not in (COMMA, OPEN):
            return None
        magnitude = parse_integer(tokens[index].text, self._rules.has_octal_numbers)
        return -magnitude if magnitude is not None and -magnitude in _WORD_RANGE else None

    def _parse_expression(
        self, tokens: list[Token], start: int, earlier: list[Argument]
    ) -> tuple[Argument, int]:
        """Return the operand at the index `start` of `tokens` after `earlier`, and the index after it."""
        first = tokens[start]
        if first.kind == OPEN and start + 1 < len(tokens):
            self._check_base(tokens, start, earlier)
        if real := parse_signed_real(tokens, start):
            return Argument(_REAL_SHAPE, 0, first, tokens[real[1] - 1], real[0]), real[1]
        expression, end = self._expressions.parse(tokens, start)
        last = tokens[end - 1]
        if isinstance(expression, Reference) and expression.entry.expression is None:
            shape = self._names.numbers.get(first.text, _LABEL_SHAPE)
            return Argument(shape, expression, first, last, None), end
        expression = fold_expression(expression, self._evaluator)
        if isinstance(expression, int):
            value = self._convert_to_signed(expression, first, last)
            return Argument(INTEGER_SHAPE, value, first, last, float(expression)), end
        if isinstance(expression, RelocationCall):
            self._evaluator.relocation_calls[expression.address] = expression
            shape = _RELOCATION_SHAPE
        elif isinstance(expression, Reference):
            shape = _LABEL_SHAPE
        else:
            shape = _DEFERRED_SHAPE if find_section(expression) is None else _ADDRESS_SHAPE
        return Argument(shape, expression, first, last, None), end

    def _convert_to_signed(self, value: int, first: Token, last: Token) -> int:
        """Return `value`, written from `first` to `last`, with the upper half of 32 bits as negative."""
        if value >= 2**64 - 2**31 and self._rules.has_expressions:
            # The GNU assembler accepts a negative number that is sign-extended to 64 bits.
            return value - 2**64
        is_too_large = value >= 2**32
        if is_too_large and not (
            self._rules.truncates_decimal_numbers and first is last and first.text.isdecimal()
        ):
            return value
        if value < _WORD_RANGE.start:
            return value
        signed_value = (value + 2**31) % 2**32 - 2**31
        if is_too_large:
            self._warn(ParseError(f"{value} does not fit in 32 bits, and becomes {signed_value}", first))
        return signed_value

    def _check_base(self, tokens: list[Token], start: int, earlier: list[Argument]) -> None:
        """Raise `ParseError` if the parenthesis at the index `start` of `tokens` opens a faulty base."""
        opening, name, *rest = tokens[start : start + 3]
        hint: str | None
        if name.text in self._names.registers:
            if rest and rest[0].kind == OPERATOR:
                hint = f"write the offset before the parentheses, as in `4({name.text})`"
                raise ParseError("only a register can stand in the parentheses of an address", rest[0], hint)
            hint = None if rest else create_fix("add `)`", name.text, f"{name.text})", name.span)
            raise ParseError(f"expected `)` after {quote(name.text)}", opening, hint)
        follows_offset = (
            earlier
            and earlier[-1].shape.category is not Category.REGISTER
            and tokens[start - 1].kind != COMMA
        )
        if follows_offset and name.kind == NAME and rest and rest[0].kind == CLOSE:
            hint = suggest_register(
                name.text, (name for table in self._names.base_tables for name in table.numbers)
            )
            raise ParseError(
                f"expected a register in the parentheses, but found {quote(name.text)}", name, hint
            )


def parse_signed_real(tokens: list[Token], start: int) -> tuple[float, int] | None:
    """Return the floating-point literal at the index `start` of `tokens`, and the next index."""
    index = start + 1 if tokens[start].text in ("+", "-") else start
    if index == len(tokens):
        return None
    kind, text, _, _ = tokens[index]
    is_number = kind == NUMBER or (text[0] == "." and text[1:2].isdecimal())
    # `1f` is a numeric label.
    if not is_number or text.removesuffix("f").isdecimal():
        return None
    value = parse_real(text)
    return None if value is None else (-value if tokens[start].text == "-" else value, index + 1)


def suggest_register(name: str, registers: Iterable[str]) -> str | None:
    """Return the quick fix that replaces `name` with the one of `registers` that it resembles, if any."""
    candidates = list(registers)
    bare_name = name.lower().lstrip("$%")
    # The letter O and the digit 0 look alike, as do the letter l and the digit 1.
    for spelling in (bare_name, bare_name.replace("o", "0").replace("l", "1"), bare_name.replace("0", "o")):
        for candidate in (spelling, f"${spelling}"):
            if candidate in candidates:
                return create_fix(f"did you mean `{candidate}`?", name, candidate)
    return suggest_spelling(name, candidates)
