"""`tickwork fmt` applies the language service's formatter to files or to standard input."""

import sys
from difflib import unified_diff
from pathlib import Path
from typing import Any

import click

from tickwork import UsageError, limits, machines
from tickwork.cli import options, terminal
from tickwork.cli.exit_codes import ExitCode
from tickwork.language import Document, EditRefusedError
from tickwork.support.files.in_place import TextFile
from tickwork.support.files.reader import check_file_size, read_bytes
from tickwork.syntax.files import Files
from tickwork.syntax.render import mask_control_characters

_STDIN_ARGUMENT = "-"
_STDIN_DISPLAY_NAME = "<stdin>"


@options.declare_command("fmt --check examples/stack/factorial.asm")
@options.add_paths_argument("files", "FILE...")
@options.add_load_options
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if a file is not formatted.")
@click.option("--diff", is_flag=True, help="Do the same as --check, and show what would change.")
def fmt(files: tuple[str, ...], check: bool, diff: bool, **load_options: Any) -> ExitCode:
    """Format programs in place.

    If FILE is `-`, the program is read from standard input, and the result is printed.
    """
    exit_codes = set()
    for path in files:
        try:
            exit_codes.add(_format_file(path, check or diff, diff, **load_options))
        except UsageError as error:
            terminal.print_error(str(error))
            exit_codes.add(ExitCode.USAGE)
        except EditRefusedError as error:
            terminal.print_diagnostics(error.diagnostics)
            reason = "it has errors" if error.diagnostics else error
            terminal.print_message(mask_control_characters(f"left {path} as it is: {reason}"))
            exit_codes.add(ExitCode.INVALID)
    return ExitCode.USAGE if ExitCode.USAGE in exit_codes else max(exit_codes)


def _format_file(
    path: str, is_dry_run: bool, show_diff: bool, machine: str | None, **assembler_options: Any
) -> ExitCode:
    """Format the file at `path`, and return the exit code. With `is_dry_run`, only report a change."""
    is_stdin = path == _STDIN_ARGUMENT
    machine = machine or machines.detect_machine(Path(path), lambda: b"" if is_stdin else read_bytes(path))
    if is_stdin:
        data = check_file_size(sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1), _STDIN_DISPLAY_NAME)
        file = TextFile.from_bytes(data, _STDIN_DISPLAY_NAME)
    else:
        file = TextFile.read_file(path)
    old_text = file.text
    new_text = Document(
        old_text, machine, name=str(file.path), files=Files(), **assembler_options
    ).formatted()
    if is_stdin and not is_dry_run:
        sys.stdout.buffer.write(file.encode_text(new_text))
        sys.stdout.buffer.flush()
        return ExitCode.OK
    if new_text == old_text:
        return ExitCode.OK
    if show_diff:
        lines = unified_diff(old_text.splitlines(), new_text.splitlines(), path, path, lineterm="")
        terminal.write_text("".join(mask_control_characters(line) + "\n" for line in lines))
    if is_dry_run:
        terminal.print_message(mask_control_characters(f"would format {path}"))
        return ExitCode.FAULT
    file.replace_text(new_text)
    terminal.print_message(mask_control_characters(f"formatted {path}"))
    return ExitCode.OK
