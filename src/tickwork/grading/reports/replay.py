"""Builds the shell commands that reproduce a failed case.

Where possible, an argument is quoted so that sh, cmd and PowerShell all read it the same way. Otherwise it is
quoted for the usual shell of this operating system.
"""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from tickwork import machines
from tickwork.grading.literals import format_address, format_integer, get_base
from tickwork.grading.results import CaseOutcome, Verdict
from tickwork.grading.spec import FIXED_CLOCK_TIME, Case, Spec
from tickwork.grading.submissions.names import get_machine_by_extension
from tickwork.isa.capabilities import InputKind, MachineCapabilities
from tickwork.support.integers import format_decimal

_REPLAYABLE_VERDICTS = Verdict.WRONG, Verdict.PARTIAL, Verdict.INEFFICIENT, Verdict.FAULT, Verdict.LIMIT
# cmd limits a whole command line to 8,191 characters.
_MAX_OPTIONS_CHARACTERS = 6_000
_SAFE_WITHOUT_QUOTES = re.compile(r"[\w+=:./-]+", re.ASCII)
# At least one shell interprets each of these characters between double quotes.
_SHELL_METACHARACTER = re.compile('[$`"!%\\\\\u201c-\u201e]')
# Control characters, line and paragraph separators, bidirectional controls, and surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class ReplayFormatter:
    """Formats the replay commands for the cases of one spec."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._assembler_options = "".join(f" {option}" for option in _list_assembler_options(spec))
        # The key is the case name, the machine and the unknown inputs. Many students share one entry.
        self._case_options_cache: dict[tuple[str, str | None, tuple[str, ...]], str] = {}

    def format_command(
        self, path: str, case: Case, outcome: CaseOutcome, linked_paths: Sequence[str] = ()
    ) -> str | None:
        """Return the command that shows why the program at `path` has `outcome` in `case`, if one can.

        `linked_paths` are the other files of the program.
        """
        if outcome.status is Verdict.INVALID and (linked_paths or self._spec.accepts_functions):
            return self.format_grade_command(path, case)
        if outcome.status is Verdict.INVALID:
            return f"tickwork check {self._format_program(path)}"
        if outcome.status not in _REPLAYABLE_VERDICTS:
            return None
        if case.call or case.uses_files or self._spec.driver or "pixels" in case.expected:
            return self.format_grade_command(path, case)
        machine = self._spec.machine or get_machine_by_extension(path)
        key = case.name, machine, outcome.unknown_inputs
        if key not in self._case_options_cache:
            options = _list_case_options(case.remove_zeroed_inputs(outcome.unknown_inputs), machine)
            self._case_options_cache[key] = " ".join(options)
        case_options = self._case_options_cache[key]
        # The option `--words` takes a label, but no offset from one.
        has_label_offset = not all(map(str.isidentifier, case.labeled_memory))
        if len(case_options) > _MAX_OPTIONS_CHARACTERS or has_label_offset:
            return self.format_grade_command(path, case)
        is_sanitized = case.is_sanitized(_get_capabilities(machine)) and not outcome.has_false_positive
        sanitize_option = " --sanitize" if is_sanitized else ""
        return f"tickwork run {self._format_program(path, linked_paths)}{sanitize_option} {case_options}"

    def format_grade_command(self, path: str, case: Case) -> str:
        """Return the command that grades only `case`, for a case or a `path` that `run` cannot take."""
        spec_path = _quote_path(self._spec.name)
        return f"tickwork grade {spec_path} {self._format_program(path)} --case {_quote_argument(case.name)}"

    def _format_program(self, path: str, linked_paths: Sequence[str] = ()) -> str:
        """Return `path` and `linked_paths` as arguments, and the options that assemble them for the spec."""
        machine = self._spec.machine
        machine_option = (
            f" --machine {machine}" if machine and machine != get_machine_by_extension(path) else ""
        )
        return " ".join(map(_quote_path, [path, *linked_paths])) + machine_option + self._assembler_options


def _get_capabilities(machine: str | None) -> MachineCapabilities:
    return machines.get_capabilities(machine) if machine else MachineCapabilities()


def _list_assembler_options(spec: Spec) -> Iterator[str]:
    """Yield the options that select the dialect, the rules and the quirks of `spec`."""
    if dialect := spec.assembler_options.get("dialect"):
        yield f"--dialect {_quote_argument(dialect)}"
    for name, setting in spec.assembler_options.get("rules", {}).items():
        yield "--rule " + _quote_argument(f"{name}={setting}")
    for quirk in spec.assembler_options.get("quirks", ()):
        yield f"--quirk {_quote_argument(quirk)}"


def _list_case_options(case: Case, machine: str | None) -> Iterator[str]:
    """Yield the options of `tickwork run` that start `case` on `machine`, and show what it checks."""
    capabilities = _get_capabilities(machine)
    if capabilities.input_kind is not InputKind.NONE:
        # PowerShell drops an argument that is empty.
        yield f'--input-text "{_escape_input(case.input)}"' if case.input else "--input-text="
    for name, value in case.set.items():
        yield "--set " + _quote_argument(f"{name}={_format_exact_integer(value)}")
    for argument in case.arguments:
        yield _quote_argument(f"--arg={argument}")
    rows = {format_address(address): words for address, words in case.group_words(case.memory).items()}
    for location, words in [*rows.items(), *case.labeled_memory.items()]:
        values = ",".join(format_integer(word, is_word=True) for word in words)
        yield "--words " + _quote_argument(f"{location}={values}")
    for address, words in case.group_words(case.expected.get("words", {})).items():
        addresses = format_address(address)
        if len(words) > 1:
            last_address = address + (len(words) - 1) * case.word_stride
            addresses += ".." + format_integer(last_address, get_base(address, default=16))
        yield f"--dump {addresses}"
    for reference in case.expected.get("labeled_words", ()):
        yield f"--dump {_quote_argument(reference.partition('+')[0].strip())}"
    if case.check_calls:
        yield "--check-calls"
    for name, option in case.models.items():
        yield _quote_argument(f"--{name}={option}")
    if not capabilities.prints_final_state:
        for name in case.expected.get("registers", ()):
            yield f"--dump {_quote_argument(name)}"
    if capabilities.has_clock:
        yield f"--clock {FIXED_CLOCK_TIME.isoformat()}"
    yield f"--seed {format_decimal(case.seed)} --max-steps {format_decimal(case.max_steps)}"
    yield f"--max-memory {case.max_memory} --max-output {case.output_limit}"


def _format_exact_integer(value: int) -> str:
    """Format `value` in its own base, but never abbreviated."""
    return format_integer(value) if value.bit_length() <= 64 else format_decimal(int(value))


def _escape_input(text: str) -> str:
    """Return `text` with an escape of `--input-text` for each character that is unsafe in double quotes."""

    def escape_character(match: re.Match[str]) -> str:
        if match[0] == "\n":
            return "\\n"
        code_point = ord(match[0])
        return f"\\x{code_point:02x}" if code_point <= 0xFF else f"\\U{code_point:08x}"

    return re.sub(f"{_SHELL_METACHARACTER.pattern}|{_UNPRINTABLE.pattern}", escape_character, text)


def _quote_path(path: str) -> str:
    """Return `path` as a shell argument that has forward slashes and cannot be mistaken for an option."""
    if path.startswith("-"):
        path = f"./{path}"
    return _quote_argument(path.replace(os.sep, "/"))


def _quote_argument(argument: str) -> str:
    """Return `argument` with the most portable quoting that preserves it."""
    if _SAFE_WITHOUT_QUOTES.fullmatch(argument):
        return argument
    if not (_SHELL_METACHARACTER.search(argument) or _UNPRINTABLE.search(argument)):
        return f'"{argument}"'
    if os.name == "nt":
        # PowerShell also treats curly quotes as quotes. Doubling escapes any of them.
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", argument) + "'"
    if _UNPRINTABLE.search(argument):
        octal_escapes = "".join(f"\\{byte:03o}" for byte in os.fsencode(argument))
        return f"\"$(printf '{octal_escapes}')\""
    return shlex.quote(argument)
