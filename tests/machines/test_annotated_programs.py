"""Runs the programs in each machine's `programs/` directory, whose comments state the expected results.

# error: TEXT, # warning: TEXT    a diagnostic on this line that contains TEXT; no others are allowed
# out: TEXT                       the next line of output
# log: TEXT                       the next line of the log
# ends: NAME=VALUE...             final register values
# in: TEXT                        input
# dialect: NAME                   the assembler dialect
"""

import re
from typing import NamedTuple

import pytest
from support.project import PROJECT_ROOT

import tickwork
from tickwork.syntax.render import render_diagnostic

PROGRAM_PATHS = sorted(PROJECT_ROOT.glob("tests/machines/*/programs/*"))


class Annotation(NamedTuple):
    line: int
    kind: str
    text: str


def read_annotations(path):
    """Return the annotations in the comments of the file at `path`."""
    return [
        Annotation(line_number, kind, text.strip())
        for line_number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for kind, text in re.findall(r"# (error|warning|out|log|ends|in|dialect):([^#]*)", line)
    ]


@pytest.mark.parametrize("path", PROGRAM_PATHS, ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def test_program_matches_its_annotations(path, engine):
    annotations = read_annotations(path)
    assert annotations

    def get_texts(kind):
        return [annotation.text for annotation in annotations if annotation.kind == kind]

    try:
        program = tickwork.load(path, dialect=next(iter(get_texts("dialect")), None))
    except tickwork.AssemblyError as error:
        # A note names the machine that was assumed for an `.asm` file.
        diagnostics = [diagnostic for diagnostic in error.diagnostics if diagnostic.severity != "note"]
        output = ""
    else:
        result = program.run(" ".join(get_texts("in")), engine=engine, seed=1, max_steps=10**7)
        diagnostics = sorted(result.diagnostics, key=lambda diagnostic: diagnostic.span.start)
        output = result.output
        assert result.log.splitlines() == get_texts("log")
        for name, value in re.findall(r"(\S+)=(\S+)", " ".join(get_texts("ends"))):
            assert result.registers[name] == int(value), name

    expected = [annotation for annotation in annotations if annotation.kind in ("error", "warning")]
    actual = [(diagnostic.span.line, diagnostic.severity) for diagnostic in diagnostics]
    assert actual == [(annotation.line, annotation.kind) for annotation in expected]
    for diagnostic, annotation in zip(diagnostics, expected, strict=True):
        # The source line contains the annotation, so it would always match.
        heading, _source_line, _carets, *details = render_diagnostic(diagnostic).split("\n")
        assert annotation.text in "\n".join([heading, *details])
    assert output.splitlines() == get_texts("out")
