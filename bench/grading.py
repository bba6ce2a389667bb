"""Grades OurMIPS and MIPS32 classes on 20 cases. A fifth are invalid, loop infinitely or print too much."""

import csv
import os
import random
import zipfile
from statistics import median

from measurement import TICKWORK, measure_peak_megabytes, time_process

STUDENT_COUNT = 300
CASE_COUNT = 20
MAX_SECONDS = 5
MAX_TIME_GROWTH = 11
MAX_MEMORY_GROWTH = 1.25

SPEC = f"""
reference = "solution.ourMIPS"
compare = "numbers"
[[case]]
generate = {CASE_COUNT}
input = "2..200 2..200"
"""
PROLOGUE = 'sysout "Two numbers, says student {number}:"\nsysin {a}\nsysin {b}\naddi zero {sum} 0\n'
REPEATED_ADDITION = "again: add {sum} {a} {sum}\nsubi {b} {b} 1\nbgt {b} zero again\nsysout {sum}\nsysterm"
SHIFT_AND_ADD = """addi zero {one} 1
again: and {b} {one} {bit}
beq {bit} zero shift
add {sum} {a} {sum}
shift: shli {a} {a} 1
shri {b} {b} 1
bneq {b} zero again
sysout {sum}
systerm"""
# Each program is paired with its expected status. Of the infinite loops, only the first can be solved.
FAULTY_PROGRAMS = [
    (REPEATED_ADDITION.replace("subi", "subbi"), "invalid"),
    (REPEATED_ADDITION.replace("systerm", ""), "failed"),
    (REPEATED_ADDITION.replace("subi {b} {b} 1\n", ""), "failed"),
    (SHIFT_AND_ADD.replace("bneq {b} zero again", "jmp again"), "failed"),
    ("again: sto sp {a} 0\nsubi sp sp 1\njmp again", "failed"),
    ("again: add {sum} {a} {sum}\nsysout {sum}\njmp again", "failed"),
]

MIPS32_SPEC = SPEC.replace("solution.ourMIPS", "solution.asm")
MIPS32_PROLOGUE = """.data
prompt: .asciiz "Two numbers, says student {number}: "
.text
main: la $a0, prompt
li $v0, 4
syscall
li $v0, 5
syscall
move {a}, $v0
li $v0, 5
syscall
move {b}, $v0
li {sum}, 0
"""
MIPS32_EPILOGUE = "move $a0, {sum}\nli $v0, 1\nsyscall\nli $v0, 10\nsyscall\n"
MIPS32_ADDITION = "again: addu {sum}, {sum}, {a}\naddiu {b}, {b}, -1\nbgtz {b}, again\n"
MIPS32_SHIFTS = """again: andi {bit}, {b}, 1
beqz {bit}, shift
addu {sum}, {sum}, {a}
shift: sll {a}, {a}, 1
srl {b}, {b}, 1
bnez {b}, again
"""
MIPS32_ENDLESS_PROGRAMS = [
    MIPS32_ADDITION.replace("addiu {b}, {b}, -1\n", ""),
    MIPS32_SHIFTS.replace("bnez {b}, again", "j again"),
    MIPS32_SHIFTS.replace("srl {b}, {b}, 1\n", ""),
]


def write_mips32_class(path, student_count):
    """Write `student_count` programs to the zip file `path`, a fifth endless, and return their statuses."""
    generator = random.Random(student_count)
    statuses = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(student_count):
            body = generator.choice(
                [MIPS32_ADDITION, MIPS32_SHIFTS] if number % 5 else MIPS32_ENDLESS_PROGRAMS
            )
            registers = generator.sample([f"${index}" for index in range(8, 26)], 4)
            names = dict(zip(["a", "b", "sum", "bit"], registers, strict=True))
            source = (MIPS32_PROLOGUE + body + MIPS32_EPILOGUE).format(number=number, **names)
            archive.writestr(f"Student_{number}_assignsubmission_file/multiply.asm", source)
            statuses[f"Student ({number})"] = "passed" if number % 5 else "failed"
    return statuses


def write_mips32_spec(work_directory):
    """Write the spec and the solution of the MIPS32 class to `work_directory`."""
    (work_directory / "spec.toml").write_text(MIPS32_SPEC)
    solution = MIPS32_PROLOGUE + MIPS32_ADDITION + MIPS32_EPILOGUE
    (work_directory / "solution.asm").write_text(solution.format(number=0, a="$t0", b="$t1", sum="$t2"))


def write_class(path, student_count):
    """Write `student_count` distinct programs to the zip file `path`, and return their expected statuses."""
    generator = random.Random(student_count)
    statuses = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(student_count):
            correct_program = generator.choice([REPEATED_ADDITION, SHIFT_AND_ADD]), "passed"
            body, status = (
                correct_program if number % 5 else FAULTY_PROGRAMS[number // 5 % len(FAULTY_PROGRAMS)]
            )
            registers = generator.sample([f"r{index}" for index in range(2, 26)], 5)
            names = dict(zip(["a", "b", "sum", "one", "bit"], registers, strict=True))
            source = (PROLOGUE + body).format(number=number, **names)
            archive.writestr(f"Student_{number}_assignsubmission_file/multiply.ourMIPS", source)
            statuses[f"Student ({number})"] = status
    return statuses


def measure_grading(student_count, repeat_count, work_directory, write_programs=write_class):
    """Return the seconds to grade and write every report, and the megabytes of the largest process."""
    statuses = write_programs(work_directory / "class.zip", student_count)
    command = [TICKWORK, "grade", work_directory / "spec.toml", work_directory / "class.zip", "--jobs=2"]
    command += [
        f"--{kind}={work_directory / f'report.{kind}'}" for kind in ("csv", "junit", "html", "feedback")
    ]
    seconds = median(time_process(command, exit_code=1).seconds for _ in range(repeat_count))
    with (work_directory / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        if {row["student"]: row["status"] for row in csv.DictReader(file)} != statuses:
            raise SystemExit(f"{command} gave wrong scores")
    peak_megabytes = measure_peak_megabytes(command, b"points", exit_code=1)
    print(f"{student_count:>11,} {seconds:>8.2f} {peak_megabytes:>6.0f}", flush=True)
    return seconds, peak_megabytes


def run_suite(repeat_count, work_directory):
    (work_directory / "spec.toml").write_text(SPEC)
    names = {"number": 0, "a": "a0", "b": "a1", "sum": "v0"}
    (work_directory / "solution.ourMIPS").write_text((PROLOGUE + REPEATED_ADDITION).format(**names))
    print(f"{'submissions':>11} {'seconds':>8} {'MB':>6}   on 2 of {os.cpu_count()} cores")
    seconds, peak_megabytes = measure_grading(STUDENT_COUNT, repeat_count, work_directory)
    large_class_seconds, large_class_megabytes = measure_grading(10 * STUDENT_COUNT, 1, work_directory)
    time_growth = large_class_seconds / seconds
    memory_growth = large_class_megabytes / peak_megabytes
    write_mips32_spec(work_directory)
    mips32_seconds, _ = measure_grading(STUDENT_COUNT, repeat_count, work_directory, write_mips32_class)
    return {
        f"the MIPS32 class takes {mips32_seconds:.2f} s, under {MAX_SECONDS}": mips32_seconds < MAX_SECONDS,
        f"{STUDENT_COUNT} x {CASE_COUNT} cases in {seconds:.2f} s, under {MAX_SECONDS}": seconds
        < MAX_SECONDS,
        f"10 x the class takes {time_growth:.1f} x the time, at most {MAX_TIME_GROWTH}": time_growth
        <= MAX_TIME_GROWTH,
        f"10 x the class takes {memory_growth:.2f} x the memory, at most {MAX_MEMORY_GROWTH}": memory_growth
        <= MAX_MEMORY_GROWTH,
    }
