"""Validates and converts the values of a spec, and draws numbers from the ranges of generated cases."""

__lazy_modules__ = ["tickwork.api.coding", "tickwork.api.numbers"]

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import shake_128
from typing import Any

from tickwork import limits
from tickwork.api import numbers
from tickwork.api.coding import encode
from tickwork.errors import UsageError, parse_choice
from tickwork.grading.literals import IntegerLiteral, attach_base, detect_base, get_base
from tickwork.ir.operations import WORD_MASK, convert_user_word
from tickwork.support.integers import format_decimal
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.numbers import parse_integer

_RANGE_BOUND = r"-?(?:0x[0-9a-fA-F]+|[0-9]+(?:\^[0-9]+)?)"
# Matches `1..9` or `5 of 1..9`. The groups are the optional count, the lower bound and the upper bound.
RANGE_PATTERN = re.compile(rf"(?<![\w^])(?:([0-9]{{1,9}}) of )?({_RANGE_BOUND}) ?\.\. ?({_RANGE_BOUND})")
_CHARACTER_RANGE = re.compile(r"(.)-(.)|(.)", re.DOTALL)
_LIST_KEYS = "of", "length", "sorted", "counted", "encode"
_FRACTION = re.compile(r"[0-9]*\.[0-9]+")
_TYPE_DESCRIPTIONS = {str: "text in quotes", list: "a list", dict: "a table", int: "a whole number"}
_MAX_EXACT_FLOAT = 2**53
_MAX_POINTS = 10**9


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Put `location` in front of the message of a `UsageError`."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{location}: {error}") from None


def merge_tables(defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `defaults` updated with `overrides`. Tables under the same key are merged, one level deep."""
    merged = dict(defaults)
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(defaults.get(key), dict):
            merged[key] = defaults[key] | value
        else:
            merged[key] = value
    return merged


def require_type[T](value: object, expected_type: type[T]) -> T:
    """Return `value`, or raise `UsageError` unless it has `expected_type`. A boolean is not an integer."""
    if not isinstance(value, expected_type) or isinstance(value, bool):
        actual_type = int if isinstance(value, IntegerLiteral) else type(value)
        actual = _TYPE_DESCRIPTIONS.get(actual_type) or quote(str(value).lower())
        raise UsageError(f"expected {_TYPE_DESCRIPTIONS[expected_type]}, but found {actual}")
    return value


def parse_text(value: object) -> str:
    return require_type(value, str)


def parse_boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError("expected `true` or `false`, without quotes")
    return value


def parse_texts(value: object) -> list[str]:
    """Return `value`, which is a list of strings or a single string, as a list."""
    return [value] if isinstance(value, str) else [parse_text(item) for item in require_type(value, list)]


def parse_number(value: object) -> int:
    """Return the integer `value`, which may also be a whole float, or a string with an expression."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= _MAX_EXACT_FLOAT:
        return int(value)
    if not isinstance(value, str):
        return require_type(value, int)
    if RANGE_PATTERN.fullmatch(value):
        raise UsageError("a range belongs in the `input`, `set` or `memory` of a case that has `generate`")
    if value.startswith("@"):
        raise UsageError("a spec cannot take a number from a file")
    if (literal := parse_integer(value)) is not None:
        return attach_base(literal, detect_base(value))
    return numbers.parse_number(value)


def create_bounded_integer_parser(minimum: int, maximum: int | None = None) -> Callable[[object], int]:
    """Return a parser of integers from `minimum` to `maximum`, inclusive."""

    def parse_value(value: object) -> int:
        number = int(parse_number(value))
        if number < minimum or (maximum is not None and number > maximum):
            upper_bound = "" if maximum is None else f", and at most {maximum:,}"
            raise UsageError(f"it must be {minimum} or more{upper_bound}")
        return number

    return parse_value


def parse_points(value: object) -> float:
    """Return the points of a case that `value` gives, which may be a fraction."""
    is_fraction = isinstance(value, float) or (isinstance(value, str) and _FRACTION.fullmatch(value))
    number = float(str(value)) if is_fraction else int(parse_number(value))
    if not 0 <= number <= _MAX_POINTS:
        raise UsageError("it must be a number from 0 to a billion")
    return number


def parse_tolerance(value: object) -> float:
    """Return the tolerance for floats that `value` gives."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1:
        raise UsageError("it must be a number from 0 to below 1, such as 0.001")
    return float(value)


def parse_guest_value(value: object) -> int | str:
    """Return the integer or string that `value` expects of a program.

    A TOML string stands for a string here, so an integer beyond 64 bits is written `{ number = "10^30" }`.
    """
    if isinstance(value, dict) and list(value) == ["number"]:
        return parse_number(value["number"])
    return value if isinstance(value, str) else parse_number(value)


def is_text_generator(value: object) -> bool:
    return isinstance(value, dict) and "characters" in value


class ValueReader:
    """Converts the inputs and expectations of a case, and replaces each range by pseudorandom numbers.

    The numbers come from SHAKE128 of a key and a counter. Unlike those of `random`, they are the same in
    every version of Python.
    """

    def __init__(self, key: str | None = None, word_stride: int = 1) -> None:
        """`key` seeds the numbers. With None, a range is an error, or literal text in an input.

        `word_stride` is the difference between the addresses of consecutive words.
        """
        self._key = key
        self._word_stride = word_stride
        self.draw_count = 0

    def read_numbers(self, value: object) -> list[int]:
        """Return the integers of `value`, which is a number, a range, or a list of any of these."""
        if isinstance(value, dict) and "of" in value:
            return self._generate_list(value)
        if isinstance(value, list):
            return [number for item in value for number in self.read_numbers(item)]
        match = RANGE_PATTERN.fullmatch(value) if self._key and isinstance(value, str) else None
        if match is None:
            return [parse_number(value)]
        count = int(match[1] or 1)
        low = parse_number(match[2])
        high = parse_number(match[3])
        if low > high:
            raise UsageError(f"the range {quote(match[0])} is empty; put the lower end first")
        if self.draw_count + count > limits.MAX_SPEC_NUMBERS:
            raise UsageError(f"a spec may draw at most {limits.MAX_SPEC_NUMBERS:,} numbers")
        return [attach_base(low + self._draw_below(high - low + 1), get_base(high)) for _ in range(count)]

    def _generate_list(self, table: dict[str, object]) -> list[int]:
        """Return the numbers of the generator `table`, such as `{ length = "1..5", of = "0..9" }`."""
        for key in table:
            parse_choice("key", key, _LIST_KEYS)
        repeat_count = self._read_length(table.get("length", 1))
        items = [number for _ in range(repeat_count) for number in self.read_numbers(table["of"])]
        if parse_boolean(table.get("sorted", False)):
            items.sort()
        if parse_boolean(table.get("counted", False)):
            items.insert(0, len(items))
        if "encode" in table:
            kind = parse_choice("code", parse_text(table["encode"]), ("list", "pair", "pair0"))
            return [int(encode(list(map(int, items)), kind))]
        return items

    def generate_text(self, table: dict[str, object]) -> str:
        """Return the string of the generator `table`, such as `{ length = "1..5", characters = "a-z" }`."""
        for key in table:
            parse_choice("key", key, ("length", "characters"))
        alphabet = [
            chr(code)
            for first, last, single in _CHARACTER_RANGE.findall(parse_text(table["characters"]))
            for code in range(ord(first or single), ord(last or single) + 1)
        ]
        if not (alphabet and self._key):
            raise UsageError('a generated string needs `generate`, and `characters` such as "a-z0-9"')
        length = self._read_length(table.get("length", 1))
        return "".join(alphabet[self._draw_below(len(alphabet))] for _ in range(length))

    def _read_length(self, value: object) -> int:
        match self.read_numbers(value):
            case [length] if 0 <= length <= limits.MAX_SPEC_NUMBERS - self.draw_count:
                return length
        raise UsageError(f"`length` must be one number or range, from 0 to {limits.MAX_SPEC_NUMBERS:,}")

    def _draw_below(self, bound: int) -> int:
        """Return the next pseudorandom number, from 0 to `bound - 1`."""
        self.draw_count += 1
        stream = shake_128(f"{self._key} {self.draw_count}".encode())
        # The extra bytes make the modulo bias negligible.
        return int.from_bytes(stream.digest(bound.bit_length() // 8 + 8)) % bound

    def read_input(self, value: object) -> str:
        """Return the input text for `value`, which is a string that may contain ranges, or numbers."""
        if is_text_generator(value):
            return self.generate_text(require_type(value, dict)) + "\n"
        if isinstance(value, list) and any(map(is_text_generator, value)):
            return "".join(self.read_input(item).removesuffix("\n") + "\n" for item in value)
        if not isinstance(value, str):
            return " ".join(format_decimal(int(number)) for number in self.read_numbers(value))
        return RANGE_PATTERN.sub(lambda match: self.read_input([match[0]]), value) if self._key else value

    def read_registers(self, value: object) -> dict[str, int]:
        """Return the integers of the table `value`, by register name."""
        registers = {}
        for name, item in require_type(value, dict).items():
            with prefix_errors(quote(name)):
                integers = self.read_numbers(item)
                if len(integers) != 1:
                    raise UsageError("a register holds one number")
                registers[name] = integers[0]
        return registers

    def read_words(self, value: object) -> dict[int, int]:
        """Return the words of the table `value`, by address. A list fills consecutive addresses."""
        words: dict[int, int] = {}
        table: dict[str, Any] = require_type(value, dict)
        for first_address, item in table.items():
            with prefix_errors(quote(first_address)):
                for index, word in enumerate(self._read_word_list(item)):
                    word_address = parse_address(first_address, index * self._word_stride)
                    if words.setdefault(word_address, word) != word:
                        raise UsageError(f"the address {word_address:#x} is given twice")
        return words

    def read_labeled_words(self, value: object) -> dict[str, list[int]]:
        """Return the words of the table `value`, by data label."""
        words = {}
        for reference, item in require_type(value, dict).items():
            with prefix_errors(quote(reference)):
                words[reference] = self._read_word_list(item)
        return words

    def _read_word_list(self, value: object) -> list[int]:
        numbers = self.read_numbers(value)
        return [attach_base(convert_user_word(number, "a word"), get_base(number)) for number in numbers]


def parse_address(text: str, offset: int = 0) -> int:
    """Return the unsigned address that is `offset` above `text`, with the base of `text`."""
    first = convert_user_word(parse_number(text), "an address")
    return IntegerLiteral((first + offset) & WORD_MASK, detect_base(text))
