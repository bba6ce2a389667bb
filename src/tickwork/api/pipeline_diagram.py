"""The public class of a stage diagram, and the replay that records one for a range of a finished run."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tickwork import limits
from tickwork.api.execution import Execution
from tickwork.api.recording import RecordingEndedError
from tickwork.display.diagram_svg import DiagramPicture
from tickwork.display.diagram_text import Highlighter, format_diagram
from tickwork.display.svg import FILE_PALETTE
from tickwork.errors import UsageError
from tickwork.ir.nodes import Status
from tickwork.models.diagram import Diagram
from tickwork.models.observer import ObservedStep, StepObserver
from tickwork.models.timeline import CONTEXT_STEPS, Timeline
from tickwork.support.files.reader import StrPath
from tickwork.support.files.writer import OutputGuard
from tickwork.syntax.diagnostics import quote

_DEFAULT_TEXT_WIDTH = 120
_STEP_RANGE = re.compile(r"([0-9]{1,30})(?: *\.\. *([0-9]{1,30}))?")
# The number of steps in a diagram whose last step is not given.
_DEFAULT_STEP_COUNT = 10


class PipelineDiagram:
    """The stages of some steps, cycle by cycle. `str` formats it as text, and a notebook shows a picture."""

    def __init__(self, layout: Diagram, output_guard: OutputGuard) -> None:
        self.layout = layout
        self._output_guard = output_guard

    @property
    def cycles(self) -> range:
        """The cycles from the fetch of the first step to the end of the last. A run starts with cycle 1."""
        columns = self.layout.columns
        return range(columns[0].first_cycle, columns[-1].last_cycle + 1) if columns else range(0)

    @property
    def notes(self) -> list[str]:
        """A sentence for each stall, flush, forwarded value and cache miss."""
        return list(map(str, self.layout.notes))

    def __str__(self) -> str:
        return self.format_text()

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow:auto">{self.to_svg()}</div>'

    def format_text(
        self, width: int = _DEFAULT_TEXT_WIDTH, highlight: Highlighter = lambda text, role: text
    ) -> str:
        """Return the diagram in blocks of at most `width` characters. `highlight` colours its cells."""
        return format_diagram(self.layout, width, highlight)

    def to_svg(self) -> str:
        """Return the diagram and its notes as a picture."""
        return DiagramPicture(self.layout, FILE_PALETTE).draw_complete()

    def save(self, path: StrPath) -> None:
        """Write the picture to `path`, whose extension must be `.svg`."""
        check_diagram_path(path, self._output_guard)
        self._output_guard.write_output(path, [self.to_svg().encode()], _is_svg_path)


def _is_svg_path(path: Path) -> bool:
    return path.suffix.lower() == ".svg"


def check_diagram_path(path: StrPath, output_guard: OutputGuard) -> None:
    """Raise `UsageError` unless `path` names an SVG file that `output_guard` allows."""
    if not _is_svg_path(Path(path)):
        raise UsageError(f"a diagram is saved as SVG, so the name {path} must end in .svg")
    output_guard.check_output(path, _is_svg_path)


def parse_step_range(steps: str | range) -> range:
    """Return the step numbers in `steps`, which is a range, `FIRST..LAST` or `FIRST`. The first step is 1."""
    if isinstance(steps, str) and (match := _STEP_RANGE.fullmatch(steps.replace(",", "").strip())):
        first_step = int(match[1])
        steps = range(first_step, int(match[2]) + 1 if match[2] else first_step + _DEFAULT_STEP_COUNT)
    if not isinstance(steps, range) or steps.step != 1:
        raise UsageError(
            f"write the steps of a diagram as FIRST..LAST, such as 1..20, not {quote(str(steps))}"
        )
    if not 1 <= steps.start < steps.stop:
        raise UsageError("the first step of a diagram must be at least 1, and not after its last step")
    if steps.stop - steps.start > limits.MAX_DIAGRAM_STEPS:
        raise UsageError(f"a diagram can have at most {limits.MAX_DIAGRAM_STEPS:,} steps")
    return steps


def record_diagram(replay: Execution, steps: range, watch: Callable[[int], bool] | None) -> Diagram:
    """Run `replay`, which is at its start and has a step limit, and return the diagram of its `steps`.

    The diagram has no rows if `watch` interrupts the replay, or the recording ends, before the first step.
    """
    models = replay.instrumented_program.models
    state = replay.state
    step_limit = state.max_steps
    assert models
    assert step_limit is not None

    def run_until(step_count: int, watch: Callable[[int], bool] | None) -> bool:
        """Return whether the replay has reached `step_count`, unless `watch` interrupts it."""
        state.max_steps = step_count
        with suppress(RecordingEndedError):
            while (stop := replay.advance_slice()) is None or stop.status is Status.WAITING:
                if watch and watch(state.steps):
                    break
        return state.steps == step_count

    observed_steps: list[ObservedStep] = []
    if steps.start <= step_limit and run_until(max(0, steps.start - 1 - CONTEXT_STEPS), watch):
        observer = StepObserver(replay.assembly, models, state)
        replay.executor.after_step = observer.record_step
        run_until(min(steps.stop - 1, step_limit), None)
        observed_steps = observer.steps
    replay.host_state.close()
    return Diagram(Timeline(replay.assembly, models, observed_steps), steps.start)
