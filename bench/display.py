"""Counts the frames per second of the Display pane in Chromium, for a bitmap of 512 by 256 pixels."""

import base64
import json
import zlib
from pathlib import Path
from statistics import median
from typing import NamedTuple

from measurement import BENCH_DIRECTORY, PROGRAM_DIRECTORY, require_executables, time_process

from web import serve_workbench

# The browser refreshes 60 times a second, which is therefore the most that can be measured.
MIN_FRAMES_PER_SECOND = 59
MARS_STEPS_PER_SECOND = 10_000_000


class Scenario(NamedTuple):
    """The program `source` with the page's `settings`. The `keys` are pressed in turn throughout."""

    description: str
    source: Path
    settings: dict[str, int]
    keys: str = ""


GRADIENT = PROGRAM_DIRECTORY / "gradient.mips"
SCENARIOS = (
    Scenario("Breakout", BENCH_DIRECTORY.parent / "examples/mips32/breakout.mips", {}, "ad"),
    Scenario("a gradient at unlimited speed", GRADIENT, {}),
    Scenario("a gradient at the speed of MARS", GRADIENT, {"speed": MARS_STEPS_PER_SECOND}),
)


def measure_frame_rate(url, scenario):
    """Run `scenario` in a new browser in the workbench at `url`, and return its frames per second."""
    file = {"name": scenario.source.name, "text": scenario.source.read_text(), "settings": scenario.settings}
    fragment = base64.urlsafe_b64encode(zlib.compress(json.dumps([file]).encode())).decode()
    job = json.dumps({"link": f"{url}#v1={fragment}", "keys": scenario.keys})
    command = ["node", BENCH_DIRECTORY.parent / "web/tools/measure-display.mjs"]
    return float(time_process(command, job.encode()).stdout)


def run_suite(repeat_count, work_directory):
    require_executables("nodejs", "node")
    print(f"{'program':<32} {'frames/s':>8}")
    targets = {}
    with serve_workbench() as url:
        for scenario in SCENARIOS:
            frame_rate = median(measure_frame_rate(url, scenario) for _ in range(repeat_count))
            print(f"{scenario.description:<32} {frame_rate:>8.1f}", flush=True)
            description = f"the display shows {scenario.description} at {frame_rate:.1f} frames a second"
            targets[f"{description}, at least {MIN_FRAMES_PER_SECOND}"] = frame_rate >= MIN_FRAMES_PER_SECOND
    return targets
