"""Checks that each job's processor time grows about linearly with its size, in this process."""

import gc
import io
import sys
import time

from long_programs import GENERATORS
from measurement import PROGRAM_DIRECTORY
from overhead import INSTRUCTION_COUNT, MAX_ASSEMBLY_SECONDS, XOR_PROGRAM

import tickwork
from tickwork.language import Document

# These factors apply to ten times the size. The larger job has more cache misses.
MAX_GROWTH = 15
MAX_BIG_INTEGER_GROWTH = 35
# A time below this is mostly noise.
MIN_SIGNIFICANT_SECONDS = 0.005

APPEND_PROGRAM = 'function main\nslot x = ""\nnext: join x, "ab", x\nsub arg, 1, arg\ncgt arg, next\nend'
DIVIDE_PROGRAM = "function main\nslot x\nmul arg, arg, x\ndiv x, arg, arg\nend"


class JobTimer:
    """Records the minimum processor time of each job at each size."""

    def __init__(self):
        self.seconds = {}

    def time_job(self, name, size, job, *arguments, **options):
        """Call `job` with `arguments` and `options`, record its time, and return its result."""
        # Otherwise this job would pay for collecting the garbage of earlier jobs.
        gc.collect()
        start_time = time.process_time()
        result = job(*arguments, **options)
        elapsed = time.process_time() - start_time
        times = self.seconds.setdefault(name, {})
        times[size] = min(elapsed, times.get(size, elapsed))
        return result

    def report_growth(self, title, max_growth=MAX_GROWTH):
        """Print a table, and return the target that the fastest-growing job stays within `max_growth`."""
        print(f"\n{title:<30} {'small s':>8} {'10 x s':>8} {'growth':>7}")
        growths = {}
        for name, times in self.seconds.items():
            small, large = times.values()
            growths[name] = large / max(small, MIN_SIGNIFICANT_SECONDS)
            print(f"{name:<30} {small:>8.3f} {large:>8.3f} {growths[name]:>7.1f}", flush=True)
        name = max(growths, key=growths.get)
        description = f"{title}: 10 x the size takes {growths[name]:.1f} x as long ({name})"
        return {f"{description}, at most {max_growth}": growths[name] <= max_growth}


def get_answer(result):
    if result.output:
        return int(result.output)
    return result.registers["r0"] if "registers" in result.state else result.result


def run_long_program_jobs(timer, machine, size):
    source, answer = GENERATORS[machine](size)
    program = timer.time_job("assemble", size, tickwork.assemble, source, machine)
    results = [timer.time_job(name, size, program.run) for name in ("first run", "second run")]
    results.append(timer.time_job("sanitize", size, program.run, sanitize=True))
    results.append(timer.time_job("profile", size, program.run, profile=True))
    results.append(timer.time_job("trace", size, program.run, trace=str))
    timer.time_job("show the profile", size, str, results[3].profile)
    timer.time_job("listing", size, program.show)
    timer.time_job("graph", size, lambda: program.graph().dot())
    document = timer.time_job("open in an editor", size, Document, source, machine)
    timer.time_job("format", size, document.formatted)

    debugger = timer.time_job(
        "start the debugger", size, tickwork.Debugger, tickwork.assemble(source, machine)
    )
    timer.time_job("set a breakpoint", size, debugger.add_breakpoint, size // 2)
    debugger.delete_breakpoint()
    timer.time_job("debug to the end", size, lambda: debugger.resume().wait())
    if any(get_answer(result) != answer for result in (*results, debugger.result())):
        sys.exit(f"the long program for {machine} gave a wrong answer")


def measure_long_programs(repeat_count, machine):
    timer = JobTimer()
    for size in (INSTRUCTION_COUNT // 10, INSTRUCTION_COUNT) * min(repeat_count, 2):
        run_long_program_jobs(timer, machine, size)
    seconds = timer.seconds["assemble"][INSTRUCTION_COUNT]
    description = f"{machine}: {INSTRUCTION_COUNT:,} instructions assemble in {seconds:.2f} s"
    targets = timer.report_growth(f"{machine}, {INSTRUCTION_COUNT // 10:,} instructions")
    targets[f"{description}, under {MAX_ASSEMBLY_SECONDS}"] = seconds < MAX_ASSEMBLY_SECONDS
    return targets


def run_bulk_jobs(timer, size):
    def run_repeatedly(count, **settings):
        return [xor_program.run([number, 0], **settings).output for number in range(1, count + 1)]

    xor_program = tickwork.assemble(XOR_PROGRAM, "ourmips")
    numbers = range(100 * size, -1, -1)
    text = "\n".join(map(str, numbers))
    checks = [
        timer.time_job("short runs", size, run_repeatedly, size)[-1] == f"{size}\n",
        timer.time_job("short runs, sanitized", size, run_repeatedly, size, sanitize=True)[-1] == f"{size}\n",
    ]
    for name, program_input in {"a text": text, "a file": io.StringIO(text), "a range": numbers}.items():
        checks.append(
            timer.time_job(f"input from {name}", size, xor_program.run, program_input).output
            == f"{100 * size}\n"
        )
    append_program = tickwork.assemble(APPEND_PROGRAM, "nip")
    checks.append(
        timer.time_job("append to a string", size, append_program.run, set={"arg": 50 * size}).result == 0
    )
    if not all(checks):
        sys.exit(f"a job of size {size} gave a wrong answer: {checks}")


def measure_bulk_jobs(repeat_count):
    timer = JobTimer()
    for size in (1_000, 10_000) * repeat_count:
        run_bulk_jobs(timer, size)
    return timer.report_growth("in bulk")


def measure_big_integers():
    """Check that multiplication and division of big integers take subquadratic time."""
    timer = JobTimer()
    program = tickwork.assemble(DIVIDE_PROGRAM, "nip")
    for exponent in (150_000, 1_500_000):
        operand = 7**exponent
        if (
            timer.time_job("square, and divide again", exponent, program.run, set={"arg": operand}).result
            != operand
        ):
            sys.exit("a huge quotient is wrong")
    return timer.report_growth("127,000 digits", MAX_BIG_INTEGER_GROWTH)


def compute_fibonacci(n):
    return n if n < 2 else compute_fibonacci(n - 1) + compute_fibonacci(n - 2)


def report_python_tier_calls():
    """Print the cost of a NIP call in the Python tier, where strings or frames keep many programs."""
    timer = JobTimer()
    program = tickwork.load(PROGRAM_DIRECTORY / "recursion.nip")
    answer = timer.time_job("plain", 27, compute_fibonacci, 27)
    if timer.time_job("tickwork", 27, program.run, set={"arg": 27}, engine="python").result != answer:
        sys.exit("recursion.nip gave a wrong answer")
    ratio = timer.seconds["tickwork"][27] / timer.seconds["plain"][27]
    print(f"\nNIP's calls take {ratio:.0f} times as long as Python's, where they stay in Python")


def run_suite(repeat_count, work_directory):
    targets = measure_bulk_jobs(repeat_count) | measure_big_integers()
    report_python_tier_calls()
    for machine in GENERATORS:
        targets |= measure_long_programs(repeat_count, machine)
    return targets
