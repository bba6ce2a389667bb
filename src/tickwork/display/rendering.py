"""Renders a program or a result. All text in the HTML passes through `_escape_html`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import islice
from typing import Any, Protocol

from tickwork.ir.nodes import Status
from tickwork.ir.printer import format_value
from tickwork.isa.assembly import Assembly
from tickwork.language import Document
from tickwork.models.settings import ModelSettings
from tickwork.models.summary import Counts, format_summary
from tickwork.runtime.memory import UninitializedPattern
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import Diagnostic
from tickwork.syntax.render import mask_control_characters, render_diagnostic

_MAX_LINES = 400
_MAX_CHARACTERS = 40_000
_MAX_VALUES = 64
_MAX_DIAGNOSTICS = 20
_TABLE_ROWS = 8

# These colours are legible on both a light and a dark theme.
_RED = "#e5484d"
_AMBER = "#b7791f"
_GREEN = "#2f9e44"
_GREY = "#868e96"
_TOKEN_COLOURS = {
    "comment": _GREY,
    **dict.fromkeys(["instruction", "operator"], "#3b82f6"),
    **dict.fromkeys(["keyword", "macro", "function"], "#a855f7"),
    **dict.fromkeys(["number", "constant"], "#0d9488"),
    "string": _GREEN,
    "label": "#d9730d",
}
_STATUS_COLOURS = {Status.HALTED: _GREEN, Status.FAULT: _RED}
_BOX_STYLE = "margin:.4em 0;padding:.4em .8em;max-height:30em;overflow:auto;white-space:pre;line-height:1.4"


class RichObject(Protocol):
    """An object that renders itself in a notebook."""

    def _repr_html_(self) -> str: ...


class RunResult(Protocol):
    """The fields of `tickwork.Result` that are displayed."""

    @property
    def status(self) -> Status: ...
    @property
    def steps(self) -> int: ...
    @property
    def output(self) -> str: ...
    @property
    def log(self) -> str: ...
    @property
    def seed(self) -> int: ...
    @property
    def reason(self) -> str: ...
    @property
    def diagnostics(self) -> Sequence[Diagnostic]: ...
    @property
    def state(self) -> Mapping[str, Any]: ...
    @property
    def garbage(self) -> Collection[str]: ...
    @property
    def models(self) -> Mapping[str, Counts]: ...
    @property
    def model_settings(self) -> ModelSettings | None: ...
    @property
    def diagram(self) -> RichObject | None: ...


def render_program_html(
    machine: str, assembly: Assembly, diagnostics: Sequence[Diagnostic], format_listing: Callable[[], str]
) -> str:
    """Return the highlighted source of `assembly` with `diagnostics`. Only a short program gets a listing."""
    source = assembly.source
    name = "" if source.name.startswith("<") else f" {source.name}"
    size = format_quantity(len(assembly.instructions), "instruction")
    heading = f"<b>{_escape_html(machine)} program</b>{_escape_html(name)}, {size}"
    text, truncation_note = _truncate_text(source.text)
    parts = [heading, _render_box(_highlight_source(text, machine) + truncation_note)]
    parts += _render_diagnostics(diagnostics)
    if len(assembly.instructions) <= _MAX_LINES:
        parts.append(_render_details("Listing", _render_box(_render_excerpt(format_listing()))))
    return _render_container(parts)


def render_result_html(result: RunResult) -> str:
    """Return the output, diagnostics, status and final state of `result` as HTML."""
    colour = _STATUS_COLOURS.get(result.status, _AMBER)
    parts = [_render_box(_render_excerpt(text)) for text in (result.output, result.log) if text]
    parts += _render_diagnostics(result.diagnostics)
    parts.append(
        f'<div><b style="color:{colour}">{result.status}</b> {_escape_html(_format_summary(result))}</div>'
    )
    if result.model_settings:
        parts.append(_render_box(_render_excerpt(format_summary(result.model_settings, result.models))))
    if result.diagram:
        parts.append(result.diagram._repr_html_())
    for name, value in result.state.items():
        cells, truncation_note = _format_cells(name, value, _find_uninitialized_registers(result))
        if not cells:
            continue
        rows = (cells[row::_TABLE_ROWS] for row in range(min(_TABLE_ROWS, len(cells))))
        table = "".join(f"<tr>{''.join(_render_cell(*cell) for cell in row)}</tr>" for row in rows)
        table = f'<table style="margin:.4em 0;color:inherit">{table}</table>{truncation_note}'
        # A large table is collapsed, so that the program's output stays in view.
        parts.append(_render_details(name.capitalize(), table) if len(cells) > 2 * _TABLE_ROWS else table)
    return _render_container(parts)


def render_result_text(result: RunResult) -> str:
    """Return the output, diagnostics, status and final state of `result` as plain text."""
    lines = ["".join(_truncate_text(text)) for text in (result.output, result.log) if text]
    lines += map(render_diagnostic, result.diagnostics[-_MAX_DIAGNOSTICS:])
    lines.append(f"{result.status} {_format_summary(result)}")
    if result.model_settings:
        lines.append(format_summary(result.model_settings, result.models).rstrip())
    if result.diagram:
        lines.append(str(result.diagram).rstrip())
    for name, value in result.state.items():
        cells, truncation_note = _format_cells(name, value, _find_uninitialized_registers(result))
        if cells:
            lines.append(
                ", ".join(f"{label} = {text}" for label, text in cells) + f" {truncation_note}".rstrip()
            )
    return _escape_controls("\n".join(lines))


def _format_summary(result: RunResult) -> str:
    """Return the step count of `result`, and why it halted. A diagnostic explains any other status."""
    summary = f"after {format_quantity(result.steps, 'step')}"
    has_reason = result.status is Status.HALTED and result.reason != result.status
    return f"{summary} ({result.reason})" if has_reason else summary


def _find_uninitialized_registers(result: RunResult) -> set[str]:
    """Return the uninitialized registers of `result`.

    Without the sanitizer, these are the ones that hold one of the seeded initial register values.
    """
    registers = result.state.get("registers", {})
    initial_values = set(UninitializedPattern(result.seed, len(registers)).registers)
    return {name for name, value in registers.items() if name in result.garbage or value in initial_values}


def _format_cells(
    name: str, value: object, uninitialized: Collection[str]
) -> tuple[list[tuple[str, str]], str]:
    """Return the labelled texts of the state field `name`, and a note about any that are omitted."""
    if value is None:
        return [], ""
    entries: Iterable[tuple[str, object]] = [(name, value)]
    if isinstance(value, Mapping):
        entries = value.items()
    elif isinstance(value, list):
        entries = ((f"top - {depth}" if depth else "top", item) for depth, item in enumerate(value))
    cells = [
        (label, "uninitialized" if label in uninitialized else _truncate_text(format_value(item))[0])
        for label, item in islice(entries, _MAX_VALUES)
    ]
    omitted_count = len(value) - len(cells) if isinstance(value, Mapping | list) else 0
    return cells, f"and {omitted_count:,} more" if omitted_count else ""


def _render_cell(name: str, value: str) -> str:
    style = "padding:.15em .6em;text-align:right;font-family:monospace;overflow-wrap:anywhere"
    header = f'<th style="{style};color:{_GREY}">{_escape_html(name)}</th>'
    return f'{header}<td style="{style}">{_escape_html(value)}</td>'


def _highlight_source(text: str, machine: str) -> str:
    """Return the source `text` of `machine` as HTML, with line numbers and syntax highlighting."""
    lines = text.split("\n")
    pieces: list[list[str]] = [[] for _ in lines]
    # For each line, the column up to which `pieces` has its text.
    end_columns = [0] * len(lines)
    for line, column, length, kind, _ in Document(text, machine, units="utf-32").tokens():
        if kind in _TOKEN_COLOURS:
            preceding_text = lines[line][end_columns[line] : column]
            token_text = lines[line][column : column + length]
            pieces[line] += _escape_html(preceding_text), _render_coloured(token_text, _TOKEN_COLOURS[kind])
            end_columns[line] = column + length
    gutter = f'<span style="color:{_GREY};user-select:none">{{:>{len(str(len(lines)))}}}  </span>'
    return "\n".join(
        gutter.format(index + 1) + "".join(pieces[index]) + _escape_html(line[end_columns[index] :])
        for index, line in enumerate(lines)
        if index or line
    )


def _render_diagnostics(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    """Yield a box for each of the last `diagnostics`, because the final one says why a run stopped."""
    for diagnostic in diagnostics[-_MAX_DIAGNOSTICS:]:
        yield _render_box(
            _escape_html(render_diagnostic(diagnostic)), _RED if diagnostic.severity == "error" else _AMBER
        )


def _truncate_text(text: str) -> tuple[str, str]:
    """Return the part of `text` that is shown, and a note about the remainder."""
    text = text.rstrip("\n")
    prefix = "\n".join(text[:_MAX_CHARACTERS].split("\n")[:_MAX_LINES])
    omitted_count = len(text) - len(prefix)
    return prefix, f"\n... and {format_quantity(omitted_count, 'more character')}" if omitted_count else ""


def _render_excerpt(text: str) -> str:
    return _escape_html("".join(_truncate_text(text)))


def _render_box(html: str, border_colour: str = _GREY) -> str:
    return f'<pre style="{_BOX_STYLE};border-left:3px solid {border_colour}">{html}</pre>'


def _render_details(title: str, html: str) -> str:
    return f"<details><summary>{_escape_html(title)}</summary>{html}</details>"


def _render_container(parts: Iterable[str]) -> str:
    # A pair of dollar signs would be typeset as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _render_coloured(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{_escape_html(text)}</span>'


def _escape_controls(text: str) -> str:
    return "\n".join(map(mask_control_characters, text.split("\n")))


def _escape_html(text: str) -> str:
    return escape(_escape_controls(text))
