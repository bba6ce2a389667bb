"""Formats the similar pairs: as a remark, and side by side in HTML with their shared lines marked."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from tickwork.grading.reports.markup import escape_markup
from tickwork.grading.similarity.fingerprints import Fingerprints
from tickwork.grading.similarity.matching import SimilarPair
from tickwork.support.integers import format_quantity
from tickwork.syntax.render import mask_control_characters

# Further pairs are listed without their sources, so that the page stays small.
_MAX_PAIRS_WITH_SOURCE = 100
_MAX_SOURCE_LINES = 1000
_MAX_NAMED_PAIRS = 5


def summarize_pairs(pairs: Sequence[SimilarPair], students: Sequence[str]) -> str:
    """Return one line that counts `pairs`, and names the `students` of the most similar ones."""
    if not pairs:
        return "no similar submissions were found"
    descriptions = (
        f"{students[pair.first]} and {students[pair.second]} ({pair.score:.0%})"
        for pair in pairs[:_MAX_NAMED_PAIRS]
    )
    suffix = "; --html and --json show all" if len(pairs) > _MAX_NAMED_PAIRS else ""
    return mask_control_characters(
        f"{format_quantity(len(pairs), 'similar pair')}: {', '.join(descriptions)}{suffix}"
    )


def generate_pairs_html(
    title: str, pairs: Sequence[SimilarPair], programs: Mapping[int, Fingerprints], students: Sequence[str]
) -> Iterator[str]:
    """Yield the section for the `pairs` of the exercise `title`. They index `programs` and `students`."""
    yield f"<h2>Similar submissions: {escape_markup(title)}</h2>\n"
    if not pairs:
        yield "<p>No two submissions share much code that is unusual in this class.</p>\n"
        return
    yield '<p class="muted">Similarity is evidence for you to judge. It has not changed any score.</p>\n'
    for rank, pair in enumerate(pairs):
        indices = pair.first, pair.second
        names = [escape_markup(students[index]) for index in indices]
        body = "<p>The sources are shown only for the most similar pairs.</p>"
        if rank < _MAX_PAIRS_WITH_SOURCE:
            body = "".join(
                f"<section><h3>{name}</h3>"
                f"<pre>{_format_source(programs[index], pair.shared_hashes)}</pre></section>"
                for name, index in zip(names, indices, strict=True)
            )
        summary = f"<span>{names[0]}</span><b>{pair.score:.0%}</b><span>{names[1]}</span>"
        yield f'<details><summary>{summary}</summary><div class="pair">{body}</div></details>\n'


def _format_source(program: Fingerprints, shared_hashes: Collection[int]) -> str:
    """Return the lines of `program` as HTML, with a mark on those that `shared_hashes` cover."""
    shared_lines = program.find_lines(shared_hashes)
    lines = [escape_markup(line.expandtabs(4)) for line in program.lines[:_MAX_SOURCE_LINES]]
    text = "\n".join(
        f"<mark>{line}</mark>" if index in shared_lines else line for index, line in enumerate(lines)
    )
    omitted_count = len(program.lines) - len(lines)
    return f"{text}\n... and {omitted_count:,} more lines" if omitted_count else text
