"""Runs one program for each value of a model's setting, and presents the results as a table and a plot."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any, Unpack

from tickwork.api.initial_state import InputSource, Settings, open_input
from tickwork.api.outputs import create_output_guard
from tickwork.api.program import Program
from tickwork.api.result import Result
from tickwork.display.plot import draw_line_plot
from tickwork.errors import UsageError
from tickwork.ir.nodes import Status
from tickwork.models.names import CACHE_NAMES, select_model_options
from tickwork.models.variation import parse_values, vary_options
from tickwork.runtime.streams import Input, Reader
from tickwork.support.files.reader import StrPath
from tickwork.support.files.writer import OutputGuard

_MISS_RATE = "miss rate, %"
_MISPREDICTION_RATE = "mispredicted, %"
_CPI = "CPI"


class Sweep:
    """The results of `sweep`. `str` formats them as a table.

    `setting` is the setting that was varied, and `results` has the `Result` for the text of each value.
    """

    def __init__(self, setting: str, results: Mapping[str, Result], output_guard: OutputGuard) -> None:
        self.setting = setting
        self.results = results
        self._model = setting.partition(".")[0]
        self._output_guard = output_guard

    @property
    def rows(self) -> dict[str, dict[str, int | float]]:
        """The table: for each value, the counts of the varied model, and the cycles if there are any."""
        return {value: self._build_row(result) for value, result in self.results.items()}

    def __str__(self) -> str:
        cells = self._format_cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "".join("  ".join(map(str.rjust, row, widths, strict=True)) + "\n" for row in cells)

    def _repr_html_(self) -> str:
        heading, *rows = self._format_cells()
        lines = ["".join(f"<th>{escape(cell)}</th>" for cell in heading)]
        lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{self.to_svg()}"

    def to_json(self) -> dict[str, object]:
        """Return the object that `tickwork sweep --json` prints."""
        runs = []
        for value, result in self.results.items():
            fields = result.to_json()
            runs.append(
                {"value": value} | {name: fields[name] for name in ("status", "steps", "seed", "models")}
            )
        return {"setting": self.setting, "runs": runs}

    def to_csv(self) -> str:
        """Return the table as comma-separated values."""
        rows = self.rows
        text = io.StringIO()
        writer = csv.DictWriter(text, [self.setting, *next(iter(rows.values()))])
        writer.writeheader()
        writer.writerows({self.setting: value, **row} for value, row in rows.items())
        return text.getvalue()

    def to_svg(self) -> str:
        """Return a plot of the miss rate, the misprediction rate or the CPI, according to the setting."""
        rows = self.rows
        column = _MISS_RATE if self._model in CACHE_NAMES else _MISPREDICTION_RATE
        if (self._model == "pipeline" or self.setting.endswith(".penalty")) and _CPI in next(
            iter(rows.values())
        ):
            column = _CPI
        return draw_line_plot({value: row[column] for value, row in rows.items()}, self.setting, column)

    def save(self, path: StrPath) -> None:
        """Write the plot to `path` if its extension is `.svg`, or the table if that is `.csv`."""
        extension = get_sweep_extension(path)
        content = self.to_svg() if extension == ".svg" else self.to_csv()
        self._output_guard.write_output(
            path, [content.encode()], lambda existing: existing.suffix.lower() == extension
        )

    def _build_row(self, result: Result) -> dict[str, int | float]:
        """Return the columns of the table for `result`."""
        row = dict(result.models[self._model])
        if self._model in CACHE_NAMES:
            access_count = row.pop("reads") + row.pop("writes")
            del row["hits"]
            row = {"accesses": access_count, **row, _MISS_RATE: 100 * row["misses"] / max(1, access_count)}
        elif self._model == "predictor":
            row[_MISPREDICTION_RATE] = 100 * row["mispredictions"] / max(1, row["branches"])
        if pipeline := result.models.get("pipeline"):
            row.pop("cpi", None)
            row |= {"cycles": pipeline["cycles"], _CPI: pipeline["cpi"]}
        return row

    def _format_cells(self) -> list[list[str]]:
        """Return the headings, and then the texts of each row."""
        rows = self.rows
        cells = [[self.setting, *next(iter(rows.values()))]]
        for value, row in rows.items():
            cells.append(
                [
                    value,
                    *(f"{item:,.2f}" if isinstance(item, float) else f"{item:,}" for item in row.values()),
                ]
            )
        return cells


def get_sweep_extension(path: StrPath) -> str:
    """Return the extension of `path` in lower case, or raise `UsageError` if a sweep cannot have it."""
    extension = Path(path).suffix.lower()
    if extension not in (".svg", ".csv"):
        raise UsageError(f"cannot tell the format from the name {path}: end it in .svg or .csv")
    return extension


def sweep(
    program: Program,
    setting: str,
    values: str | Iterable[object],
    input: InputSource = "",
    *,
    watch: Callable[[int], bool] | None = None,
    **settings: Unpack[Settings],
) -> Sweep:
    """Run `program` once for each of the `values` of a model's `setting`, such as `dcache.block`.

    `values` is an iterable, a list with commas, or a range such as `"4..256"`. `input`, `watch` and
    `settings` are as for `Program.run`. All runs get the same input and seed, and their output is discarded.
    An interrupted run is the last one.
    """
    setting = setting.strip().lower()
    if isinstance(values, str):
        values = parse_values(setting, values)
    variants = vary_options(select_model_options(settings), setting, values)
    if settings.get("seed") is None:
        settings["seed"] = int.from_bytes(os.urandom(4))
    reader = open_input(input).reader
    chunks: list[str] = []
    results = {}
    for value, options in variants.items():
        run_settings: dict[str, Any] = {**settings, **options}
        run_input = Input(_create_replaying_reader(reader, chunks))
        results[value] = program.run(run_input, output=len, log=len, watch=watch, **run_settings)
        if results[value].status is Status.INTERRUPTED:
            break
    return Sweep(setting, results, create_output_guard(program.input_paths))


def _create_replaying_reader(reader: Reader, chunks: list[str]) -> Reader:
    """Return a reader that repeats `chunks`, and then continues with `reader`, whose text it appends."""
    index = 0

    def read_chunk() -> str | None:
        nonlocal index
        if index == len(chunks):
            if (chunk := reader()) is None:
                return None
            chunks.append(chunk)
        index += 1
        return chunks[index - 1]

    return read_chunk
