"""Adds the examples to the wheel and, if npm is available, the workbench and the VS Code extension.

`make site` runs this file.
"""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WEB_DIRECTORY = Path(__file__).with_name("web")
EXTENSION_DIRECTORY = Path(__file__).with_name("editors") / "vscode"
# The libraries that the package imports under Pyodide.
PAGE_LIBRARIES = "charset_normalizer", "elftools", "wcwidth"
SAMPLE_DIRECTORIES = "examples", "exercise"


def run_npm_build(directory: Path, *arguments: Path) -> None:
    """Install the npm packages of `directory` if its lock file has changed, and build it with `arguments`."""
    npm = shutil.which("npm")
    if npm is None:
        raise FileNotFoundError("npm was not found; install Node.js 26 or later")
    installed_lock = directory / "node_modules" / ".package-lock.json"
    if (
        not installed_lock.exists()
        or installed_lock.stat().st_mtime < (directory / "package-lock.json").stat().st_mtime
    ):
        subprocess.run([npm, "ci", "--no-audit", "--no-fund"], cwd=directory, check=True)
    subprocess.run([npm, "run", "--silent", "build", "--", *arguments], cwd=directory, check=True)


def build_site() -> None:
    """Build the workbench into the package."""
    library_directories = [
        Path(spec.origin).parent for spec in map(find_spec, PAGE_LIBRARIES) if spec and spec.origin
    ]
    run_npm_build(WEB_DIRECTORY, *library_directories)


def build_extension() -> None:
    """Bundle the VS Code extension into the package."""
    run_npm_build(EXTENSION_DIRECTORY)


class SiteBuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"] |= {name: f"tickwork/samples/{name}" for name in SAMPLE_DIRECTORIES}
        for description, build in ("workbench", build_site), ("VS Code extension", build_extension):
            try:
                build()
            except (OSError, subprocess.CalledProcessError) as error:
                # The library and the command line work without either.
                self.app.display_warning(f"The {description} is not built: {error}")


if __name__ == "__main__":
    build_site()
    build_extension()
