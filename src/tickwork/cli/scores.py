"""Shows grading on a terminal: the progress bar, the table of scores, and the feedback."""

__lazy_modules__ = ["rich.progress"]

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from tickwork.cli import terminal
from tickwork.grading import Report
from tickwork.grading.reports.feedback import format_feedback
from tickwork.grading.reports.remarks import abbreviate_names
from tickwork.syntax.render import mask_control_characters

_MAX_NAME_WIDTH = 40
_STATUS_WIDTH = len("unreadable")
# Three gaps of two spaces, and the terminal's last column, which stays empty to avoid a line wrap.
_PADDING_WIDTH = 7
_STYLES_BY_STATUS = {"passed": "green", "failed": "yellow"}


@contextmanager
def show_progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yield the `progress` callback for `grade`, or None if standard error is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    columns = "Grading", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "Ctrl-C keeps what is done"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done_count, total_count: bar.update(task, completed=done_count, total=total_count)


def print_report(report: Report, verbose: bool) -> None:
    """Print the table of `report`, after all feedback if `verbose`. One submission gets only feedback."""
    if len(report) == 1 and not report.is_partial:
        terminal.write_text(format_feedback(report.spec, next(iter(report)), shows_hidden_cases=True))
        return
    if verbose:
        for graded in report:
            terminal.write_text(format_feedback(report.spec, graded, shows_hidden_cases=True) + "\n")
    _print_table(report)
    terminal.write_text(f"\n{report.tally}\n")
    pass_counts = zip(report.spec.cases, report.tally.pass_counts, strict=True)
    unpassed_cases = [case.name for case, pass_count in pass_counts if not pass_count]
    if unpassed_cases and len(report):
        terminal.write_text(f"Nobody passed: {abbreviate_names(unpassed_cases)}\n")


def _print_table(report: Report) -> None:
    """Print the scores of `report` row by row. A `rich` table would take 1 ms per row, and buffer all."""
    console = Console(highlight=False, soft_wrap=True)
    name_widths = (min(_MAX_NAME_WIDTH, cell_len(submission.student)) for submission in report.submissions)
    name_width = max(len("Student"), *name_widths)
    # A score has the form "2.5 / 10": two numbers, the separator " / ", and one decimal place.
    score_width = max(len("Points"), 2 * len(str(report.spec.possible)) + 5)
    note_width = (
        shutil.get_terminal_size().columns - name_width - score_width - _STATUS_WIDTH - _PADDING_WIDTH
    )

    def print_row(name: str, score: str, status: str, note: str, style: str) -> None:
        name = mask_control_characters(name)
        note = mask_control_characters(note)
        prefix = f"{name}{' ' * (name_width - cell_len(name))}  {score:>{score_width}}  "
        status = status.ljust(_STATUS_WIDTH)
        if not console.is_terminal:
            sys.stdout.write(f"{prefix}{status}  {note}".rstrip() + "\n")
            return
        if cell_len(note) > note_width:
            note = set_cell_size(note, max(0, note_width - 1)) + "\u2026"
        console.print(Text.assemble(prefix, (status, style), f"  {note}"))

    print_row("Student", "Points", "Status", "First problem", "none")
    for graded in report:
        style = _STYLES_BY_STATUS.get(graded.status, "red")
        print_row(graded.student, graded.score, graded.status, graded.note, style)
