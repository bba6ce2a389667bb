"""Formats results as JUnit XML."""

from collections.abc import Iterable, Iterator

from tickwork.grading.reports.feedback import format_failure, format_problem
from tickwork.grading.reports.markup import escape_markup
from tickwork.grading.results import GradedSubmission, Verdict
from tickwork.grading.spec import Spec

_TAGS_BY_STATUS = {Verdict.INTERRUPTED.value: "skipped", Verdict.UNGRADED.value: "error"}


def generate_xml(spec: Spec, results: Iterable[GradedSubmission], partial_note: str) -> Iterator[str]:
    """Yield a document with a test suite for each of `results`. A `partial_note` is added to its title."""
    title = f"{spec.title} ({partial_note})" if partial_note else spec.title
    yield '<?xml version="1.0" encoding="utf-8"?>\n'
    yield f'<testsuites name="{escape_markup(title)}">\n'
    for graded in results:
        yield from _generate_suite(spec, graded)
    yield "</testsuites>\n"


def _generate_suite(spec: Spec, graded: GradedSubmission) -> Iterator[str]:
    tag = _TAGS_BY_STATUS.get(graded.status, "failure")
    counts = {"failure": 0, "error": 0, "skipped": 0} | {tag: len(graded.failures)}
    student = escape_markup(graded.student)
    yield (
        f'  <testsuite name="{student}" file="{escape_markup(graded.submission)}" tests="{len(graded.cases)}"'
        f' failures="{counts["failure"]}" errors="{counts["error"]}" skipped="{counts["skipped"]}">\n'
    )
    for case, outcome in zip(spec.cases, graded.cases, strict=True):
        start_tag = f'    <testcase classname="{student}" name="{escape_markup(case.name)}"'
        if outcome.passed:
            yield f"{start_tag}/>\n"
            continue
        text = format_problem(graded) if graded.problem else format_failure(case, outcome)
        type_attribute = "" if tag == "skipped" else f' type="{outcome.status}"'
        yield f'{start_tag}><{tag}{type_attribute} message="{escape_markup(outcome.summary)}">'
        yield f"{escape_markup(text)}</{tag}></testcase>\n"
    yield "  </testsuite>\n"
