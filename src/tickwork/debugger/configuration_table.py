"""A run as a table of configurations, for lecture notes.

A configuration is the label of the next instruction with the values of the registers.
"""

import re
from typing import NamedTuple

from tickwork.debugger.commands import Reason, StopEvent
from tickwork.debugger.session import Debugger
from tickwork.errors import UsageError
from tickwork.support.integers import format_decimal

_HEADINGS = "Step", "Label", "Instruction"
_MARKDOWN_SPECIAL_CHARACTER = re.compile(r"[\\`*_\[\]<|&$~]")
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_NUMBERED_NAME = re.compile(r"([A-Za-z])([0-9]+)")


class Configuration(NamedTuple):
    """The state after `step` steps. `instruction` is the index of the next one, or None outside the code."""

    step: int
    instruction: int | None
    registers: dict[str, int]


class ConfigurationTable(NamedTuple):
    """The cells of the table as plain text. Each row has a step, a label, an instruction and the values."""

    register_names: list[str]
    rows: list[list[str]]
    # Why the run has stopped after the last row.
    stop_event: StopEvent

    def format_markdown(self) -> str:
        """Return the table in the pipe notation of GitHub, Jupyter and Pandoc."""
        rows = [[*_HEADINGS, *self.register_names], *self.rows]
        rows = [[_MARKDOWN_SPECIAL_CHARACTER.sub(r"\\\g<0>", cell) for cell in row] for row in rows]
        rows.insert(1, ["--:", ":--", ":--", *["--:"] * len(self.register_names)])
        if self.stop_event.reason is Reason.LIMIT:
            rows.append(["..."] * len(rows[0]))
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def format_latex(self) -> str:
        """Return the table as a `tabular` environment, which needs no package."""
        rows = [[*_HEADINGS, *map(_format_latex_name, self.register_names)]]
        for step, label, instruction, *values in self.rows:
            code = instruction.translate(_LATEX_ESCAPES).replace(r"-\textgreater{}", r"$\to$")
            rows.append([step, _format_latex_name(label), rf"\texttt{{{code}}}", *values])
        if self.stop_event.reason is Reason.LIMIT:
            rows.append([r"$\vdots$"] * len(rows[0]))
        heading, *body = (rf"  {' & '.join(row)} \\" for row in rows)
        columns = "rll|" + "r" * len(self.register_names)
        lines = [rf"\begin{{tabular}}{{{columns}}}", heading, r"  \hline", *body, r"\end{tabular}"]
        return "".join(f"{line}\n" for line in lines)


def create_configuration_table(debugger: Debugger) -> ConfigurationTable:
    """Run `debugger` from its current step until it stops, and return a row for each configuration."""
    if not debugger.program.capabilities.has_program_defined_registers:
        raise UsageError(
            f"a table of configurations needs a register machine, not {debugger.program.machine}"
        )
    configurations = [_read_configuration(debugger)]
    while True:
        event = debugger.step().wait()
        if debugger.steps > configurations[-1].step:
            configuration = _read_configuration(debugger)
            # A step that is counted and ends in a fault has left the program.
            is_outside = event.reason is Reason.FAULT
            configurations.append(configuration._replace(instruction=None) if is_outside else configuration)
        if event.reason is not Reason.ARRIVED:
            break
    names = list(dict.fromkeys(name for _, _, registers in configurations for name in registers))
    disassembler = debugger.program.assembly.disassembler
    rows = []
    for step, index, registers in configurations:
        code_cells = ("", "") if index is None else disassembler.format_table_cells(index)
        values = (format_decimal(registers.get(name, 0)) for name in names)
        rows.append([format_decimal(step), *code_cells, *values])
    return ConfigurationTable(names, rows, event)


def _read_configuration(debugger: Debugger) -> Configuration:
    frames = debugger.frames(1)
    registers = dict(debugger.result().registers)
    return Configuration(debugger.steps, frames[0].instruction if frames else None, registers)


def _format_latex_name(name: str) -> str:
    """Return the register or label `name` for LaTeX. A number after a single letter is a subscript."""
    if match := _NUMBERED_NAME.fullmatch(name):
        return f"${match[1].upper()}_{{{match[2]}}}$"
    return name.translate(_LATEX_ESCAPES)
