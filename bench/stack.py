"""Compares the stack machine with LuaJIT, on the same algorithms."""

from measurement import (
    BENCH_DIRECTORY,
    PROGRAM_DIRECTORY,
    TICKWORK,
    measure_peak_megabytes,
    require_executables,
    time_interleaved,
    time_process,
)

MIN_SPEEDUP_OVER_LUA = 1
PROGRAM_INPUTS = {
    "loops": 15_000,
    "division": 3_000_000,
    "halving": 1_000_000,
    "recursion": 38,
    # LuaJIT overflows its stack on a deeper recursion, so the program is repeated instead.
    "ackermann": 40,
    # Nothing was tuned on these two.
    "gcd": 4_000,
    "tak": 32,
}
MAX_MEMORY_GROWTH = 1.1


def compare_with_lua(name, input_value, repeat_count):
    """Print the table row for the program `name`, and return Tickwork's speedup over LuaJIT."""
    stdin = f"{input_value}\n".encode()
    lua_command = ["luajit", BENCH_DIRECTORY / "lua" / f"{name}.lua"]
    answer = time_process(lua_command, stdin).stdout
    command = [TICKWORK, "run", PROGRAM_DIRECTORY / f"{name}.asm"]
    seconds, lua_seconds = time_interleaved(
        [(command, lambda stdout: stdout.startswith(answer)), (lua_command, answer)], repeat_count, stdin
    )
    speedup = lua_seconds / seconds
    print(f"{name:<10} {input_value:>10,} {seconds:>10.2f} {lua_seconds:>8.2f} {speedup:>12.2f}", flush=True)
    return speedup


def measure_tail_call_memory(steps):
    command = [TICKWORK, "run", PROGRAM_DIRECTORY / "upward.stack", f"--max-steps={steps + 1}"]
    return measure_peak_megabytes(command, f"[{steps // 7}]".encode(), exit_code=4)


def run_suite(repeat_count, work_directory):
    require_executables("luajit", "luajit")
    short_run_megabytes = measure_tail_call_memory(7 * 10**7)
    long_run_megabytes = measure_tail_call_memory(7 * 4 * 10**8)
    description = (
        f"tail calls take {short_run_megabytes:.0f} MB, and 40 times as many {long_run_megabytes:.0f}"
    )
    targets = {description: long_run_megabytes < short_run_megabytes * MAX_MEMORY_GROWTH}
    print(f"{'program':<10} {'input':>10} {'tickwork s':>10} {'LuaJIT s':>8} {'x LuaJIT':>12}")
    for name, input_value in PROGRAM_INPUTS.items():
        speedup = compare_with_lua(name, input_value, repeat_count)
        targets[f"{name} {speedup:.2f} x LuaJIT, at least {MIN_SPEEDUP_OVER_LUA}"] = (
            speedup >= MIN_SPEEDUP_OVER_LUA
        )
    return targets
