"""Formats a result for Gradescope, and builds the autograder archive that produces one."""

import json
import stat
import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import requires
from pathlib import Path

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.grading.reports.feedback import conceal_case, format_failure
from tickwork.grading.results import GradedSubmission
from tickwork.grading.spec import Spec
from tickwork.grading.specs.exporter import format_spec
from tickwork.grading.upload.feedback_archive import create_archive

_SETUP_SCRIPT = """#!/usr/bin/env bash
# The image's own Python is too old, so uv installs the version that Tickwork needs.
set -euo pipefail
cd "$(dirname "$0")"
python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
python3 -m pip install --target tools uv
tools/bin/uv venv --python PYTHON_VERSION environment
tools/bin/uv pip install --python environment/bin/python --compile-bytecode --requirement requirements.txt
environment/bin/python -m compileall -q tickwork
"""
_RUN_SCRIPT = """#!/usr/bin/env bash
# The exit code 1 only says that a case has failed.
PYTHONPATH=source source/environment/bin/python -P -m tickwork \\
    grade source/spec.toml submission --gradescope results/results.json || [ $? -eq 1 ]
"""
# These parts of the package are not needed for grading.
_OMITTED_DIRECTORIES = {"__pycache__", "static"}


def format_results(spec: Spec, graded: GradedSubmission) -> str:
    """Return Gradescope's `results.json` for `graded`. Raise `UsageError` if that has no score."""
    if graded.points is None:
        raise UsageError(f"there is no result for Gradescope: {graded.note}")
    tests = [
        {
            "name": case.name,
            "score": outcome.points,
            "max_score": outcome.possible,
            **({"visibility": "after_published"} if case.hidden else {}),
            "status": "passed" if outcome.passed else "failed",
            # The replay command has paths that exist only in the container.
            "output": "" if outcome.passed else format_failure(case, outcome._replace(replay=None)),
        }
        for case, outcome in map(conceal_case, spec.cases, graded.cases, strict=True)
    ]
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    results = {"score": graded.points, "output": graded.problem, **formats, "tests": tests}
    return json.dumps(results, indent=1) + "\n"


def create_autograder(spec: Spec) -> bytes:
    """Return the autograder archive for `spec`. It contains this very version of Tickwork."""
    if spec.machine and spec.machine not in machines.BUILT_IN_CAPABILITIES:
        raise UsageError(f"an autograder can only have the built-in machines, and not `{spec.machine}`")
    python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
    requirements = [line for line in requires("tickwork") or () if "extra ==" not in line]
    return create_archive(
        [
            (_create_script_entry("setup.sh"), _SETUP_SCRIPT.replace("PYTHON_VERSION", python_version)),
            (_create_script_entry("run_autograder"), _RUN_SCRIPT),
            ("spec.toml", format_spec(spec)),
            ("requirements.txt", "\n".join(requirements) + "\n"),
            *_read_package_files(),
        ]
    )


def _create_script_entry(name: str) -> zipfile.ZipInfo:
    """Return the archive entry for the executable file `name`."""
    entry = zipfile.ZipInfo(name)
    # Unix, whose file mode is in the upper half of the attributes.
    entry.create_system = 3
    entry.external_attr = (stat.S_IFREG | 0o755) << 16
    return entry


def _read_package_files() -> Iterator[tuple[str, bytes]]:
    """Yield the member name and the content of each file of the installed package."""
    package_directory = Path(machines.__file__).parent.parent
    for path in sorted(package_directory.rglob("*")):
        relative_path = path.relative_to(package_directory.parent)
        if path.is_file() and _OMITTED_DIRECTORIES.isdisjoint(relative_path.parts):
            yield relative_path.as_posix(), path.read_bytes()
