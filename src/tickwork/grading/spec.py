"""The data model of an exercise: its rules and its cases.

A `Spec` is self-contained. Generated values have been drawn, memory files have been loaded, and the reference
solution has supplied its answers. The package `specs` builds one from TOML.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from math import fsum
from typing import Any, NamedTuple

from tickwork import limits
from tickwork.api.result import map_large_integers
from tickwork.errors import UsageError
from tickwork.isa.capabilities import MachineCapabilities, MemoryModel
from tickwork.isa.dialects import AssemblerOptions
from tickwork.isa.functions import Argument, ValueType
from tickwork.support.integers import format_decimal
from tickwork.syntax.diagnostics import quote, suggest_spelling

# The latest version of the spec format.
SPEC_VERSION = 1
EXPECTATION_KEYS = (
    "output",
    "registers",
    "words",
    "labeled_words",
    "stack",
    "result",
    "reason",
    "exit_code",
    "returns",
    "args_after",
    "expected_files",
    "pixels",
)
# In TOML, the entries of each of these keys stand in another table, among those that have an address.
LABELED_KEYS = {"labeled_memory": "memory", "labeled_words": "words"}
COMPARISON_MODES = "lines", "exact", "numbers", "after-input"
# The time that a program reads from its clock in every case.
FIXED_CLOCK_TIME = datetime(2000, 1, 1, 12)
# How a spec writes a missing value, such as NIP's null value, which is called bottom. TOML has no null.
BOTTOM = "<bottom>"

# The terms of the default output limit, in characters.
_OUTPUT_LIMIT_WITHOUT_EXPECTATION = 100_000
_BASE_OUTPUT_LIMIT = 10_000
_OUTPUT_LIMIT_PER_CHARACTER = 20
_POINTS_DECIMALS = 6


class Band(NamedTuple):
    """Further `points` for a correct run that stays within `limits`, which are by the name of a measure."""

    points: float
    # A float is a multiple of the reference's value, until the reader replaces it.
    limits: Mapping[str, int | float]


class Case(NamedTuple):
    """One test case. Unless its comment says otherwise, each field is the TOML key of that name."""

    name: str
    # The expected values, by those of `EXPECTATION_KEYS` that the case has.
    expected: Mapping[str, Any]
    # Unlike the TOML key, it includes the points of the best band of `efficiency`.
    points: float = 1
    input: str = ""
    # The initial values of registers, by name.
    set: Mapping[str, int] = {}
    # The initial words of memory, by unsigned address.
    memory: Mapping[int, int] = {}
    seed: int = 0
    max_steps: int = 1_000_000
    # In MiB.
    max_memory: int = 16
    # In characters. With None, `output_limit` computes a default.
    max_output: int | None = None
    compare: str = COMPARISON_MODES[0]
    # With None, `is_sanitized` decides by the machine.
    sanitize: bool | None = None
    # The registers in `set` that this case does not set itself. They hold 0 because another case sets them.
    zeroed_inputs: tuple[str, ...] = ()
    # The entries of `memory` whose key is a data label, such as `array` or `array+8`.
    labeled_memory: Mapping[str, Sequence[int]] = {}
    # The difference between the addresses of consecutive words in `memory` and `words`.
    word_stride: int = 1
    arguments: Sequence[str] = ()
    check_calls: bool = False
    # The relative and absolute difference up to which two floats are equal.
    tolerance: float = 1e-5
    # The keys that switch on a cache, a predictor or the pipeline, each with its text `key=value,...`.
    models: Mapping[str, str] = {}

    call: str = ""
    args: Sequence[Argument] = ()
    return_type: ValueType = ValueType.INT
    convention: Mapping[str, str | int | Sequence[str]] = {}
    halts: bool = True
    erroneous_halt: bool = False
    hidden: bool = False
    hint: str = ""
    partial: bool = False
    efficiency: Sequence[Band] = ()
    files: Mapping[str, bytes] = {}
    # The fields of a `Bitmap`.
    bitmap: Mapping[str, int] = {}

    @property
    def correctness_points(self) -> float:
        """The points for a correct run, without those for efficiency."""
        return sum_points([self.points, -max((band.points for band in self.efficiency), default=0)])

    @property
    def uses_files(self) -> bool:
        """Whether a run gets a directory for its files."""
        return bool(self.files) or "expected_files" in self.expected

    def is_sanitized(self, capabilities: MachineCapabilities) -> bool:
        """Return whether the case checks for uninitialized values, on a machine with `capabilities`."""
        if self.sanitize is None:
            return capabilities.memory_model is not MemoryModel.BYTE_ADDRESSED
        return self.sanitize

    def group_words(self, words: Mapping[int, int]) -> dict[int, list[int]]:
        """Split `words`, which are by address, into runs of consecutive words, by their first address."""
        runs: dict[int, list[int]] = {}
        first_address = 0
        for address in sorted(words):
            if address - self.word_stride not in words:
                first_address = address
            runs.setdefault(first_address, []).append(words[address])
        return runs

    @property
    def output_limit(self) -> int:
        """The number of characters that a run may print.

        The default allows a prompt or a label for each number, but soon stops a loop that prints forever.
        """
        if self.max_output is not None:
            return self.max_output
        if "output" in self.expected:
            limit = _BASE_OUTPUT_LIMIT + _OUTPUT_LIMIT_PER_CHARACTER * len(self.expected["output"])
        else:
            limit = _OUTPUT_LIMIT_WITHOUT_EXPECTATION
        limit += _OUTPUT_LIMIT_PER_CHARACTER * len(self.input)
        return min(limit, limits.MAX_CAPTURED_CHARACTERS)

    def remove_zeroed_inputs(self, names: Collection[str]) -> Case:
        """Return this case without the zeroed inputs `names`, both in `set` and in `zeroed_inputs`."""
        registers = {name: value for name, value in self.set.items() if name not in names}
        zeroed_inputs = tuple(name for name in self.zeroed_inputs if name not in names)
        return self._replace(set=registers, zeroed_inputs=zeroed_inputs)

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a JSON object, in which addresses and large integers are strings."""
        expected = dict(self.expected)
        if "words" in expected:
            expected["words"] = _stringify_addresses(expected["words"])
        fields = self._asdict() | {"memory": _stringify_addresses(self.memory), "expected": expected}
        json_object: dict[str, Any] = map_large_integers(format_decimal, fields)
        return json_object


class Spec(NamedTuple):
    """An exercise: its cases, and the rules that a submission must follow."""

    # The path of the TOML file.
    name: str
    title: str
    cases: list[Case]
    # With None, the machine is inferred from the submissions.
    machine: str | None
    # The dialect, rules and quirks with which submissions are assembled.
    assembler_options: AssemblerOptions
    # The instructions that a submission must not use.
    forbid: tuple[str, ...]
    max_instructions: int | None
    # A glob pattern for the name of the file to grade.
    file: str | None
    # The paths of the reference solution and of the memory files.
    dependency_paths: tuple[str, ...]
    # The instructions that a submission must execute, and perhaps `recursion`.
    require: tuple[str, ...] = ()
    # The contents of the driver, and then of the files that it includes, by their paths relative to the spec.
    driver: Mapping[str, bytes] = {}

    @property
    def accepts_functions(self) -> bool:
        """Whether a submission needs no main program."""
        return bool(self.driver) or any(case.call for case in self.cases)

    @property
    def possible(self) -> float:
        """The points that all cases together are worth."""
        return sum_points(case.points for case in self.cases)

    def select_cases(self, names: Collection[str]) -> Spec:
        """Return this spec with only the cases `names`. `random` selects `random #1`, `random #2`, etc."""
        valid_names = [name for case in self.cases for name in _list_case_names(case)]
        for name in names:
            if name not in valid_names:
                hint = suggest_spelling(name, valid_names) or f"the first is {quote(valid_names[0])}"
                raise UsageError(f"{self.name} has no case {quote(name)}; {hint}")
        cases = [case for case in self.cases if any(name in names for name in _list_case_names(case))]
        return self._replace(cases=cases)


def sum_points(points: Iterable[float]) -> float:
    """Return the sum of `points` without floating-point noise, as an `int` if it is whole."""
    rounded_sum = round(fsum(points), _POINTS_DECIMALS)
    return int(rounded_sum) if rounded_sum.is_integer() else rounded_sum


def _list_case_names(case: Case) -> list[str]:
    """Return the name of `case` and, if it is generated, its name without the number."""
    base_name = re.sub(r" #\d+$", "", case.name)
    return [case.name] if base_name == case.name else [case.name, base_name]


def _stringify_addresses(words: Mapping[int, int]) -> dict[str, int]:
    return {str(address): word for address, word in words.items()}
