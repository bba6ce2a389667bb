"""Dispatches to a subcommand, and maps the exceptions that it raises to messages and exit codes."""

import errno
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click

from tickwork import AssemblyError, UsageError
from tickwork.cli import commands, terminal
from tickwork.cli.exit_codes import ExitCode
from tickwork.support.files.reader import record_reads


class _LazyGroup(click.Group):
    """A group with one subcommand for each module of `commands`, which is imported on demand."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        paths = Path(commands.__file__).parent.iterdir()
        return sorted(path.stem for path in paths if path.suffix == ".py" and path.stem[0].isalpha())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        """Invoke the subcommand, and wrap any `OSError`.

        Click would handle a broken pipe itself and exit with 1, which is the exit code of a guest's fault.
        """
        try:
            return super().invoke(ctx)
        except OSError as error:
            if error.filename:
                raise UsageError(f"cannot use {error.filename}: {error.strerror}") from error
            raise terminal.OutputError(error) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tickwork")
def tickwork() -> None:
    """Assemble, run, debug, draw and grade programs for teaching machines.

    The examples in each command's --help use the programs that `tickwork examples` copies.
    """


def dispatch_command() -> int:
    """Run the subcommand that `sys.argv` names, and return the exit code."""
    terminal.configure_streams()
    try:
        return _invoke_command()
    except terminal.OutputError as error:
        return _handle_output_error(error.cause)
    except OSError as error:
        return _handle_output_error(error)
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED


def _invoke_command() -> int:
    """Run the subcommand, print the error that it raises, if any, and return the exit code."""
    try:
        # On Windows, click would expand `*` and `%` in every argument, even in that of --input-text.
        with record_reads():
            exit_code = tickwork(prog_name="tickwork", standalone_mode=False, windows_expand_args=False)
        return int(exit_code or ExitCode.OK)
    except AssemblyError as error:
        terminal.print_diagnostics(error.diagnostics)
        return ExitCode.INVALID
    except UsageError as error:
        terminal.print_error(str(error))
        return ExitCode.USAGE
    except click.ClickException as error:
        error.show()
        return ExitCode.USAGE
    except click.Abort:
        return ExitCode.INTERRUPTED
    except MemoryError:
        terminal.print_error("this computer ran out of memory")
        return ExitCode.LIMIT


def _handle_output_error(error: OSError) -> ExitCode:
    """Report `error`, which a write to standard output or standard error raised, and return the exit code."""
    # A broken pipe is normal when the reader is `head`, for example. Windows reports it as EINVAL.
    is_broken_pipe = error.errno in (errno.EPIPE, errno.EINVAL)
    if not is_broken_pipe:
        with suppress(OSError):
            terminal.print_error(f"cannot write the output: {error.strerror}")
    # Python flushes open streams at exit, which would fail again.
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            stream.close()
    return ExitCode.CLOSED_PIPE if is_broken_pipe else ExitCode.USAGE
