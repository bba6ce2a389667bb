"""The RPC service that starts, drives and inspects runs. The page chooses the `run_id` of each run."""

import gc
import shlex
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Literal, NotRequired, TypedDict, cast

from tickwork import limits
from tickwork.api.initial_state import Settings, parse_memory_file
from tickwork.api.numbers import parse_number
from tickwork.api.program import Program
from tickwork.debugger import Debugger, ExecutionCommand
from tickwork.errors import UsageError
from tickwork.models.names import MODEL_NAMES
from tickwork.support.integers import format_decimal
from tickwork.syntax.source import Source
from tickwork.web.page import files, outputs
from tickwork.web.page.breakpoints import Breakpoint, Watchpoint
from tickwork.web.page.console import Console
from tickwork.web.page.files import ProgramDescriptor
from tickwork.web.page.full_values import format_abbreviated_values
from tickwork.web.page.heat import HeatMetric, LineProfile, create_line_profiles
from tickwork.web.page.rpc import register_method
from tickwork.web.page.run import CommandMode, PageRun, RunView
from tickwork.web.page.runs import RUNS, get_run
from tickwork.web.page.values import NumberBase, ValueGroup, ValueView

_MAX_VALUE_CHARACTERS = 20_000
_NUMBER_BASES: tuple[NumberBase, ...] = "decimal", "unsigned", "hex", "binary"
# After a run of more steps than this, `end_run` runs the garbage collector.
_COLLECTION_THRESHOLD_STEPS = 20_000
# Every other command has the mode "forward".
_COMMAND_MODES: dict[str, CommandMode] = {
    "resume": "resume",
    "back": "seek",
    "reverse": "seek",
    "goto": "seek",
    "seek": "seek",
    "seek_last_write": "seek",
}


class TestCaseReference(TypedDict):
    """The case at `index` in the grading spec with the file name `spec`."""

    spec: str
    index: int


class RunOptions(TypedDict):
    """A run's settings, as the user typed them. With `test`, the case's settings replace all others."""

    set: str
    input: str
    memory: str
    env: str
    seed: str
    maxSteps: str
    sanitize: bool
    allowFiles: bool
    arguments: str
    checkCalls: bool
    test: NotRequired[TestCaseReference]


class StartedRun(TypedDict):
    """The names of the `files` that a run depends on, and its `seed` if the program uses one."""

    files: list[str]
    seed: str | None


class SimpleCommand(TypedDict):
    """A debugger command without an argument."""

    kind: Literal[
        "resume",
        "step",
        "step_instruction",
        "next",
        "finish",
        "leave_loop",
        "back",
        "reverse",
        "enable_profiler",
        "discard_future",
    ]


class ExpressionCommand(TypedDict):
    """Goes to the step whose number is `expression`, to its last write, or to the line `FILE:LINE` in it.

    `advance_to` stops at that line in an inner call too, and `run_until` only in the current call.
    """

    kind: Literal["goto", "seek_last_write", "advance_to", "run_until"]
    expression: str


class SeekCommand(TypedDict):
    """Goes to the step at `fraction` of the furthest step."""

    kind: Literal["seek"]
    fraction: float


class ModelsCommand(TypedDict):
    """Replays to the current step with other models. `options` has the text of each model that is on."""

    kind: Literal["set_models"]
    options: Mapping[str, str]


type DebuggerCommand = SimpleCommand | ExpressionCommand | SeekCommand | ModelsCommand


class RunProfile(TypedDict):
    """A profile by one-based line and by graph node. Heat is from 0 to 1, or -1 if unreached."""

    lines: dict[int, LineProfile]
    nodes: dict[str, float]


@register_method
def start_run(
    run_id: int,
    descriptor: ProgramDescriptor,
    options: RunOptions,
    has_profiler: bool,
    models: Mapping[str, str],
) -> StartedRun:
    """Create the run `run_id` of the program `descriptor`, with the options `models`, before step 1."""
    end_run(run_id)
    file_names = files.list_dependencies(descriptor, options["set"])
    find_wrong_output = None
    if test := options.get("test"):
        # The grader takes long to import, and most runs do not need it.
        from tickwork.web.page.grader import load_case

        program, input_text, settings, find_wrong_output = load_case(test["spec"], descriptor, test["index"])
        console = Console([input_text, ""] if input_text else [""], retries_invalid_input=False)
        file_names.append(test["spec"])
    else:
        program = files.load_program(descriptor)
        input_chunks = [options["input"].removesuffix("\n") + "\n"] if options["input"] else []
        console = Console(input_chunks, retries_invalid_input=True)
        memory_name = None
        if options["memory"]:
            memory_name = files.get_workspace_name(Path(descriptor["name"]).parent / options["memory"])
            file_names.append(memory_name)
        settings = _create_settings(program, descriptor, options, memory_name)
    run = PageRun(
        program,
        console,
        {**settings, **_create_instrument_settings(has_profiler, models)},
        _find_aliases(program, descriptor),
        is_interactive=not test,
        find_wrong_output=find_wrong_output,
    )
    RUNS[run_id] = run
    return {
        "files": file_names,
        "seed": format_decimal(run.debugger.seed) if program.assembly.loader.uses_seed else None,
    }


def _create_instrument_settings(has_profiler: bool, models: Mapping[str, str]) -> Settings:
    """Return the settings for `has_profiler` and `models`. The Predictor pane needs the profiler too."""
    options = {name: models.get(name) for name in MODEL_NAMES}
    return cast(Settings, {**options, "profile": has_profiler or "predictor" in models})


def _create_settings(
    program: Program, descriptor: ProgramDescriptor, options: RunOptions, memory_name: str | None
) -> Settings:
    """Parse `options`, and read the initial words from the memory file `memory_name`."""
    words = (
        parse_memory_file(Source.read(memory_name), program.assembly, options["env"] or None)
        if memory_name
        else {}
    )
    is_byte_addressed = program.assembly.address_space is not None
    has_byte_shadows = is_byte_addressed and (options["sanitize"] or options["checkCalls"])
    return {
        "arguments": _split_arguments(options["arguments"]) if is_byte_addressed else None,
        "check_calls": options["checkCalls"] and is_byte_addressed,
        "set": files.parse_initial_values(descriptor, options["set"]),
        "memory": words,
        "seed": parse_number(options["seed"]) if options["seed"].strip() else None,
        "max_steps": _parse_count(options["maxSteps"]) if options["maxSteps"].strip() else None,
        "max_memory": limits.BROWSER_SHADOWED_MEMORY_BYTES
        if has_byte_shadows
        else limits.BROWSER_MEMORY_BYTES,
        "sanitize": options["sanitize"],
        "allow_dir": outputs.prepare_directory(descriptor["name"]) if options["allowFiles"] else None,
    }


def _split_arguments(text: str) -> list[str]:
    """Return the command-line arguments in `text`, which may be quoted as in a shell."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(f"cannot split the program's arguments: {str(error).lower()}") from None


def _find_aliases(program: Program, descriptor: ProgramDescriptor) -> dict[str, str]:
    """Return the aliases that `program` defines for each register, separated by commas."""
    if program.assembly.source.is_generated:
        return {}
    names: dict[str, list[str]] = {}
    for symbol in files.load_document(descriptor).symbols():
        # A number is a constant, although the debugger also accepts it as the name of a register.
        is_alias = symbol["kind"] == "alias" and not symbol["detail"].removeprefix("= ").isdecimal()
        if is_alias and (
            location := program.assembly.debug_info.resolve_name(symbol["detail"].removeprefix("= "), 0)
        ):
            names.setdefault(location.name, []).append(symbol["name"])
    return {register: ", ".join(aliases) for register, aliases in names.items()}


def _parse_count(text: str) -> int:
    """Return the number in `text`, which may have the thousands separators that the page shows."""
    return parse_number(text.replace(",", ""))


@register_method
def end_run(run_id: int) -> None:
    """Close the run `run_id`, if it exists."""
    if run_id in RUNS:
        RUNS[run_id].debugger.close()
        # WebAssembly memory never shrinks, so free the snapshots before the next run allocates its own.
        if RUNS.pop(run_id).debugger.furthest_step > _COLLECTION_THRESHOLD_STEPS:
            gc.collect()


@register_method
def set_breakpoints(
    run_id: int,
    breakpoints: Mapping[str, Sequence[Breakpoint]],
    watchpoints: Sequence[Watchpoint],
    symbols: Sequence[str],
) -> list[str]:
    """Replace the run's `breakpoints`, by file name, its `watchpoints` and its breakpoints at `symbols`.

    Return the errors of the invalid ones.
    """
    return get_run(run_id).breakpoints.replace_all(breakpoints, watchpoints, symbols)


@register_method
def set_speed(run_id: int, steps_per_second: int) -> None:
    """Hold the run `run_id` to `steps_per_second` whenever it is resumed. With 0, it has no limit."""
    get_run(run_id).set_speed(steps_per_second or None)


@register_method
def qualify_watchpoint(run_id: int, expression: str) -> str:
    """Return a form of `expression` to store, which keeps its current meaning in later runs."""
    run = get_run(run_id)
    run.require_paused()
    return run.debugger.qualify_watch_expression(expression)


@register_method
def release_snapshots(run_id: int) -> None:
    """Free the snapshots of the run `run_id`, which can still continue and go back."""
    if run_id in RUNS:
        RUNS[run_id].debugger.release_snapshots()


@register_method
def start_command(run_id: int, command: DebuggerCommand) -> RunView:
    """Start `command`, and execute its first time slice."""
    run = get_run(run_id)
    if command["kind"] == "enable_profiler":
        return run.enable_profiler()
    if command["kind"] == "set_models":
        return run.set_models(_create_instrument_settings(run.debugger.has_profiler, command["options"]))
    if command["kind"] == "discard_future":
        return run.discard_future()
    return run.start_command(
        _create_command(run.debugger, command), _COMMAND_MODES.get(command["kind"], "forward")
    )


def _create_command(
    debugger: Debugger, command: SimpleCommand | ExpressionCommand | SeekCommand
) -> ExecutionCommand:
    if command["kind"] == "goto":
        return debugger.goto(_parse_count(command["expression"]))
    if command["kind"] == "seek_last_write":
        return debugger.why(command["expression"])
    if command["kind"] == "advance_to":
        return debugger.advance_to(command["expression"])
    if command["kind"] == "run_until":
        return debugger.run_until(command["expression"])
    if command["kind"] == "seek":
        return debugger.goto(round(Fraction(command["fraction"]) * debugger.furthest_step))
    factories: dict[str, Callable[[], ExecutionCommand]] = {
        "resume": debugger.resume,
        "step": debugger.step,
        "step_instruction": debugger.resume_one_instruction,
        "next": debugger.next,
        "finish": debugger.finish,
        "leave_loop": debugger.run_until,
        "back": debugger.back,
        "reverse": debugger.reverse,
    }
    return factories[command["kind"]]()


@register_method
def advance_command(run_id: int) -> RunView:
    """Execute the next time slice of the current command."""
    return get_run(run_id).advance_command()


@register_method
def interrupt_command(run_id: int) -> RunView:
    """Interrupt the current command, which pauses the run."""
    return get_run(run_id).interrupt_command()


@register_method
def supply_input(run_id: int, text: str) -> RunView:
    """Append `text` to the input, or end the input if it is empty, and continue the current command."""
    get_run(run_id).console.supply_input(text)
    return advance_command(run_id)


@register_method
def answer_dialog(run_id: int, answer: str | None) -> RunView:
    """Close the program's dialog with `answer`, or cancel it if that is None, and continue the command."""
    get_run(run_id).user_interface.supply_answer(answer)
    return advance_command(run_id)


@register_method
def assign_value(run_id: int, name: str, expression: str) -> RunView:
    """Set `name` to the value of `expression` at the current step."""
    return get_run(run_id).assign_value(name, expression)


@register_method
def get_value_groups(run_id: int, base: NumberBase) -> list[ValueGroup]:
    """Return the contents of the State pane, with numbers in `base`."""
    get_run(run_id).require_paused()
    return get_run(run_id).values.create_groups(base)


@register_method
def evaluate_expression(run_id: int, expression: str) -> dict[NumberBase, str]:
    """Return the value of `expression` in each base that gives a different text."""
    run = get_run(run_id)
    run.require_paused()
    debugger = run.debugger
    value = debugger.evaluate(expression)
    suffix = " (uninitialized)" if debugger.is_uninitialized(expression) else ""
    bases: dict[str, NumberBase] = {}
    for base in _NUMBER_BASES:
        text = debugger.format_value(value, base)
        if len(text) > _MAX_VALUE_CHARACTERS:
            text = debugger.format_value(value, brief=True)
        bases.setdefault(text, base)
    return {base: text + suffix for text, base in bases.items()}


@register_method
def read_memory(
    run_id: int, address: str, word_offset: int, word_count: int, base: NumberBase
) -> list[ValueView]:
    """Return `word_count` words from the expression `address` plus `word_offset`, formatted in `base`.

    An empty `address` is the lowest address that the memory file initializes.
    """
    run = get_run(run_id)
    initial_words = run.settings.get("memory")
    if address.strip():
        start_address = run.debugger.evaluate(address)
    elif isinstance(initial_words, dict):
        start_address = min(initial_words, default=0)
    else:
        start_address = 0
    return run.values.create_words(start_address + word_offset, word_count, base)


@register_method
def get_profile(run_id: int, expands_macros: bool, metric: HeatMetric) -> RunProfile | None:
    """Return the run's profile, if any. `expands_macros` selects the graph, and `metric` the lines' count."""
    debugger = get_run(run_id).debugger
    profile = debugger.get_profile()
    if profile is None:
        return None
    lines = [line for line in profile.lines if line.file == debugger.program.assembly.source.name]
    nodes = debugger.program.graph(expands_macros, profile).nodes
    return {
        "lines": create_line_profiles(lines, metric),
        "nodes": {node.name: node.heat for node in nodes if node.indices and node.heat is not None},
    }


@register_method
def format_full_values(run_id: int) -> str:
    """Return the full text of the abbreviated values of the run `run_id`."""
    return format_abbreviated_values(get_run(run_id).debugger)
