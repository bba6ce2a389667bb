"""Encodes a statement whose form has been chosen, and whose symbols are defined."""

__lazy_modules__ = ["tickwork.assembler.templates"]

from collections.abc import Sequence

from tickwork.assembler.description import WORD_BYTES
from tickwork.assembler.evaluation import Evaluator, find_section
from tickwork.assembler.forms import ADDRESS_KINDS, Form, FormTable
from tickwork.assembler.layout import TEXT_SECTIONS
from tickwork.assembler.literals import encode_real
from tickwork.assembler.notation import format_address
from tickwork.assembler.operands import INTEGER_SHAPE, Argument, Category
from tickwork.assembler.templates import Template
from tickwork.isa.declarations import ADDRESS_MASK, Addressing, Declaration, Kind, Operand
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote

# Enum attribute access is slow, and these are used for every operand.
_NUMBER_KIND = Kind.NUMBER
_LABEL_KIND = Kind.LABEL
_REAL_SIZES = {Kind.SINGLE: 4, Kind.DOUBLE: 8}


class OperandMismatchError(Exception):
    """An argument that a form accepted tentatively has turned out to be of another kind."""


class Encoder:
    """Encodes the forms of `table`, and computes their operands with `evaluator`."""

    def __init__(self, table: FormTable, evaluator: Evaluator) -> None:
        self._table = table
        self._evaluator = evaluator
        self._templates: dict[Form, Template] = {}

    def encode_statement(self, form: Form, arguments: Sequence[Argument], address: int) -> bytes:
        """Return the machine code of `form` with `arguments` at `address`, or raise `ParseError`."""
        values = []
        for operand, argument in zip(form.operands, arguments, strict=True):
            shape = argument.shape
            names = operand.names
            if names and names in shape.tables:
                values.append(names.numbers[argument.first.text])
            elif shape is INTEGER_SHAPE and operand.kind is _NUMBER_KIND and type(argument.value) is int:
                values.append(argument.value)
            else:
                values.append(self._compute_value(form, operand, argument, address))
        if type(form.definition) is Declaration:
            if convert_fields := self._table.description.field_converters.get(form.mnemonic):
                try:
                    values = convert_fields(values)
                except ValueError as error:
                    raise ParseError(str(error), arguments[-1].token) from None
            return _encode_word(form.definition.bits, form.operands, values, address, form, arguments)
        template = self._get_template(form)
        template.location.value = address
        for parameter, parameter_value in zip(template.parameters, values, strict=True):
            parameter.value = parameter_value
        code = b""
        for bits, operands, expressions in template.instructions:
            values = list(map(self._evaluator.evaluate, expressions))
            code += _encode_word(bits, operands, values, address + len(code), form, arguments)
        return code

    def _get_template(self, form: Form) -> Template:
        if form not in self._templates:
            assert not isinstance(form.definition, Declaration)
            self._templates[form] = Template(form.definition, self._table)
        return self._templates[form]

    def _compute_value(self, form: Form, operand: Operand, argument: Argument, address: int) -> int:
        """Return the value of `argument` as `operand` of `form`, in a statement at `address`."""
        if operand.kind in _REAL_SIZES:
            real = self._evaluator.evaluate(argument.value) if argument.real is None else argument.real
            return encode_real(real, _REAL_SIZES[operand.kind], argument.token)
        value = self._evaluator.evaluate(argument.value)
        if argument.shape.category is Category.RELOCATION:
            return value
        section = find_section(argument.value)
        if operand.kind is Kind.NUMBER:
            if section is not None:
                raise OperandMismatchError
            value = value - 2**32 if 2**31 <= value < 2**32 else value
            if value not in operand.value_range:
                raise create_range_error(form.mnemonic, argument, value, operand.value_range)
        elif section not in TEXT_SECTIONS and self._is_branch_target(form, operand):
            return self._compute_numeric_target(argument, value, section, address)
        elif section is None and not -(2**31) <= value <= ADDRESS_MASK:
            raise ParseError(f"the address {value:#x} does not fit in 32 bits", argument.token)
        return value

    def _is_branch_target(self, form: Form, operand: Operand) -> bool:
        return form.is_basic or form.operands.index(operand) in self._get_template(form).target_indices

    def _compute_numeric_target(
        self, argument: Argument, value: int, section: str | None, address: int
    ) -> int:
        """Return the target of the branch at `address` whose `argument` is not a label of an instruction."""
        meaning = self._table.description.syntax.numeric_targets
        if section is None and meaning is None:
            raise OperandMismatchError
        return address + value if section is None and meaning == "offset" else value


def _encode_word(
    bits: int,
    operands: Sequence[Operand],
    values: list[int],
    address: int,
    form: Form,
    arguments: Sequence[Argument],
) -> bytes:
    """Return `bits` with the `values` of `operands`, as an instruction at `address`.

    An error names the statement, which is `form` with `arguments`.
    """
    for operand, value in zip(operands, values, strict=True):
        if operand.kind is _LABEL_KIND:
            value = _compute_target_field(operand, value, address, form, arguments)
        bits |= operand.insert_field(value)
    return bits.to_bytes(WORD_BYTES, "little")


def _compute_target_field(
    operand: Operand, target: int, address: int, form: Form, arguments: Sequence[Argument]
) -> int:
    """Return the field `operand` for `target`, in the instruction at `address` that is part of `form`."""
    distance = (target & ADDRESS_MASK) - operand.get_base_address(address)
    field, remainder = divmod(distance, operand.scale)
    if remainder == 0 and field in operand.value_range:
        return field
    pairs = zip(form.operands, arguments, strict=True)
    argument = next(argument for candidate, argument in pairs if candidate.kind in ADDRESS_KINDS)
    token = argument.token
    section = find_section(argument.value)
    if section is not None and section not in TEXT_SECTIONS:
        hint = "a branch or a jump needs the label of an instruction; is `.text` missing above it?"
        raise ParseError(f"{quote(token.text)} is in the `{section}` section", token, hint)
    if remainder:
        message = f"the target {format_address(target & ADDRESS_MASK)} is not a multiple of {operand.scale}"
        raise ParseError(message, token, "write a label as the target")
    reach = f"{operand.value_range.stop * operand.scale:,} bytes"
    if operand.addressing is Addressing.RELATIVE:
        message = (
            f"{quote(token.text)} is {abs(distance):,} bytes away, but `{form.mnemonic}` reaches {reach}"
        )
    else:
        message = f"{quote(token.text)} is outside the block of {reach} that `{form.mnemonic}` reaches"
    raise ParseError(message, token, "load the address with `la`, and jump to it with `jr` or `jalr`")


def create_range_error(mnemonic: str, argument: Argument, value: int, allowed: range) -> ParseError:
    """Return the error for `argument` of `mnemonic`, whose `value` is not in the range `allowed`."""
    token = argument.token
    subject = quote(token.text) if token.text == str(value) else f"{quote(token.text)}, which is {value},"
    if len(allowed) >= 2**32:
        return ParseError(f"{subject} does not fit in 32 bits", token)
    message = f"{subject} is out of range: `{mnemonic}` takes {allowed.start} to {allowed.stop - 1} here"
    return ParseError(
        message, token, "load a larger number into a register with `li` first" if len(allowed) > 32 else None
    )
