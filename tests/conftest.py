"""Hypothesis settings and fixtures for the whole suite."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.project import TICKWORK_COMMAND

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts a background job with SIGINT ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["auto", "python", "native"])
def engine(request):
    """Run the test once for each value of the `engine` option."""
    return request.param


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Change to an empty working directory, and return a function that writes a file there."""
    monkeypatch.chdir(tmp_path)

    def write_content(content, name="p.ourMIPS"):
        """Write the bytes or text `content` to the relative path `name`, and return `name`."""
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write_content


@pytest.fixture
def run_cli():
    """Return a function that runs the installed command, and fails the test if that prints a traceback."""

    def run_command(*arguments, stdin=b"", **environment):
        """Run `tickwork arguments` with the added `environment` variables, and return the exited process."""
        process = subprocess.run(
            [TICKWORK_COMMAND, *map(str, arguments)],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            timeout=60,
            env=os.environ | environment,
        )
        process.stdout = process.stdout.decode()
        process.stderr = process.stderr.decode()
        assert "Traceback" not in process.stderr
        return process

    return run_command
