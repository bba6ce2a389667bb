"""Decorators that declare the options and arguments which several commands share.

A machine is a guest architecture, such as OurMIPS or NIP (docs/nip.md), and a step is one executed guest
instruction. The `help` texts address users. docs/cli.md describes each option in full.
"""

__lazy_modules__ = ["tickwork.cli.dump"]

from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import Any

import click

import tickwork
from tickwork import limits, machines
from tickwork.cli import converters
from tickwork.cli.dump import parse_target
from tickwork.cli.lazy_imports import defer_library_imports
from tickwork.engine.engines import Engine

# Adds options or arguments to the function of a command, and returns that function.
type Decorator = Callable[[Callable[..., object]], Callable[..., object]]

# A path that the shell completes as a file name. Click does not check that it exists or is readable, because
# it may name a member of a zip file, as in `class.zip/Anna/gcd.rm`.
PATH = converters.UserPath(readable=False)
OUTPUT_FILE = converters.UserPath(dir_okay=False, writable=True)
OUTPUT_DIRECTORY = converters.UserPath(file_okay=False)


class ModelCommand(click.Command):
    """A command in which an option with optional `key=value` pairs can precede a file name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {
            name
            for option in self.params
            if getattr(option, "flag_value", None) == ""
            for name in option.opts
        }
        # Click would take the file in `--pipeline program.s` as the option's value.
        arguments = [
            f"{argument}=" if argument in flags and "." in following and "=" not in following else argument
            for argument, following in pairwise([*args, ""])
        ]
        return super().parse_args(ctx, arguments)


def declare_command(*examples: str) -> Callable[[Callable[..., object]], click.Command]:
    """Return a decorator that creates a command, whose help ends with the command lines `examples`."""
    # Click does not rewrap a paragraph that starts with a backspace character.
    lines = ["\b", "For example:", *(f"  tickwork {example}" for example in examples)]
    return click.command(cls=ModelCommand, epilog="\n".join(lines))


def add_paths_argument(name: str, metavar: str, required: bool = True) -> Decorator:
    """Return a decorator that adds the argument `name`, which takes any number of paths or glob patterns."""
    return click.argument(
        name, metavar=metavar, type=PATH, nargs=-1, required=required, callback=converters.expand_globs
    )


# The files that are assembled after `FILE`, into the same program.
add_other_files_argument: Decorator = click.argument("other_files", metavar="[OTHER]...", type=PATH, nargs=-1)


def add_engine_option(help_text: str) -> Decorator:
    """Return a decorator that adds `--engine`, with `help_text`."""
    choices = click.Choice([engine.value for engine in Engine], case_sensitive=False)
    return click.option("--engine", type=choices, default=Engine.AUTO.value, help=help_text)


def add_dump_option(help_text: str) -> Decorator:
    """Return a decorator that adds `--dump`, with `help_text`.

    The command receives `dump_targets`: the registers and address ranges to print after the run.
    """
    return click.option(
        "--dump",
        "dump_targets",
        metavar="ADDRESS[..ADDRESS]",
        multiple=True,
        # The lambda defers the import of the parser until the option is used.
        type=lambda text: parse_target(text),
        help=help_text,
    )


def complete_machine_name(context: click.Context, option: click.Parameter, prefix: str) -> list[str]:
    """Return the machine names that start with `prefix`, for shell completion."""
    return [name for name in machines.list_names() if name.startswith(prefix.lower())]


def pop_load_options(parameters: dict[str, Any]) -> dict[str, Any]:
    """Remove the values of `add_load_options` from a command's keyword arguments `parameters`.

    The returned dictionary has the removed values, as keyword arguments for `tickwork.load`.
    """
    return {name: parameters.pop(name) for name in ("machine", "dialect", "rules", "quirks")}


def load_program(files: Sequence[str], parameters: dict[str, Any]) -> tickwork.Program:
    """Assemble `files` with the values of `add_load_options` in a command's keyword arguments `parameters`.

    Those values are removed, and `words` gets the machine's addresses, so that the rest are run settings.
    """
    with defer_library_imports():
        program = tickwork.load(files, **pop_load_options(parameters))
    parameters["words"] = resolve_words(program, parameters["words"])
    return program


def resolve_words(
    program: tickwork.Program, assignments: Sequence[tuple[int | str, list[int]]]
) -> dict[int, int]:
    """Return the words of the `assignments` of `--words` by their addresses in `program`."""
    stride = program.capabilities.word_stride
    return {
        address: word
        for location, words in assignments
        for address, word in zip(count(_resolve_address(program, location), stride), words, strict=False)
    }


def _resolve_address(program: tickwork.Program, location: int | str) -> int:
    """Return `location` if it is an address, or else the address of that data label of `program`."""
    if isinstance(location, int):
        return location
    addresses = program.assembly.debug_info.find_data_range(location)
    if addresses is None:
        raise tickwork.UsageError(f"--words: `{location}` is neither an address nor a data label")
    return addresses.start


def _combine_decorators(*decorators: Decorator) -> Decorator:
    """Return a decorator that has the effect of `decorators`, written one below the other."""

    def apply_decorators(function: Callable[..., object]) -> Callable[..., object]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply_decorators


# With `--working`, `encode` and `decode` print the intermediate steps of the Goedel number calculation.
add_working_option: Decorator = click.option(
    "--working", is_flag=True, help="Show the calculation first, as comments."
)

# Keyword arguments of `tickwork.load`. A dialect is the syntax of a third-party assembler, and consists
# of named rules, such as `case=matters`. A quirk emulates a bug: `philos-bgt` is the overflowing comparison
# of `bgt` in the simulator Philosonline. docs/ourmips.md lists all three.
add_dialect_options = _combine_decorators(
    click.option(
        "--dialect",
        metavar="NAME",
        help="Accept only what another assembler accepts, such as mars or philos.",
    ),
    click.option(
        "--rule",
        "rules",
        metavar="NAME=SETTING",
        multiple=True,
        callback=converters.parse_assignments,
        help="Override one rule of the dialect.",
    ),
    click.option(
        "--quirk", "quirks", metavar="NAME", multiple=True, help="Reproduce another tool's bug: philos-bgt."
    ),
)
add_load_options = _combine_decorators(
    click.option(
        "--machine",
        metavar="NAME",
        shell_complete=complete_machine_name,
        help="Select the machine. By default, the file's extension or content selects it.",
    ),
    add_dialect_options,
)

# All but `--input-text` are keyword arguments of `Program.run`.
add_setting_options = _combine_decorators(
    click.option(
        "--input-text",
        metavar="TEXT",
        type=converters.decode_escapes,
        help="Use this text as the program's input. \\n is a line break.",
    ),
    click.option(
        "--arg",
        "arguments",
        metavar="TEXT",
        multiple=True,
        help="Pass a command-line argument to the program.",
    ),
    click.option(
        "--set",
        metavar="NAME=VALUE",
        multiple=True,
        callback=converters.parse_register_values,
        help="Set the initial value of a register.",
    ),
    click.option(
        "--memory", metavar="FILE", type=PATH, help="Load memory from JSON, or from `address : value` lines."
    ),
    # An environment is one of several named memory images in a JSON memory file.
    click.option("--env", metavar="ID", help="Select one of the memory file's environments."),
    click.option(
        "--words",
        metavar="ADDRESS=V,V,...",
        multiple=True,
        callback=converters.parse_memory_words,
        help="Store values in consecutive words of memory.",
    ),
    click.option(
        "--allow-dir",
        metavar="DIRECTORY",
        type=PATH,
        help="Let the program read and write the files in a directory.",
    ),
    click.option(
        "--seed",
        metavar="N",
        type=converters.parse_integer_expression,
        help="Set the seed of random and uninitialized values.",
    ),
    click.option(
        "--clock",
        metavar="TIME",
        type=converters.parse_datetime,
        help="Use a virtual clock that starts at a time such as 2000-01-01T12:00:00.",
    ),
    click.option(
        "--max-steps", metavar="N", type=converters.parse_count, help="Stop after exactly this many steps."
    ),
    click.option(
        "--timeout", metavar="SECONDS", type=click.FloatRange(min=0), help="Stop after this many seconds."
    ),
    click.option(
        "--max-memory",
        metavar="MIB",
        type=click.IntRange(0, limits.MAX_MEMORY_BYTES // limits.MIB),
        default=limits.DEFAULT_MEMORY_BYTES // limits.MIB,
        show_default=True,
        callback=converters.convert_mib_to_bytes,  # `Program.run` takes `max_memory` in bytes.
        help="Stop if the program needs more memory than this.",
    ),
    click.option(
        "--max-output",
        metavar="N",
        type=converters.parse_count,
        help="Stop if the program prints more than N characters.",
    ),
    add_engine_option(
        "Select the execution engine. All give the same result. auto starts in Python, and compiles "
        "frequently executed code to native code."
    ),
)
# `console.Console` consumes `--input` and `--input-text`.
add_run_options = _combine_decorators(
    click.option(
        "--input", "input_file", metavar="FILE", type=PATH, help="Read the program's input from a file."
    ),
    add_setting_options,
)


def _add_model_option(name: str, help_text: str) -> Decorator:
    """Return a decorator that adds the option for the model `name`, whose value is optional."""
    return click.option(f"--{name}", metavar="[KEY=VALUE,...]", is_flag=False, flag_value="", help=help_text)


add_sanitize_option: Decorator = click.option(
    "--sanitize", is_flag=True, help="Stop with a fault if the program uses an uninitialized value."
)
add_check_calls_option: Decorator = click.option(
    "--check-calls", is_flag=True, help="Stop where a function or its caller breaks the calling convention."
)

# Keyword arguments of `Program.run`, which docs/models.md describes.
add_model_options = _combine_decorators(
    _add_model_option(
        "dcache", "Model a data cache. The keys are size, block, ways, replace, write and penalty."
    ),
    _add_model_option("icache", "Model an instruction cache, with the same keys."),
    _add_model_option("l2", "Model a second-level cache behind them, with the same keys."),
    click.option(
        "--predictor",
        metavar="KIND[,entries=N][,history=N]",
        help="Model a branch predictor: not-taken, taken, btfn, 1bit, 2bit or gshare.",
    ),
    _add_model_option(
        "pipeline", "Model a five-stage pipeline, with forwarding=on|off and branch=id|ex|mem."
    ),
)

add_diagram_option: Decorator = click.option(
    "--diagram", metavar="FIRST..LAST", help="Show these steps in the pipeline, cycle by cycle."
)

add_observation_options = _combine_decorators(
    click.option("--profile", is_flag=True, help="Count the steps of each line, and show the hottest loops."),
    click.option("--trace", is_flag=True, help="Show every step, and the values that it wrote."),
)

# The options that select what is reported about a run. A NIP program's result is its return value.
add_report_options = _combine_decorators(
    add_observation_options,
    click.option(
        "--stats", is_flag=True, help="Show the step count, the time, the seed and NIP's result at the end."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object."),
)
