"""`tickwork examples` copies the bundled example programs and exercise."""

import shutil
from pathlib import Path

import click

import tickwork
from tickwork.cli import options, terminal
from tickwork.cli.converters import UserPath
from tickwork.support.files.writer import translate_write_errors
from tickwork.syntax.render import mask_control_characters

_DIRECTORY_NAMES = "examples", "exercise"


@options.declare_command("examples playground")
@click.argument("output_directory", metavar="[DIR]", type=UserPath(path_type=Path), default=".")
def examples(output_directory: Path) -> None:
    """Copy the example programs and an exercise.

    They are copied into DIR, which is the current directory by default.
    """
    destinations = [output_directory / name for name in _DIRECTORY_NAMES]
    for destination in destinations:
        if destination.exists():
            raise tickwork.UsageError(f"{destination} already exists; name another directory")
    with translate_write_errors(output_directory):
        for destination in destinations:
            shutil.copytree(_find_samples_directory() / destination.name, destination)
    terminal.print_message(
        mask_control_characters(f"The examples are in {' and '.join(map(str, destinations))}.")
    )


def _find_samples_directory() -> Path:
    """Return the parent of the directories to copy: `samples` in a wheel, and the root in a checkout."""
    package_directory = Path(tickwork.__file__).parent
    samples_directory = package_directory / "samples"
    return samples_directory if samples_directory.is_dir() else package_directory.parent.parent
