"""Builds a `Spec` from TOML. Every error in a spec is raised here, before any submission is graded.

The steps are: parse the value of each key, expand the cases that have `generate`, zero the input registers
that a case does not set, check the cases against the machine, and add the reference solution's answers.
"""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Unpack

from tickwork import limits, machines
from tickwork.api.initial_state import parse_memory_file
from tickwork.api.loader import load
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.grading.exercise_program import load_exercise_program
from tickwork.grading.numbers import find_numbers
from tickwork.grading.spec import EXPECTATION_KEYS, LABELED_KEYS, Case, Spec
from tickwork.grading.specs.contents import parse_content, parse_files
from tickwork.grading.specs.efficiency import apply_bands, has_relative_limit, widen_step_limit
from tickwork.grading.specs.inputs import zero_missing_inputs
from tickwork.grading.specs.reference import complete_cases
from tickwork.grading.specs.schema import RANGE_READERS, Table, parse_case_table, parse_top_level_table
from tickwork.grading.specs.toml_parser import parse_toml
from tickwork.grading.specs.validation import assemble_empty_program, validate_spec
from tickwork.grading.specs.values import ValueReader, merge_tables, prefix_errors
from tickwork.ir.operations import WORD_MASK
from tickwork.isa.dialects import AssemblerOptions
from tickwork.isa.functions import get_value_type
from tickwork.models.names import MODEL_NAMES
from tickwork.support.files.reader import StrPath
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.files import Files, InMemoryFiles
from tickwork.syntax.source import Source


def load_spec(
    path: StrPath, machine: str | None = None, **assembler_options: Unpack[AssemblerOptions]
) -> Spec:
    """Read the spec in the TOML file at `path`, or raise `UsageError` if it is invalid.

    `machine`, `dialect`, `rules` and `quirks` override the spec's own settings.
    """
    overrides = {key: value for key, value in {"machine": machine, **assembler_options}.items() if value}
    return _SpecReader(str(path), None).read_source(Source.read(path), None, overrides)


def read_spec(
    text: str, name: str = "spec.toml", files: Mapping[str, bytes] | None = None, machine: str | None = None
) -> Spec:
    """Read a spec from the TOML `text`, or raise `UsageError` if it is invalid.

    `name` is the spec's path, for error messages and as the base of relative paths. If `files` is given, the
    spec can refer only to those contents, by path, and not to the disk. `machine` applies if the spec has
    neither a machine nor a reference solution.
    """
    return _SpecReader(name, files).read_source(Source(text, name), machine, {})


class _SpecReader:
    """Reads the spec at the path `name`, and the files that it refers to: from `files`, or from the disk."""

    def __init__(self, name: str, files: Mapping[str, bytes] | None) -> None:
        self._name = name
        self._file_contents = files
        self._files = Files() if files is None else InMemoryFiles(files)
        self._dependency_paths: list[str] = []
        # The words of each memory file, by its name and environment.
        self._memory_cache: dict[tuple[str, str | None], dict[int, int]] = {}
        self._draw_count = 0
        self._word_stride = 1
        # The cases for which the spec gives `max_steps`.
        self._step_limited_names: set[str] = set()

    def read_source(self, source: Source, default_machine: str | None, overrides: Table) -> Spec:
        """Return the spec in `source`, in which `overrides` replace top-level settings."""
        with prefix_errors(self._name):
            document = parse_toml(source)
            case_tables = document.pop("case", None)
            top_level = parse_top_level_table(document) | overrides
            if not (case_tables and _is_table_array(case_tables)):
                raise UsageError("it has no cases; start each with the line `[[case]]`")
            if "name" in top_level:
                raise UsageError("`name` belongs in a `[[case]]`; the exercise has a `title`")
            assembler_options = AssemblerOptions(
                dialect=top_level.get("dialect"),
                rules=top_level.get("rules", {}),
                quirks=top_level.get("quirks", ()),
            )
            reference: Program | None = None
            if "reference" in top_level:
                with prefix_errors("`reference`"):
                    path = self._register_dependency(top_level["reference"])
                    machine: str | None = top_level.get("machine") or self._detect_machine(path)
                    is_whole_program = "driver" not in top_level and not any(
                        "call" in table for table in (top_level, *case_tables)
                    )
                    if is_whole_program:
                        reference = load(
                            path, top_level.get("machine"), files=self._file_contents, **assembler_options
                        )
            else:
                machine = top_level.get("machine") or default_machine
            driver: dict[str, bytes] = {}
            if "driver" in top_level:
                with prefix_errors("`driver`"):
                    machine, driver = self._read_driver(top_level["driver"], machine)
            if machine:
                self._word_stride = machines.get_capabilities(machine).word_stride
            top_level = self._convert_contents(top_level)
            drafts = list(self._read_drafts(top_level, case_tables, machine, "reference" in top_level))
            cases = zero_missing_inputs([case for case, _ in drafts], machine)
            drafts = [(case, check) for case, (_, check) in zip(cases, drafts, strict=True)]
            spec = Spec(
                name=self._name,
                title=top_level.get("title") or Path(self._name).stem,
                cases=cases,
                machine=machines.get_machine(machine).name if machine else None,
                assembler_options=assembler_options,
                forbid=top_level.get("forbid", ()),
                max_instructions=top_level.get("max_instructions"),
                file=top_level.get("file"),
                dependency_paths=tuple(self._dependency_paths),
                require=top_level.get("require", ()),
                driver=driver,
            )
            if machine:
                validate_spec(spec, machine)
            if "reference" in top_level:
                if reference is None:
                    assert machine
                    with prefix_errors("`reference`"):
                        reference = load_exercise_program(
                            spec, str(path), self._read_with_includes(path, machine)
                        )
                cases = complete_cases(drafts, reference)
            cases = [
                case if case.name in self._step_limited_names else widen_step_limit(case) for case in cases
            ]
            return spec._replace(cases=cases, dependency_paths=tuple(dict.fromkeys(self._dependency_paths)))

    def _detect_machine(self, path: Path) -> str:
        return machines.detect_machine(path, lambda: self._files.read(path))

    def _read_with_includes(self, path: Path, machine: str) -> dict[str, bytes]:
        """Return the contents of the program at `path` for `machine` and of its includes, by path."""
        contents: dict[str, bytes] = {}
        worklist = [path]
        while worklist and len(contents) < limits.MAX_PROGRAM_FILES:
            next_path = worklist.pop(0)
            name = str(next_path) if next_path is path else posixpath.normpath(next_path.as_posix())
            if name not in contents:
                contents[name] = self._files.read(next_path)
                self._dependency_paths.append(name)
                worklist += machines.get_machine(machine).find_dependencies(next_path, contents[name])
        return contents

    def _read_driver(self, value: str | Table, machine: str | None) -> tuple[str, dict[str, bytes]]:
        """Return `machine`, or else the driver's, and the driver's files. `value` is a path or the files."""
        if isinstance(value, dict):
            if not (machine and value):
                raise UsageError("a table of files needs at least one file, and `machine`")
            return machine, {name: parse_content(content) for name, content in value.items()}
        path = self._register_dependency(value)
        machine = machine or self._detect_machine(path)
        contents = self._read_with_includes(path, machine)
        directory = path.parent.as_posix()
        return machine, {
            posixpath.relpath(Path(name).as_posix(), directory): data for name, data in contents.items()
        }

    def _register_dependency(self, name: str) -> Path:
        """Record and return the path of the file `name`, which is relative to the spec."""
        path = Path(self._name).parent / name.replace("\\", "/")
        self._dependency_paths.append(str(path))
        return path

    def _convert_contents(self, settings: Table) -> Table:
        """Return `settings` with their `words` by address, and with the contents of their files."""
        for key in settings.keys() & {"files", "expected_files"}:
            with prefix_errors(quote(key)):
                files = parse_files(
                    settings[key], lambda name: self._files.read(self._register_dependency(name))
                )
            settings = settings | {key: files}
        if "words" not in settings:
            return settings
        with prefix_errors("`words`"):
            return settings | {"words": ValueReader(None, self._word_stride).read_words(settings["words"])}

    def _read_drafts(
        self, top_level: Table, case_tables: list[Table], machine: str | None, has_reference: bool
    ) -> Iterator[tuple[Case, list[str] | None]]:
        """Yield a draft for each case of `case_tables`: a `Case` that lacks the reference solution's answers.

        Each draft is paired with the value of its key `check`, which names the answers that the reference
        must supply, or with None for the default answers. `top_level` has the defaults of all cases.
        """
        case_names: set[str] = set()
        for case_number, table in enumerate(case_tables, 1):
            name = table.get("name")
            default_name = f"case {case_number}"
            with prefix_errors(f"case {quote(name)}" if isinstance(name, str) else default_name):
                own_settings = self._convert_contents(parse_case_table(table))
                settings = merge_tables(top_level, {"name": default_name} | own_settings)
                if settings.get("halts", True):
                    _check_expectations(settings, has_reference)
                elif own_keys := sorted(table.keys() & {*EXPECTATION_KEYS, "check", "efficiency"}):
                    raise UsageError(
                        f"a case with `halts = false` has no result, so it cannot have `{own_keys[0]}`"
                    )
                else:
                    settings = {
                        key: value
                        for key, value in settings.items()
                        if key not in (*EXPECTATION_KEYS, "efficiency")
                    }
                has_own_expectation = not table.keys().isdisjoint(EXPECTATION_KEYS)
                check = settings.get("check", [] if has_own_expectation else None)
                for case in self._generate_cases(settings, machine):
                    if case.name in case_names:
                        raise UsageError("another case has the same name")
                    case_names.add(case.name)
                    if "max_steps" in settings:
                        self._step_limited_names.add(case.name)
                    if has_relative_limit(case) and not has_reference:
                        raise UsageError(
                            "`efficiency`: a limit such as `1.5x` needs a `reference` at the top"
                        )
                    if len(case_names) > limits.MAX_CASES:
                        raise UsageError(f"a spec may have at most {limits.MAX_CASES:,} cases")
                    yield case, check

    def _generate_cases(self, settings: Table, machine: str | None) -> Iterator[Case]:
        """Yield the one case that `settings` describe, or as many as their `generate` asks for."""
        template = self._create_template(settings, machine)
        if "generate" not in settings:
            yield _add_inputs(template, settings, ValueReader(None, self._word_stride))
            return
        for case_number in range(1, settings["generate"] + 1):
            name = f"{template.name} #{case_number}"
            reader = ValueReader(f"{template.seed:x} {name}", self._word_stride)
            yield _add_inputs(template._replace(name=name), settings, reader)
            self._draw_count += reader.draw_count
            if not reader.draw_count:
                raise UsageError('`generate` needs a range to draw from, as in `input = "0..99"`')
            if self._draw_count > limits.MAX_SPEC_NUMBERS:
                raise UsageError(f"a spec may draw at most {limits.MAX_SPEC_NUMBERS:,} numbers")

    def _create_template(self, settings: Table, machine: str | None) -> Case:
        """Return the case of `settings`, without the inputs that may contain ranges.

        A `memory` that names a file is loaded, and removed from `settings`.
        """
        words = {}
        if isinstance(settings.get("memory"), str):
            with prefix_errors("`memory`"):
                words = self._load_memory(settings.pop("memory"), settings.get("env"), machine)
        elif "env" in settings:
            raise UsageError('`env` picks from a memory file, but there is no `memory = "FILE"`')
        expected = {key: settings[key] for key in EXPECTATION_KEYS if key in settings}
        fields = {key: settings[key] for key in Case._fields if key in settings and key not in RANGE_READERS}
        models = {name: settings[name] for name in MODEL_NAMES if settings.get(name) is not None}
        case = Case(expected=expected, memory=words, word_stride=self._word_stride, models=models, **fields)
        case = apply_bands(case)
        if "returns" in expected:
            case = case._replace(return_type=get_value_type(expected["returns"]))
        output = expected.get("output", "")
        if case.compare == "numbers" and output.strip() and not find_numbers(output):
            raise UsageError('`output` has no numbers to compare; give this case `compare = "lines"`')
        if case.compare != "numbers" and len(output) > case.output_limit:
            raise UsageError(f"`output` is longer than `max_output`, which is {case.output_limit:,}")
        return case

    def _load_memory(self, name: str, env: str | None, machine: str | None) -> dict[int, int]:
        """Return the words of the environment `env` in the memory file `name`, by unsigned address."""
        if (name, env) not in self._memory_cache:
            assembly = assemble_empty_program(machine or _find_machine_with_memory()).assembly
            words = parse_memory_file(self._files.load_source(self._register_dependency(name)), assembly, env)
            self._memory_cache[name, env] = {address & WORD_MASK: word for address, word in words.items()}
        return self._memory_cache[name, env]


def _find_machine_with_memory() -> str:
    """Return the machine whose memory file format applies to a spec that names no machine."""
    return next(name for name in machines.list_names() if machines.get_capabilities(name).has_memory)


def _is_table_array(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _check_expectations(settings: Table, has_reference: bool) -> None:
    """Raise `UsageError` if neither `settings` nor a reference solution give the case an expectation."""
    if has_reference and settings.get("check") != []:
        return
    if settings.get("check"):
        raise UsageError('`check` compares with a solution; name one at the top, as `reference = "FILE"`')
    if settings.keys().isdisjoint(EXPECTATION_KEYS):
        keys = ", ".join(quote(key) for key in EXPECTATION_KEYS if key not in (*LABELED_KEYS, "pixels"))
        raise UsageError(f"it expects nothing; give one of {keys}, or a `reference` at the top")


def _add_inputs(case: Case, settings: Table, reader: ValueReader) -> Case:
    """Return `case` with the `input`, `set` and `memory` of `settings`, whose ranges `reader` draws from."""
    fields: Table = {}
    for key, read_value in RANGE_READERS.items():
        if key in settings:
            with prefix_errors(quote(LABELED_KEYS.get(key, key))):
                fields[key] = read_value(reader, settings[key])
    return case._replace(**fields)
