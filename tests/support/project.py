"""Locations in the checkout, and the environment of the installed `tickwork` command."""

import os
import shutil
import sys
from pathlib import Path

PROJECT_ROOT = Path(__file__).parents[2]
EXAMPLES_DIRECTORY = PROJECT_ROOT / "examples"
TICKWORK_COMMAND = str(Path(sys.executable).with_name("tickwork"))
# Environment variables under which Python's default encoding is ASCII.
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def list_machine_programs(machine):
    """Return the paths of the examples and the annotated test programs of `machine`."""
    directories = EXAMPLES_DIRECTORY / machine, PROJECT_ROOT / "tests/machines" / machine / "programs"
    return [path for directory in directories for path in sorted(directory.iterdir())]


def copy_examples(output_directory):
    """Copy the example programs and the example exercise into `output_directory`."""
    for name in ("examples", "exercise"):
        shutil.copytree(PROJECT_ROOT / name, output_directory / name)


def create_command_environment():
    """Return environment variables under which a shell finds `TICKWORK_COMMAND` as `tickwork`."""
    return os.environ | {"PATH": f"{Path(TICKWORK_COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
