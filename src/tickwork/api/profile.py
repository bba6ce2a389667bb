"""The profile of a run: step counts by source line and by loop, and the lines that were never reached."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from tickwork.analysis.loop_forest import LoopForest
from tickwork.isa.assembly import Assembly
from tickwork.support.allocation import suspend_gc
from tickwork.support.integers import format_approximate_count, format_quantity, to_printable_integer
from tickwork.syntax.render import mask_control_characters
from tickwork.syntax.source import Source, Span

_MAX_REPORTED_LOOPS = 5
_MAX_REPORTED_FUNCTIONS = 20
_MODEL_COLUMN_TITLES = {
    "mispredictions": ("mispre-", "dictions"),
    **{f"{cause}_stalls": (cause, "stalls") for cause in ("data", "control", "memory")},
}
_MAX_LOOP_DEPTH = 31
_MAX_SOURCE_COLUMNS = 100


class Line(NamedTuple):
    """The count for one source line."""

    file: str
    line: int
    text: str
    # The number of instructions executed for it. A macro call counts its whole expansion.
    steps: int
    # The misses, mispredictions and stalls that it caused, by the name of the model and then of the count.
    models: Mapping[str, Mapping[str, int]] = {}


class Loop(NamedTuple):
    """The count for one loop. The field names are keys of the JSON output."""

    file: str
    first_line: int
    last_line: int
    # It includes inner loops, and excludes called functions.
    steps: int


class Function(NamedTuple):
    """The count for one function. The field names are keys of the JSON output."""

    name: str
    # It excludes called functions.
    steps: int


class Profile:
    """The execution counts of one run. `str` formats them as a table."""

    def __init__(
        self,
        assembly: Assembly,
        counts: Sequence[int],
        model_counts: Mapping[str, Mapping[str, Sequence[int]]],
    ) -> None:
        """Take the execution `counts` and `model_counts` of the instructions of `assembly`, by index."""
        self._model_counts = model_counts
        self._assembly = assembly
        self.counts = counts

    def __repr__(self) -> str:
        return f"<profile of {self._assembly.source.name}>"

    @cached_property
    @suspend_gc()
    def lines(self) -> list[Line]:
        """Every line that has instructions, starting with those of the main file."""
        indices_by_source: dict[Source, dict[int, list[int]]] = {self._assembly.source: {}}
        for index in range(len(self.counts)):
            spans = filter(_has_source, self._get_expansion_spans(index))
            for source, line in {(span.source, span.line) for span in spans}:
                indices_by_source.setdefault(source, {}).setdefault(line, []).append(index)
        return [
            Line(
                source.name,
                line,
                source.lines[line - 1],
                _sum_counts(self.counts, indices),
                self._sum_model_counts(indices),
            )
            for source, indices_by_line in indices_by_source.items()
            for line, indices in sorted(indices_by_line.items())
        ]

    def _sum_model_counts(self, indices: Sequence[int]) -> dict[str, dict[str, int]]:
        """Return the models' counts for the instructions at `indices` together."""
        return {
            model: {name: _sum_counts(counts, indices) for name, counts in counts_by_name.items()}
            for model, counts_by_name in self._model_counts.items()
        }

    @property
    def unreached(self) -> list[int]:
        """The numbers of the lines of the main file that were never executed."""
        return [entry.line for entry in self._get_main_file_lines() if not entry.steps]

    @cached_property
    @suspend_gc()
    def loops(self) -> list[Loop]:
        """The loops that repeated, in descending order of steps."""
        return sorted(self._find_loops(), key=lambda loop: -loop.steps)

    @cached_property
    def functions(self) -> list[Function]:
        """The functions that ran, in descending order of steps, if the machine can delimit functions."""
        functions = (
            Function(name, to_printable_integer(sum(self.counts[indices.start : indices.stop])))
            for name, indices in self._assembly.control_flow.list_functions()
        )
        return sorted(
            (function for function in functions if function.steps), key=lambda function: -function.steps
        )

    def to_json(self) -> dict[str, object]:
        """Return the profile as plain dictionaries and lists."""
        fields: dict[str, object] = {
            "lines": [
                {"file": entry.file, "line": entry.line, "steps": entry.steps}
                | ({"models": entry.models} if entry.models else {})
                for entry in self.lines
            ],
            "loops": [loop._asdict() for loop in self.loops],
            "unreached": self.unreached,
        }
        if self.functions:
            fields["functions"] = [function._asdict() for function in self.functions]
        return fields

    def __str__(self) -> str:
        total_steps = sum(self.counts)
        # An executable without debug information has functions, but no lines.
        has_lines = bool(self.lines) or not self.functions
        rows = [*self._format_line_table(total_steps), ""] if has_lines else []
        if len(self.functions) > 1 or not has_lines:
            rows += self._format_function_table(total_steps)
        if has_lines:
            rows += self._format_loop_table(total_steps)
        if self.unreached:
            rows.append(f"Never reached: {_format_line_ranges(self._find_unreached_ranges())}")
        elif self._get_main_file_lines() or not self.functions:
            rows.append("Every line was reached.")
        return "".join(mask_control_characters(row).rstrip() + "\n" for row in rows)

    def _format_function_table(self, total_steps: int) -> Iterator[str]:
        """Yield a heading, and a row for each of the hottest functions with its share of `total_steps`."""
        yield "The hottest functions, without their callees:"
        for name, steps in self.functions[:_MAX_REPORTED_FUNCTIONS]:
            yield f"  {_format_percentage(steps, total_steps):>6}  {name}: {format_quantity(steps, 'step')}"

    def _format_line_table(self, total_steps: int) -> Iterator[str]:
        """Yield a heading, and a row for each line with its share of `total_steps`."""
        counts = [format_approximate_count(entry.steps) if entry.steps else "never" for entry in self.lines]
        width = max(map(len, ["steps", *counts]))
        model_titles, model_heading, *model_rows = self._format_model_columns()
        if model_titles:
            yield f"{'':>{width}}        {model_titles}"
        yield f"{'steps':>{width}}   share{model_heading}  line"
        current_file = self._assembly.source.name
        for entry, count, model_cells in zip(self.lines, counts, model_rows, strict=True):
            if entry.file != current_file:
                current_file = entry.file
                yield f"in {current_file}:"
            share = _format_percentage(entry.steps, total_steps)
            text = entry.text[:_MAX_SOURCE_COLUMNS].expandtabs(4)
            yield f"{count:>{width}}  {share:>6}{model_cells}  {entry.line:>4}  {text}"

    def _format_model_columns(self) -> list[str]:
        """Return two headings and each line's part of the columns for the models. A 0 is left out."""
        rows = [""] * (2 + len(self.lines))
        for model, counts_by_name in self._model_counts.items():
            for name in counts_by_name:
                counts = [entry.models[model][name] for entry in self.lines]
                if not any(counts):
                    continue
                titles = _MODEL_COLUMN_TITLES.get(name, (model, name))
                cells = [*titles, *(format_approximate_count(count) if count else "" for count in counts)]
                width = max(map(len, cells))
                rows = [f"{row}  {cell:>{width}}" for row, cell in zip(rows, cells, strict=True)]
        return rows

    def _format_loop_table(self, total_steps: int) -> Iterator[str]:
        """Yield a heading, and a row for each of the hottest loops with its share of `total_steps`."""
        yield "The hottest loops:" if self.loops else "No loop repeated."
        for loop in self.loops[:_MAX_REPORTED_LOOPS]:
            location = _format_line_ranges([(loop.first_line, loop.last_line)])
            if loop.file != self._assembly.source.name:
                location += f" of {loop.file}"
            share = _format_percentage(loop.steps, total_steps)
            yield f"  {share:>6}  {location}: {format_quantity(loop.steps, 'step')}"

    def _get_main_file_lines(self) -> list[Line]:
        """Return the lines of the main file."""
        return [entry for entry in self.lines if entry.file == self._assembly.source.name]

    def _find_unreached_ranges(self) -> list[tuple[int, int]]:
        """Return the first and last line number of each run of unreached lines in the main file."""
        groups = groupby(self._get_main_file_lines(), lambda entry: entry.steps > 0)
        unreached_runs = (list(entries) for is_reached, entries in groups if not is_reached)
        return [(entries[0].line, entries[-1].line) for entries in unreached_runs]

    def _get_expansion_spans(self, index: int) -> list[Span]:
        """Return the macro calls around the instruction at `index`, outermost first, and its own span."""
        span, call = self._assembly.get_source_location(index)
        return [span, *(link.span for link in (call.walk_chain() if call else ()))][::-1]

    def _find_loops(self) -> Iterator[Loop]:
        """Yield each loop among the executed instructions whose header ran more than once."""
        executed = [index for index, count in enumerate(self.counts) if count]
        successors = self._assembly.control_flow.find_successors(executed)
        for loop in LoopForest(executed, successors.__getitem__, _MAX_LOOP_DEPTH).walk_loops():
            if self.counts[loop.header] > 1 and _has_source(self._get_expansion_spans(loop.header)[0]):
                yield self._summarize_loop(loop.members)

    def _summarize_loop(self, indices: frozenset[int]) -> Loop:
        """Return the line range and the step count of the loop with the instructions at `indices`."""
        # The range is from the outermost level of macro expansion at which the instructions differ.
        levels = list(zip(*map(self._get_expansion_spans, indices), strict=False))
        spans = next((level for level in levels if len(set(level)) > 1), levels[-1])
        # A compiler may have inlined code from other files.
        source = Counter(span.source for span in spans).most_common(1)[0][0]
        lines = [span.line for span in spans if span.source is source]
        steps = sum(self.counts[index] for index in indices)
        return Loop(source.name, min(lines), max(lines), to_printable_integer(steps))


def _has_source(span: Span) -> bool:
    """Return whether `span` is in a source text, which the code of an executable need not be."""
    return not span.source.is_generated


def _sum_counts(counts: Sequence[int], indices: Sequence[int]) -> int:
    """Return the sum of the `counts` at `indices`."""
    return to_printable_integer(sum(map(counts.__getitem__, indices)))


def _format_percentage(steps: int, total_steps: int) -> str:
    """Return `steps` as a percentage of `total_steps`, or "" for 0. Both may exceed a float's range."""
    if not steps:
        return ""
    # Round half up in integer arithmetic.
    rounded_permille = (2000 * steps // total_steps + 1) // 2
    return f"{rounded_permille / 10:.1f}%"


def _format_line_ranges(ranges: Sequence[tuple[int, int]]) -> str:
    """Return inclusive `ranges` of line numbers as text, such as `lines 3, 7 to 9`."""
    parts = [f"{first}" if first == last else f"{first} to {last}" for first, last in ranges]
    return f"line {parts[0]}" if parts[0].isdigit() and len(parts) == 1 else f"lines {', '.join(parts)}"
