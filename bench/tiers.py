"""Checks the tiering policy: compares the engine `auto` with the faster single tier, at many run lengths."""

from measurement import PROGRAM_DIRECTORY, TICKWORK, time_process

MAX_SLOWDOWN = 1.5
STEP_LIMITS = [10**3, 10**4, 10**5, 3 * 10**5, 10**6, 3 * 10**6, 10**7, 10**8, 10**9]
# Beyond this number of steps, the Python tier is certain to be the slower one.
MAX_PYTHON_TIER_STEPS = 10**7
PROGRAM_OPTIONS = {
    "sieve.ourMIPS": ["--input-text", "200000 2000"],
    "quicksort.ourMIPS": ["--input-text", "100000 300"],
    "clocks.rm": ["--set", "r1=200000000"],
    "loops.asm": ["--input-text", "15000"],
    "recursion.nip": ["--set", "arg=40"],
}


def measure_slowdown(name, steps, repeat_count):
    """Return the time of `auto` divided by that of the faster tier, for `steps` steps of program `name`."""
    command = [TICKWORK, "run", PROGRAM_DIRECTORY / name, *PROGRAM_OPTIONS[name], f"--max-steps={steps}"]
    engines = ["auto", "native"]
    if steps <= MAX_PYTHON_TIER_STEPS:
        engines.append("python")
    rows = [
        [time_process([*command, f"--engine={engine}"], exit_code=4).seconds for engine in engines]
        for _ in range(repeat_count)
    ]
    auto_seconds, *single_tier_seconds = map(min, zip(*rows, strict=True))
    return auto_seconds / min(single_tier_seconds)


def run_suite(repeat_count, work_directory):
    print(f"{'auto / better tier':<18}", *(f"{steps:>6.0e}" for steps in STEP_LIMITS))
    worst_slowdown = 0
    for name in PROGRAM_OPTIONS:
        row = [measure_slowdown(name, steps, repeat_count) for steps in STEP_LIMITS]
        print(f"{name:<18}", *(f"{ratio:>6.2f}" for ratio in row), flush=True)
        worst_slowdown = max(worst_slowdown, *row)
    description = f"auto takes {worst_slowdown:.2f} x the better tier's time at worst, at most {MAX_SLOWDOWN}"
    return {description: worst_slowdown <= MAX_SLOWDOWN}
