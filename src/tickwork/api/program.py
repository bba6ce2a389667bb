"""The public class of an assembled program, which runs it, lists it, draws it and saves it."""

__lazy_modules__ = [
    "tickwork.api.outputs",
    "tickwork.api.profile",
    "tickwork.api.tracer",
    "tickwork.graphs.graph",
    "tickwork.graphs.programs",
    "tickwork.hints",
    "tickwork.ir.printer",
    "tickwork.isa.disassembler",
    "tickwork.runtime.jit_log",
]

import time
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Unpack

from tickwork import limits, machines
from tickwork.api.execution import HOST_OUT_OF_MEMORY, Execution
from tickwork.api.initial_state import InputSource, Settings, set_registers
from tickwork.api.instrumented_program import InstrumentedProgram, parse_models
from tickwork.api.outputs import create_output_guard, write_program_files
from tickwork.api.profile import Profile
from tickwork.api.recording import Recording
from tickwork.api.result import Result
from tickwork.api.tracer import TracedStep
from tickwork.engine.tuning import Tuning
from tickwork.errors import UsageError, parse_choice
from tickwork.graphs.graph import Graph
from tickwork.graphs.programs import build_program_graph
from tickwork.hints import get_hints
from tickwork.ir.nodes import Status, StopReason
from tickwork.ir.printer import format_code
from tickwork.isa.assembly import Assembly
from tickwork.isa.capabilities import MachineCapabilities
from tickwork.isa.disassembler import Disassembler
from tickwork.runtime.jit_log import JitLog
from tickwork.runtime.streams import Output
from tickwork.support.allocation import suspend_gc
from tickwork.support.files.reader import StrPath
from tickwork.syntax.diagnostics import Diagnostic

_POLL_INTERVAL_SECONDS = 0.05


class Program:
    """An assembled program, as `load` and `assemble` return it. Its length is its number of instructions.

    `machine` is the name of its machine, and `diagnostics` has the warnings of the assembler.
    """

    def __init__(
        self, machine: str, assembly: Assembly, diagnostics: list[Diagnostic], tuning: Tuning | None = None
    ) -> None:
        """Wrap `assembly`, which was assembled for `machine` with `diagnostics`. `tuning` is for the JIT."""
        self.machine = machine
        self.assembly = assembly
        self.diagnostics = diagnostics
        self.tuning = tuning or Tuning()
        # The files that it was assembled from, which no output may replace.
        self.input_paths: set[Path] = set()
        # By the settings `sanitize`, `profile` and `check_calls`, and those of the models.
        self._instrumented_programs: dict[Hashable, InstrumentedProgram] = {}

    @cached_property
    def capabilities(self) -> MachineCapabilities:
        """The capabilities of the program's machine."""
        return machines.get_capabilities(self.machine)

    def __len__(self) -> int:
        return len(self.assembly.instructions)

    def __repr__(self) -> str:
        return f"<{self.machine} program {self.assembly.source.name}, {len(self)} instructions>"

    def _repr_html_(self) -> str:
        # Pyodide has no lazy imports, and running a program does not need this module.
        from tickwork.display.rendering import render_program_html

        return render_program_html(self.machine, self.assembly, self.diagnostics, self.show)

    @suspend_gc()
    def show(self, format: str | None = None, segment: str | None = None) -> str:
        """Return the program as text, as `tickwork asm` prints it.

        `format` is one of the machine's text formats, or `ir`. The default is a listing. On a machine with
        segments, `segment` selects the one that a machine code format contains, by default `text`.
        """
        disassembler = self._select_disassembler(segment)
        format_names = [*disassembler.format_names, "ir"]
        format = parse_choice("format", format or format_names[0], format_names)
        if format in disassembler.binary_formats:
            raise UsageError(f"an image is not text; {get_hints().export_image}")
        return format_code(self.assembly) if format == "ir" else disassembler.text_formats[format]()

    def disassemble(self) -> str:
        """Return source code that assembles to the same code."""
        return self.assembly.disassembler.disassemble()

    @suspend_gc()
    def graph(self, expand: bool = False, profile: Profile | None = None) -> Graph:
        """Return the control-flow graph, with the execution counts of the optional `profile`.

        A macro call is one node, or one line of a block, unless `expand` is true.
        """
        graph = build_program_graph(self.assembly, expand, profile.counts if profile else None)
        return graph._replace(output_guard=create_output_guard(self.input_paths))

    def save(self, path: StrPath, format: str | None = None, segment: str | None = None) -> None:
        """Write the program to `path`, with any companion file, such as a string table.

        `format` is as for `show`, or a binary format. An extension that belongs to a format selects it.
        Raise `UsageError` if the two disagree, or if a source file would be overwritten. `segment` is as for
        `show`.
        """
        path = Path(path)
        required_format = self.capabilities.get_file_format(path.suffix)
        if required_format and format and format.lower() != required_format:
            raise UsageError(f"a {path.suffix} file holds the format `{required_format}`, not `{format}`")
        format = required_format or format
        create_binary = self._select_disassembler(segment).binary_formats.get((format or "").lower())
        files = {path: create_binary() if create_binary else self.show(format, segment).encode()}
        files |= {
            companion_path: text.encode()
            for companion_path, text in self.assembly.disassembler.create_companion_files(path).items()
        }
        guard = create_output_guard(self.input_paths)
        write_program_files(files, self.machine, guard, is_program_format=bool(format))

    def _select_disassembler(self, segment: str | None) -> Disassembler:
        """Return the disassembler for `segment`, or the default one for None."""
        disassembler = self.assembly.disassembler
        return disassembler if segment is None else disassembler.select_segment(segment)

    def get_warnings(self, set: Mapping[str, int] | None = None) -> list[Diagnostic]:
        """Return the assembler's warnings that still apply when the registers in `set` are initialized."""
        values = self.assembly.loader.create_unseeded_values() if set else []
        initialized_registers = set_registers(self.assembly, values, set or {})
        return [
            diagnostic
            for diagnostic in self.diagnostics
            if diagnostic.uninitialized_variable not in initialized_registers
        ]

    def run(
        self,
        input: InputSource = "",
        *,
        output: Callable[[str], object] | None = None,
        log: Callable[[str], object] | None = None,
        trace: Callable[[TracedStep], object] | None = None,
        watch: Callable[[int], bool] | None = None,
        jit_log: Callable[[str], object] | None = None,
        diagram: str | range | None = None,
        **settings: Unpack[Settings],
    ) -> Result:
        """Run the program on a new state, and return the result. A fault or a limit raises no exception.

        `input` is a string, an iterable of integers or an open text file. These arguments are callbacks:

        - `output` receives the printed text, and `log` the lines of traced statements.
        - `trace` receives a `TracedStep` after each instruction.
        - `watch` receives the step count many times per second, and returns true to interrupt the run.
        - `jit_log` receives each line of the JIT log.

        `diagram` is a range of steps, such as `"1..20"`, whose stage diagram the result gets. It switches the
        pipeline model on.

        The `settings` are all optional. An invalid value raises `UsageError`.

        - `set` maps register names to initial values.
        - `memory` maps addresses to words, or is the path of a memory file, in which `env` selects an
          environment. `words` maps addresses to words that override those.
        - `seed` determines the uninitialized values. The default is random.
        - `clock` is the `datetime` that the program sees in place of the current time. Sleeping then takes
          no real time.
        - `max_steps`, `timeout` (seconds), `max_memory` (bytes) and `max_output` (characters) are limits.
        - `allow_dir` is the directory in which the program may open files, and `facilities` adds channels.
        - `arguments` is the program's command line, and `user_interface` serves its dialogs and tones.
        - `engine` is `auto`, `python` or `native`.
        - `sanitize` makes using an uninitialized value a fault, and `profile` counts each instruction.
        - `check_calls` makes a breach of the calling convention a fault.
        - `dcache`, `icache`, `l2`, `predictor` and `pipeline` each switch on a model. The value is the text
          `key=value,...`, a mapping, or true for the defaults.
        """
        diagram_steps = None
        if diagram is not None:
            # Pyodide has no lazy imports, and most runs do not need this module.
            from tickwork.api import pipeline_diagram

            diagram_steps = pipeline_diagram.parse_step_range(diagram)
            settings["pipeline"] = settings.get("pipeline") or True
        instruments = (
            settings.get("sanitize", False),
            settings.get("profile", False),
            parse_models(settings),
            settings.get("check_calls", False),
        )
        if instruments not in self._instrumented_programs:
            self._instrumented_programs[instruments] = InstrumentedProgram(
                self.assembly, self.tuning, *instruments
            )
        output_chunks: list[str] = []
        log_chunks: list[str] = []
        max_output = settings.get("max_output")
        has_post_mortem = self.assembly.address_space is not None
        recording = Recording(is_enabled=has_post_mortem or diagram_steps is not None)
        execution = Execution(
            self._instrumented_programs[instruments],
            self.diagnostics,
            settings,
            input,
            _create_output(output, output_chunks, max_output),
            _create_output(log, log_chunks, max_output),
            recording.record_action,
        )
        execution.executor.after_step = trace and execution.create_trace_callback(trace)
        if jit_log:
            execution.state.jit_log = JitLog(jit_log, execution.describe_address)
        try:
            with recording.record_input(execution.state.input):
                stop = drive_execution(execution, settings.get("timeout"), watch)
        finally:
            execution.host_state.close()
        if execution.state.jit_log:
            execution.state.jit_log.write_summary()
        result = execution.create_result(stop, "".join(output_chunks), "".join(log_chunks))
        if diagram_steps:
            replay = recording.create_replay(execution.instrumented_program, execution, settings)
            layout = pipeline_diagram.record_diagram(replay, diagram_steps, watch)
            guard = create_output_guard(self.input_paths)
            result = result._replace(diagram=pipeline_diagram.PipelineDiagram(layout, guard))
        if stop.status is Status.HALTED or not has_post_mortem:
            return result
        # Pyodide has no lazy imports, and a run that halts does not need this module.
        from tickwork.api.post_mortem import explain_stop

        stop_diagnostics = explain_stop(execution, stop, recording, settings, self.tuning, watch)
        return result._replace(diagnostics=[*execution.diagnostics, *stop_diagnostics])


def _create_output(
    sink: Callable[[str], object] | None, captured_chunks: list[str], max_characters: int | None
) -> Output:
    """Return a stream of at most `max_characters` that writes to `sink`, or else to `captured_chunks`."""
    if sink is not None:
        return Output(sink, max_characters)
    if max_characters is None:
        max_characters = limits.MAX_CAPTURED_CHARACTERS
    return Output(captured_chunks.append, max_characters)


def drive_execution(
    execution: Execution, timeout: float | None, watch: Callable[[int], bool] | None
) -> StopReason:
    """Advance `execution` until it stops, `timeout` seconds have passed, or `watch` returns true."""
    start_time = time.monotonic()
    state = execution.state
    execution.executor.enable_checkpoints()
    try:
        while (stop := execution.advance_slice()) is None or stop.status is Status.WAITING:
            if watch and watch(state.steps):
                return StopReason(Status.INTERRUPTED, "interrupted")
            if timeout is not None and time.monotonic() - start_time >= timeout:
                detail = f", while {stop.reason}" if stop else ""
                return StopReason(Status.LIMIT, f"stopped at the time limit of {timeout:g} s{detail}")
        execution.executor.close()
        while stop.hangs and timeout is None and state.max_steps is None:
            if watch and watch(state.steps):
                return StopReason(Status.INTERRUPTED, f"interrupted: {stop.reason}")
            time.sleep(_POLL_INTERVAL_SECONDS)
    except MemoryError:
        return HOST_OUT_OF_MEMORY
    finally:
        state.finish_output()
    return stop
