"""Diagnostics point at the erroneous source text, on every machine."""

import pytest
from support.samples import SAMPLES
from wcwidth import wcswidth

import tickwork
from tickwork.syntax.render import render_diagnostic


@pytest.mark.parametrize("extension", SAMPLES)
def test_caret_is_aligned_after_tabs_and_double_width_characters(extension):
    machine, _, invalid_source = SAMPLES[extension]
    with pytest.raises(tickwork.AssemblyError) as raised:
        tickwork.assemble(invalid_source, machine)
    diagnostic = raised.value.diagnostics[0]
    _, source_line, carets, *_ = render_diagnostic(diagnostic).split("\n")
    assert diagnostic.span.column > 5
    assert carets.index("^") == wcswidth(source_line[: source_line.rindex(diagnostic.span.text)])


@pytest.mark.parametrize(
    ("machine", "source"),
    [
        ("ourmips", "macro clear r\naddi zero r 0\nendmacro\nclear 7\nsysterm"),
        ("ourmips", "macro clear r\naddi zero r 0\nendmacro\nclear t0 t1\nsysterm"),
        ("register", "r0+\nr0+\nr0+\nzero(r1, r2)\nhalt"),
    ],
)
def test_invalid_macro_argument_is_reported_at_the_call_site(machine, source):
    with pytest.raises(tickwork.AssemblyError) as raised:
        tickwork.assemble(source, machine)
    assert [diagnostic.span.line for diagnostic in raised.value.diagnostics] == [4]
