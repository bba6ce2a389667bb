"""Converts the keys of a function call between TOML and their values: `args`, `returns` and `convention`."""

from collections.abc import Sequence

from tickwork import limits
from tickwork.errors import UsageError, parse_choice
from tickwork.grading.specs.values import (
    RANGE_PATTERN,
    ValueReader,
    create_bounded_integer_parser,
    is_text_generator,
    parse_number,
    parse_text,
    parse_texts,
    prefix_errors,
    require_type,
)
from tickwork.isa.functions import Argument, Buffer, CallingConvention, Double, get_value_type
from tickwork.support.integers import format_decimal
from tickwork.syntax.diagnostics import quote

_MAX_OFFSET = 1024
_MAX_TOML_INTEGER_BITS = 63


def read_argument(reader: ValueReader, value: object) -> Argument:
    """Return the argument or result that the TOML `value` describes. `reader` draws from its ranges."""
    match value:
        case float():
            return value
        case str() if (match := RANGE_PATTERN.fullmatch(value)) is not None:
            numbers = reader.read_numbers(value)
            return numbers if match[1] else numbers[0]
        case str():
            return value
        case list() if any(isinstance(item, float) for item in value):
            return list(map(_parse_float, value))
        case list():
            return reader.read_numbers(value)
        case dict():
            return _read_table(reader, value)
    return parse_number(value)


def _read_table(reader: ValueReader, table: dict[str, object]) -> Argument:
    """Return the value of `table`, which is a generator or names a type."""
    if is_text_generator(table):
        return reader.generate_text(table)
    if "of" in table:
        numbers = reader.read_numbers(table)
        return numbers[0] if "encode" in table else numbers
    match sorted(table):
        case ["text"]:
            return parse_text(table["text"])
        case ["number"]:
            return parse_number(table["number"])
        case ["double"] if isinstance(items := table["double"], list):
            doubles: list[float] = [Double(_parse_float(item)) for item in items]
            return doubles
        case ["double"]:
            return Double(_parse_float(table["double"]))
        case ["buffer"] | ["buffer", "text"]:
            size = create_bounded_integer_parser(1, limits.MAX_SPEC_NUMBERS)(table["buffer"])
            return Buffer(size, parse_text(table.get("text", "")))
    raise UsageError(
        "a table here needs `text`, `number`, `double`, `buffer`, `length_of`, `of` or `characters`"
    )


def _parse_float(value: object) -> float:
    return value if isinstance(value, float) else float(require_type(value, int))


def read_arguments(reader: ValueReader, value: object) -> tuple[Argument, ...]:
    """Return the arguments in the TOML list `value`. `{ length_of = 1 }` is the length of the first."""
    items = dict(enumerate(require_type(value, list), 1))
    references = {
        position: item["length_of"]
        for position, item in items.items()
        if isinstance(item, dict) and "length_of" in item
    }
    arguments = {}
    for position, item in items.items():
        if position not in references:
            with prefix_errors(f"argument {position}"):
                arguments[position] = read_argument(reader, item)
    for position, reference in references.items():
        target = arguments.get(parse_number(reference))
        if not isinstance(target, str | list):
            raise UsageError("`length_of` needs the position of a string or a list, counted from 1")
        arguments[position] = len(target)
    return tuple(arguments[position] for position in items)


def parse_arguments_after(value: object) -> dict[int, Argument]:
    """Return the contents in the table `value`, whose keys count from 1, by the index of their argument."""
    table = require_type(value, dict)
    if not table:
        raise UsageError("it expects nothing, as it is empty")
    parse_position = create_bounded_integer_parser(1)
    return {parse_position(key) - 1: read_argument(ValueReader(), item) for key, item in table.items()}


def check_argument_after(arguments: Sequence[Argument], index: int, content: Argument) -> None:
    """Raise `UsageError` unless the one of `arguments` at `index` can have `content` after a call."""
    argument = arguments[index] if index < len(arguments) else None
    if isinstance(argument, list):
        is_valid = isinstance(content, list) and len(content) == len(argument)
    else:
        is_valid = isinstance(argument, str | Buffer) and isinstance(content, str)
    if not is_valid:
        raise UsageError(
            f"`args_after`: argument {index + 1} is no string or list for this {get_value_type(content)}"
        )


def parse_convention(value: object) -> dict[str, str | int | Sequence[str]]:
    """Return the fields of a `CallingConvention` in the table `value`."""
    fields: dict[str, str | int | Sequence[str]] = {}
    for key, item in require_type(value, dict).items():
        name = parse_choice("key", key, CallingConvention._fields)
        with prefix_errors(quote(name)):
            if name.endswith("_offset"):
                fields[name] = create_bounded_integer_parser(0, _MAX_OFFSET)(item)
            else:
                fields[name] = (
                    parse_texts(item) if name in ("args", "float_args", "saved") else parse_text(item)
                )
    return fields


def convert_to_toml(value: object) -> object:
    """Return the TOML value from which `read_argument` gives `value`."""
    match value:
        case Buffer(size, text):
            return {"buffer": size, "text": text}
        case Double() | [Double(), *_]:
            return {"double": value}
        case str() if RANGE_PATTERN.fullmatch(value):
            return {"text": value}
        case int() if value.bit_length() > _MAX_TOML_INTEGER_BITS:
            return {"number": format_decimal(int(value))}
    return value
