"""Formats the report as one HTML file, which has no script and loads nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from tickwork.grading.reports.failure_groups import FailureGroup
from tickwork.grading.reports.feedback import format_failure, format_problem
from tickwork.grading.reports.markup import escape_markup
from tickwork.grading.reports.tally import Tally
from tickwork.grading.results import CaseOutcome, GradedSubmission
from tickwork.grading.spec import Spec
from tickwork.grading.submissions.model import IgnoredFile
from tickwork.support.integers import format_quantity

_STYLE_PATH = Path(__file__).with_name("html_page.css")
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""


def generate_html(
    spec: Spec,
    results: Iterable[GradedSubmission],
    tally: Tally,
    partial_note: str,
    ignored_files: list[IgnoredFile],
    failure_groups: list[FailureGroup],
    remarks: list[str],
    create_links: Callable[[int], Sequence[str | None]],
) -> Iterator[str]:
    """Yield a page with the summaries, the feedback for each of `results`, and `ignored_files`.

    `create_links` returns the workbench link of each case for the result at an index.
    """
    title = escape_markup(spec.title)
    yield f"{_HEAD}<style>\n{_STYLE_PATH.read_text(encoding='utf-8')}</style>\n"
    yield f"<title>{title}{' (partial)' if partial_note else ''}</title>\n<h1>{title}</h1>\n"
    case_count = format_quantity(len(spec.cases), "case")
    yield f'<p class="muted">{tally}. {case_count}, worth {spec.possible}.</p>\n'
    if partial_note:
        yield f'<p class="partial">{partial_note}.</p>\n'
    yield from (f"<p>{escape_markup(remark)}.</p>\n" for remark in remarks)
    yield '<h2>How many passed each case</h2>\n<div class="cases">\n'
    for case, pass_count in zip(spec.cases, tally.pass_counts, strict=True):
        bar = f'<progress value="{pass_count}" max="{tally.status_counts.total()}"></progress>'
        yield f"<div><span>{escape_markup(case.name)}</span>{bar}<span>{pass_count:,}</span></div>\n"
    yield "</div>\n"
    if failure_groups:
        yield "<h2>Students who fail in the same way</h2>\n"
        yield from map(_format_failure_group, failure_groups)
    yield "<h2>Submissions</h2>\n"
    yield '<p><label><input type="checkbox" id="failing"> Hide full scores</label></p>\n'
    for row_index, graded in enumerate(results):
        yield _format_submission(spec, graded, create_links(row_index))
    if ignored_files:
        lines = "\n".join(f"{file.path}: {file.reason}" for file in ignored_files)
        yield f"<h2>Ignored files</h2>\n<pre>{escape_markup(lines)}</pre>\n"


def _format_failure_group(group: FailureGroup) -> str:
    """Return a collapsible row for `group`, which lists its students."""
    case_count = format_quantity(group.case_count, "case")
    return (
        f'<details class="group"><summary><span>{len(group.students):,} students</span>'
        f"<b>{case_count}</b><span>{escape_markup(group.note)}</span></summary>"
        f"<div>{escape_markup('; '.join(group.students))}</div></details>\n"
    )


def _format_submission(spec: Spec, graded: GradedSubmission, links: Sequence[str | None]) -> str:
    """Return a collapsible row for `graded`, with a badge, feedback and one of `links` for each case."""
    badges = (
        f'<span class="bad">{graded.status}</span>'
        if graded.problem
        else "".join(map(_format_badge, graded.cases))
    )
    body = f"<pre>{escape_markup(format_problem(graded))}</pre>" if graded.problem else ""
    for case, outcome, link in zip(spec.cases, graded.cases, links, strict=True):
        if not (outcome.passed or graded.problem):
            body += f'<h3>{escape_markup(case.name)} <span class="bad">{outcome.status}</span></h3>'
            if link:
                body += f'<p><a href="{escape_markup(link)}" target="_blank">Debug in the workbench</a></p>'
            body += f"<pre>{escape_markup(format_failure(case, outcome))}</pre>"
    class_attribute = "" if graded.failures else ' class="passed"'
    return (
        f"<details{class_attribute}><summary><span>{escape_markup(graded.student)}</span><b>{graded.score}</b><span>{badges}</span>"
        f'<span class="muted">{escape_markup(graded.note)}</span></summary>'
        f'<div><p class="muted">{escape_markup(graded.submission)}</p>{body}</div></details>\n'
    )


def _format_badge(outcome: CaseOutcome) -> str:
    css_class, sign = ("good", "\u2713") if outcome.passed else ("bad", "\u2717")
    return f'<i class="{css_class}" title="{escape_markup(outcome.name)}">{sign}</i>'
