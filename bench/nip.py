"""Compares NIP with LuaJIT on integers, and with plain Python on objects and on calls in the Python tier."""

import json
import sys

from measurement import (
    BENCH_DIRECTORY,
    NOISE_FACTOR,
    PROGRAM_DIRECTORY,
    TICKWORK,
    require_executables,
    time_interleaved,
    time_process,
)
from stack import MIN_SPEEDUP_OVER_LUA, PROGRAM_INPUTS

INTEGER_PROGRAM_NAMES = "loops", "division", "recursion", "gcd", "tak"
# Nothing was tuned on `sieve`, `reverse` and `tak`.
OBJECT_PROGRAM_INPUTS = {
    "tally": 5_000_000,
    "rotate": 3_000_000,
    "words": 200_000,
    "sieve": 1_000_000,
    "reverse": 100_000,
}
CALL_PROGRAM_INPUTS = {"recursion": 32, "closures": 5_000_000, "trees": 18, "tak": 24}
MAX_OBJECT_TIME_RATIO = 1
MAX_CALL_TIME_RATIO = 3


def compare_with_peer(name, input_value, peer_command, repeat_count, engines=("auto",)):
    """Print the table row for the program `name`, and return the peer's seconds and each engine's."""
    stdin = f"{input_value}\n".encode()
    answer = time_process(peer_command, stdin).stdout
    command = [TICKWORK, "run", PROGRAM_DIRECTORY / f"{name}.nip", "--json", f"--set=arg={input_value}"]

    def is_expected_result(stdout):
        return int(json.loads(stdout)["result"]) == int(answer)

    seconds = time_interleaved(
        [
            (peer_command, answer),
            *(([*command, "--engine", engine], is_expected_result) for engine in engines),
        ],
        repeat_count,
        stdin,
    )
    print(f"{name:<10} {input_value:>10,}" + "".join(f" {value:>10.2f}" for value in seconds), flush=True)
    return seconds


def get_python_command(name):
    return [sys.executable, "-E", BENCH_DIRECTORY / "python" / f"{name}.py"]


def compare_calls_with_python(repeat_count):
    """Time the programs that mostly make calls, in the Python tier and in plain Python."""
    targets = {}
    print(f"\n{'program':<10} {'input':>10} {'Python s':>10} {'no native':>10}")
    for name, input_value in CALL_PROGRAM_INPUTS.items():
        python_seconds, nip_seconds = compare_with_peer(
            name, input_value, get_python_command(name), repeat_count, ("python",)
        )
        ratio = nip_seconds / python_seconds
        description = f"NIP {name} in the Python tier takes {ratio:.2f} x Python"
        targets[f"{description}, at most {MAX_CALL_TIME_RATIO}"] = ratio <= MAX_CALL_TIME_RATIO
    return targets


def run_suite(repeat_count, work_directory):
    require_executables("luajit", "luajit")
    targets = {}
    print(f"{'program':<10} {'input':>10} {'LuaJIT s':>10} {'tickwork s':>10}")
    for name in INTEGER_PROGRAM_NAMES:
        lua_seconds, nip_seconds = compare_with_peer(
            name, PROGRAM_INPUTS[name], ["luajit", BENCH_DIRECTORY / "lua" / f"{name}.lua"], repeat_count
        )
        speedup = lua_seconds / nip_seconds
        targets[f"NIP {name} {speedup:.2f} x LuaJIT, at least {MIN_SPEEDUP_OVER_LUA}"] = (
            speedup >= MIN_SPEEDUP_OVER_LUA
        )
    print(f"\n{'program':<10} {'input':>10} {'Python s':>10} {'tickwork s':>10} {'no native':>10}")
    for name, input_value in OBJECT_PROGRAM_INPUTS.items():
        python_seconds, nip_seconds, python_tier_seconds = compare_with_peer(
            name, input_value, get_python_command(name), repeat_count, ("auto", "python")
        )
        ratio = nip_seconds / python_seconds
        targets[f"NIP {name} takes {ratio:.2f} x Python, at most {MAX_OBJECT_TIME_RATIO}"] = (
            ratio <= MAX_OBJECT_TIME_RATIO
        )
        ratio = nip_seconds / python_tier_seconds
        targets[f"NIP {name} takes {ratio:.2f} x its time with no native tier"] = ratio <= NOISE_FACTOR
    return targets | compare_calls_with_python(repeat_count)
