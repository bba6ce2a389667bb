"""Times Tickwork beside its peers, checks every answer, and fails if a target is missed."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

# Each suite is a module in this directory. Its function `run_suite(repeat_count, work_directory)` prints its
# tables, and returns a dictionary from the description of each target to whether that target is met.
SUITE_NAMES = (
    "ourmips",
    "mips32",
    "rv32",
    "call_sites",
    "models",
    "register",
    "stack",
    "nip",
    "tiers",
    "overhead",
    "scaling",
    "debugger",
    "language",
    "grading",
    "similarity",
    "web",
    "display",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SUITE_NAMES, help="run only this suite")
    parser.add_argument(
        "--rounds", type=int, default=3, help="how often to run each process; the median time is reported"
    )
    options = parser.parse_args()
    targets = {}
    with tempfile.TemporaryDirectory() as work_directory:
        for name in [options.only] if options.only else SUITE_NAMES:
            targets |= import_module(name).run_suite(options.rounds, Path(work_directory))
            print()
    for description, is_met in targets.items():
        print(f"{'met   ' if is_met else 'MISSED'} {description}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
