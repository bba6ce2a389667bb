"""Times whole processes that have no hot loop: start-up, long programs, and bulk input and output."""

import sys

from long_programs import generate_ourmips_variants
from measurement import NOISE_FACTOR, TICKWORK, time_interleaved

MAX_START_UP_RATIO = 5
INSTRUCTION_COUNT = 30_000
MAX_ASSEMBLY_SECONDS = 0.6
MIPS32_LINE_COUNT = 10_000
MAX_MIPS32_ASSEMBLY_SECONDS = 0.3

TWO_LINE_PROGRAMS = {
    "ourMIPS": ('sysout "hi"\nsysterm', b"hi\n"),
    "rm": ("r0+\nhalt", b"r0 = 1\n"),
    "asm": ("push 7\ninspect", b"[7]\n"),
    "nip": ("function main\nend", b""),
    "mips32.s": ("li $v0, 10\nsyscall", b""),
    "rv32.s": ("li a7, 10\necall", b""),
}
XOR_PROGRAM = "addi zero v0 0\nnext: sysin t0\nxor v0 t0 v0\nbgt t0 zero next\nsysout v0\nsysterm"


def measure_start_up(repeat_count, work_directory):
    """Time a two-line program of each machine, without and with starting the native engine."""
    targets = {}
    print(f"{'two lines':<10} {'Python ms':>10} {'tickwork ms':>12} {'x Python':>9} {'native ms':>10}")
    for extension, (source, answer) in TWO_LINE_PROGRAMS.items():
        path = work_directory / f"two.{extension}"
        path.write_text(source)

        def is_expected_output(stdout, answer=answer):
            return stdout.endswith(answer)

        candidates = [([sys.executable, "-c", "pass"], b"")]
        candidates += [
            ([TICKWORK, "run", path, f"--engine={engine}"], is_expected_output)
            for engine in ("auto", "native")
        ]
        python_ms, auto_ms, native_ms = (
            1000 * seconds for seconds in time_interleaved(candidates, 5 * repeat_count)
        )
        ratio = auto_ms / python_ms
        print(
            f"{extension:<10} {python_ms:>10.0f} {auto_ms:>12.0f} {ratio:>9.1f} {native_ms:>10.0f}",
            flush=True,
        )
        description = f"starting .{extension} takes {ratio:.1f} x bare Python, at most {MAX_START_UP_RATIO}"
        targets[description] = ratio <= MAX_START_UP_RATIO
    return targets


def compare_with_python(repeat_count, work_directory):
    """Time straight-line code, output and input, each beside a Python script that does the same."""
    numbers = "".join(f"{number}\n" for number in range(2_000_000, 0, -1)).encode()
    jobs = {
        "30,000 lines, run once": (
            "addi zero t0 0\n"
            + "".join(f"addi t0 t0 {n}\n" for n in range(INSTRUCTION_COUNT))
            + "sysout t0\nsysterm",
            "t = 0\n" + "".join(f"t += {n}\n" for n in range(INSTRUCTION_COUNT)) + "print(t)",
            b"",
            b"%d\n" % sum(range(INSTRUCTION_COUNT)),
        ),
        "print 2 million numbers": (
            "sysin t0\nnext: sysout t0\nsubi t0 t0 1\nbgt t0 zero next\nsysterm",
            "for n in range(int(input()), 0, -1): print(n)",
            b"2000000\n",
            numbers,
        ),
        "read 2 million numbers": (
            XOR_PROGRAM,
            "import sys\nv = 0\nfor line in sys.stdin: v ^= int(line)\nprint(v)",
            numbers + b"0\n",
            b"2000000\n",
        ),
    }
    targets = {}
    print(f"\n{'job':<24} {'tickwork s':>10} {'Python s':>9} {'time, x Python':>15}")
    for name, (program, script, stdin, expected) in jobs.items():
        (work_directory / "job.ourMIPS").write_text(program)
        (work_directory / "job.py").write_text(script)
        commands = [
            [TICKWORK, "run", work_directory / "job.ourMIPS"],
            [sys.executable, "-E", work_directory / "job.py"],
        ]
        seconds, python_seconds = time_interleaved(
            [(command, expected) for command in commands], repeat_count, stdin
        )
        ratio = seconds / python_seconds
        print(f"{name:<24} {seconds:>10.3f} {python_seconds:>9.3f} {ratio:>15.2f}", flush=True)
        if "numbers" in name:
            targets[f"{name} takes {ratio:.2f} x Python, at most 1"] = ratio <= NOISE_FACTOR
    return targets


def measure_assembly(repeat_count, work_directory):
    """Time `check` and `asm` on long OurMIPS programs."""
    targets = {}
    path = work_directory / "long.ourMIPS"
    print(f"\n{f'{INSTRUCTION_COUNT:,} instructions':<24} {'check s':>8} {'to hex s':>9} {'listing s':>10}")
    for variant, source in generate_ourmips_variants(INSTRUCTION_COUNT).items():
        path.write_text(source)
        candidates = [([TICKWORK, "check", path], b"")]
        for format_name in ("hex", "listing"):
            candidates.append(
                (
                    [TICKWORK, "asm", path, "--format", format_name],
                    lambda text: text.count(b"\n") > INSTRUCTION_COUNT,
                )
            )
        check_seconds, hex_seconds, listing_seconds = time_interleaved(candidates, repeat_count)
        print(f"{variant:<24} {check_seconds:>8.2f} {hex_seconds:>9.2f} {listing_seconds:>10.2f}", flush=True)
        description = f"`asm --format hex` on {variant} takes {hex_seconds:.2f} s"
        targets[f"{description}, under {MAX_ASSEMBLY_SECONDS}"] = hex_seconds < MAX_ASSEMBLY_SECONDS
    return targets


def generate_mips32_source():
    """Return `MIPS32_LINE_COUNT` lines of functions, with labels, comments and pseudo-instructions."""
    function_lines = [
        "function{n}: addiu $sp, $sp, -8  # the frame",
        "    sw $ra, 4($sp)",
        "    li $t0, {n}",
        "    la $t1, table",
        "loop{n}: lw $t2, {offset}($t1)",
        "    addu $v0, $v0, $t2  # the sum",
        "    addiu $t0, $t0, -1",
        "    bgtz $t0, loop{n}",
        "    lw $ra, 4($sp)",
        "    jr $ra",
    ]
    template = "\n".join(function_lines) + "\n"
    function_count = MIPS32_LINE_COUNT // len(function_lines)
    functions = "".join(template.format(n=n, offset=4 * n) for n in range(function_count))
    return f".data\ntable: .space {4 * function_count}\n.text\nmain: li $v0, 10\nsyscall\n{functions}"


def measure_mips32_assembly(repeat_count, work_directory):
    """Time `asm` on a long MIPS32 program."""
    path = work_directory / "long.mips"
    path.write_text(generate_mips32_source())
    command = [TICKWORK, "asm", path, "--format", "hex"]
    (seconds,) = time_interleaved(
        [(command, lambda text: text.count(b"\n") > MIPS32_LINE_COUNT)], repeat_count
    )
    description = f"`asm --format hex` on {MIPS32_LINE_COUNT:,} lines of MIPS32 takes {seconds:.2f} s"
    return {f"{description}, under {MAX_MIPS32_ASSEMBLY_SECONDS}": seconds < MAX_MIPS32_ASSEMBLY_SECONDS}


def run_suite(repeat_count, work_directory):
    return (
        measure_start_up(repeat_count, work_directory)
        | compare_with_python(repeat_count, work_directory)
        | measure_assembly(repeat_count, work_directory)
        | measure_mips32_assembly(repeat_count, work_directory)
    )
