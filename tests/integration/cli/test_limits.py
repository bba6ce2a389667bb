"""Input that exceeds a limit gets a message that names it, from a process with capped memory and CPU time."""

import re
import resource
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
from support.downloads import create_zip
from support.project import PROJECT_ROOT, TICKWORK_COMMAND

from tickwork import limits

SPEC_CASE = '[[case]]\noutput = "1"\n'


class LimitCase(NamedTuple):
    # The name of a constant in `tickwork.limits`.
    limit_name: str
    # `FILE` stands for `file_name`, and `<FILE` redirects standard input.
    command: str
    file_name: str
    # Takes the limit plus 1. It returns the file's content, or a directory's contents by file name.
    create_content: Callable[[int], str | bytes | dict]
    exit_code: int
    message: str


def repeat_template(template, count):
    """Concatenate `count` copies of `template`, with the index as `{n}` and the index plus 1 as `{next}`."""
    return "".join(template.format(n=n, next=n + 1) for n in range(count))


def create_macro_chain(leaf_body, depth, call_count, parentheses=""):
    """Return source with `depth` macros that each call the previous one `call_count` times."""
    level = f"macro m{{next}}{parentheses}\n" + f"m{{n}}{parentheses}\n" * call_count + "endmacro\n"
    return (
        f"macro m0{parentheses}\n{leaf_body}\nendmacro\n{repeat_template(level, depth)}m{depth}{parentheses}"
    )


def wrap_in_main(body):
    return f"function main\n{body}\nend\n"


def create_empty_files(count):
    return {f"{n}.rm": "" for n in range(count)}


def create_included_files(count):
    """Return `count` empty NIP files, and `p.nip`, which includes all of them."""
    files = {f"{n}.nip": "" for n in range(count)}
    return files | {"p.nip": repeat_template('include "{n}.nip"\n', count) + wrap_in_main("")}


CHECK = "check FILE"
RUN = "run FILE"
GRADE = "grade s.toml FILE"
BITS_MESSAGE = "16,777,216 bits"
DEPTH_MESSAGE = "deeper than the limit of 100"
LIMIT_CASES = [
    LimitCase(*row)
    for row in [
        ("MAX_FILE_BYTES", CHECK, "p.rm", lambda n: " " * n, 2, "20 MiB"),
        ("MAX_FILE_BYTES", "check /dev/zero --machine nip", "p", str, 2, "20 MiB"),
        ("MAX_FILE_BYTES", "run ok.ourMIPS --memory /dev/zero", "p", str, 2, "20 MiB"),
        ("MAX_FILE_BYTES", "grade /dev/zero ok.ourMIPS", "p", str, 2, "20 MiB"),
        ("MAX_FILE_BYTES", "decode @/dev/zero", "p", str, 2, "20 MiB"),
        ("MAX_FILE_BYTES", "fmt - --machine stack <FILE", "p", lambda n: " " * n, 2, "20 MiB"),
        ("MAX_FILE_BYTES", "check FILE/p.rm", "p.zip", lambda n: create_zip({"p.rm": " " * n}), 2, "20 MiB"),
        ("MAX_FILE_BYTES", GRADE, "c.zip", lambda n: create_zip({"a.zip": " " * n, "b.rm": ""}), 1, "20 MiB"),
        (
            "MAX_INSTRUCTIONS",
            CHECK,
            "p.ourMIPS",
            lambda n: create_macro_chain("systerm", 60, 2),
            3,
            "500,000 instructions",
        ),
        (
            "MAX_INSTRUCTIONS",
            CHECK,
            "p.rm",
            lambda n: create_macro_chain("r0+\n" * 4, 60, 2, "()"),
            3,
            "500,000 instructions",
        ),
        ("MAX_INSTRUCTIONS", CHECK, "p.asm", lambda n: "dup\n" * n, 3, "500,000 instructions"),
        (
            "MAX_INSTRUCTIONS",
            CHECK,
            "p.nip",
            lambda n: wrap_in_main("ret 1\n" * (n // 2 + 1)),
            3,
            "500,000 instructions",
        ),
        ("MAX_INSTRUCTIONS", CHECK, "p.bytecode", lambda n: f"1{'0' * 31}\n" * n, 3, "500,000 instructions"),
        ("MAX_INSTRUCTIONS", CHECK, "p.nip", lambda n: wrap_in_main(f"dict @{n}"), 3, "500,000 slots"),
        ("MAX_INSTRUCTIONS", "decode @FILE", "p", lambda n: f"2^{n} - 1", 2, "500,000 items"),
        (
            "MAX_EXPANDED_TOKENS",
            CHECK,
            "p.mips",
            lambda n: ".eqv A0 1\n" + repeat_template(".eqv A{next} A{n} A{n}\n", 60) + "li $t0, A60",
            3,
            "2,000,000 tokens",
        ),
        ("MAX_INITIALIZED_BYTES", CHECK, "p.mips", lambda n: f".data\n.byte 1:{n}", 3, "33,554,432"),
        ("MAX_RESERVED_BYTES", CHECK, "p.rv32", lambda n: f".data\n.space {n}", 3, "268,435,456"),
        ("MAX_EXPANDED_ITEMS", CHECK, "p.ourMIPS", lambda n: create_macro_chain("", 60, 2), 3, "2,000,000"),
        (
            "MAX_MACRO_DEPTH",
            CHECK,
            "p.ourMIPS",
            lambda n: create_macro_chain("systerm", n, 1),
            3,
            DEPTH_MESSAGE,
        ),
        ("MAX_MACRO_DEPTH", CHECK, "p.ourMIPS", lambda n: "macro m\n" * n, 3, DEPTH_MESSAGE),
        ("MAX_MACRO_DEPTH", CHECK, "p.rm", lambda n: create_macro_chain("r0+", n, 1, "()"), 3, DEPTH_MESSAGE),
        ("MAX_PROGRAM_FILES", "check FILE/p.nip", "f", create_included_files, 3, "100 files"),
        ("MAX_DIAGNOSTICS", CHECK, "p.nip", lambda n: wrap_in_main("oops\n" * n), 3, "giving up after"),
        ("MAX_REGISTERS", CHECK, "p.rm", lambda n: repeat_template("r{n}+\n", n), 3, "30,000 registers"),
        ("MAX_REGISTERS", CHECK, "p.asm", lambda n: repeat_template("load {n}\n", n), 3, "30,000 locals"),
        (
            "MAX_COMPUTED_BITS",
            CHECK,
            "p.rm",
            lambda n: "init r 2^16000000\n" * (n // 10**5),
            3,
            "numbers together",
        ),
        (
            "MAX_EXPRESSION_DEPTH",
            CHECK,
            "p.rm",
            lambda n: f'eval "" r ::= {"(" * n}1{")" * n};',
            3,
            DEPTH_MESSAGE,
        ),
        ("MAX_EXPRESSION_DEPTH", "decode @FILE", "p", lambda n: "(" * n + "1" + ")" * n, 2, DEPTH_MESSAGE),
        ("MAX_EXPRESSION_DEPTH", "debug ok.ourMIPS <FILE", "p", lambda n: f"p {'-' * n}1", 0, DEPTH_MESSAGE),
        (
            "MAX_EXPRESSION_CHARACTERS",
            "debug ok.ourMIPS <FILE",
            "p",
            lambda n: f"p 1{' ' * 99 * n}+1",
            0,
            "2,000 char",
        ),
        ("MAX_INTEGER_BITS", CHECK, "p.rm", lambda n: f"init r 2^{n}", 3, BITS_MESSAGE),
        ("MAX_INTEGER_BITS", CHECK, "p.asm", lambda n: "push " + "9" * (n // 3), 3, BITS_MESSAGE),
        (
            "MAX_INTEGER_BITS",
            CHECK,
            "p.nip",
            lambda n: wrap_in_main("ret " + "9" * (n // 3)),
            3,
            BITS_MESSAGE,
        ),
        ("MAX_INTEGER_BITS", "run ok.ourMIPS --set t0=9^9^9", "p", str, 2, BITS_MESSAGE),
        ("MAX_INTEGER_BITS", "encode FILE", "p.rm", lambda n: "r99+", 2, BITS_MESSAGE),
        (
            "MAX_INTEGER_BITS",
            RUN,
            "p.rm",
            lambda n: 'init r 2\nl: eval "" r ::= r * r; -> l',
            4,
            BITS_MESSAGE,
        ),
        ("MAX_INTEGER_BITS", RUN, "p.asm", lambda n: "push 2\nl: dup\nmul\njmp l", 4, BITS_MESSAGE),
        (
            "MAX_INTEGER_BITS",
            RUN,
            "p.nip",
            lambda n: wrap_in_main("slot a = 2\nl: mul a, a, a\ncnt l"),
            4,
            BITS_MESSAGE,
        ),
        ("MAX_INTEGER_CHARACTERS", "run ok.asm <FILE", "p", lambda n: "9" * n, 4, BITS_MESSAGE),
        ("MAX_NUMBER_CHARACTERS", "run ok.ourMIPS <FILE", "p", lambda n: "9" * n, 1, "200 characters"),
        ("MAX_CALL_DEPTH", RUN, "p.asm", lambda n: "f: call f\ndup", 1, "2,000,000"),
        ("MAX_CALL_DEPTH", RUN, "p.nip", lambda n: wrap_in_main("apply main, 0, arg"), 1, "2,000,000"),
        ("MAX_STACK_VALUES", RUN, "p.asm", lambda n: "l: push 1\njmp l", 4, "16,777,216 values"),
        (
            "MAX_FRAME_VALUES",
            "run FILE --max-memory 1000",
            "p.asm",
            lambda n: (
                "f:"
                + repeat_template("push 1\nstore {n}\n", 40)
                + "call f\n"
                + repeat_template("load {n}\n", 40)
            ),
            4,
            "67,108,864 values",
        ),
        (
            "MAX_CHANNELS",
            RUN,
            "p.nip",
            lambda n: wrap_in_main('l: start "console", "stdout", arg\ncnt l'),
            4,
            "500 channels",
        ),
        (
            "DEFAULT_MEMORY_BYTES",
            RUN,
            "p.ourMIPS",
            lambda n: "l: sto t0 t0 0\naddi t0 t0 999\njmp l",
            4,
            "512 MiB",
        ),
        ("DEFAULT_MEMORY_BYTES", RUN, "p.nip", lambda n: wrap_in_main(f"string {n}, arg"), 4, "512 MiB"),
        (
            "DEFAULT_MEMORY_BYTES",
            RUN,
            "p.nip",
            lambda n: wrap_in_main('slot s = "a"\nl: join s, s, s\ncnt l'),
            4,
            "512 MiB",
        ),
        (
            "DEFAULT_MEMORY_BYTES",
            RUN,
            "p.rm",
            lambda n: repeat_template('eval "" r{n} ::= {n} << 2**23;', 3000),
            4,
            "512 MiB",
        ),
        (
            "MAX_FRACTION_WORK",
            RUN,
            "root.rm",
            lambda n: 'eval "" r ::= Math.sqrt(2 ** 9000000);',
            4,
            "a root",
        ),
        (
            "MAX_FRACTION_WORK",
            RUN,
            "power.rm",
            lambda n: 'eval "" r ::= (3 / 2) ** 2000000;',
            4,
            "a fraction",
        ),
        (
            "MAX_FRACTION_WORK",
            RUN,
            "part.rm",
            lambda n: 'eval "" r ::= 3 ** 700000 / 7 ** 400000;',
            4,
            "a fraction",
        ),
        ("MAX_MEMORY_BYTES", "run ok.asm --max-memory 3073", "p", str, 2, "3072"),
        (
            "MAX_CAPTURED_CHARACTERS",
            "run FILE --json",
            "p.asm",
            lambda n: f'push "{"x" * 9999}"\nl: inspect\njmp l',
            4,
            "67,108,864 characters",
        ),
        (
            "MAX_INPUT_LINE_BYTES",
            "run FILE --input /dev/zero",
            "p.mips",
            lambda n: "li $v0, 8\nsyscall",
            4,
            "8 MiB",
        ),
        (
            "MAX_RANDOM_STREAMS",
            RUN,
            "p.mips",
            lambda n: "li $v0, 40\nl: syscall\naddiu $a0, $a0, 1\nj l",
            4,
            "100,000 random",
        ),
        (
            "MAX_BITMAP_PIXELS",
            "run FILE --screenshot p.png --bitmap width=4097",
            "p.mips",
            lambda n: "nop",
            2,
            "4096",
        ),
        (
            "MAX_FILE_DESCRIPTORS",
            "run FILE --allow-dir . --json",
            "p.mips",
            lambda n: (
                '.data\nname: .asciiz "p.mips"\n.text\nla $a0, name\nl: move $s0, $v0\nli $v0, 13\nsyscall\n'
                "bgez $v0, l\nmove $a0, $s0\nli $v0, 1\nsyscall"
            ),
            0,
            '"output": "31"',
        ),
        (
            "MAX_WRITTEN_FILE_BYTES",
            "run FILE --allow-dir .",
            "p.rv32",
            lambda n: (
                '.data\nname: .string "out"\n.text\nla a0, name\nli a1, 1\nli a7, 1024\necall\n'
                f"li a1, {n}\nli a7, 62\necall\nli a0, 3\nla a1, name\nli a2, 1\nli a7, 64\necall"
            ),
            4,
            "1024 MiB",
        ),
        ("MAX_GRAPH_ELEMENTS", "graph FILE -o p.svg", "p.rm", lambda n: "r+\n" * (n // 2), 2, "3,000"),
        ("MAX_SERVED_FILES", "serve FILE --no-browser --port 0", "f", create_empty_files, 2, "2,000"),
        ("MAX_CASES", "grade FILE ok.asm", "p.toml", lambda n: SPEC_CASE * n, 2, "10,000 cases"),
        (
            "MAX_SPEC_NUMBERS",
            "grade FILE ok.asm",
            "p.toml",
            lambda n: f'{SPEC_CASE}generate = 1\ninput = "{n} of 1..2"',
            2,
            "1,000,000 numbers",
        ),
        ("MAX_SUBMISSION_BYTES", GRADE, "p.rm", lambda n: "halt".ljust(n), 1, "1 MiB"),
        *(
            (name, f"run FILE {option}", "p.mips", lambda n: "nop", 2, message)
            for name, option, message in [
                ("MAX_CACHE_BYTES", "--dcache size=128MiB", "67,108,864"),
                ("MAX_CACHE_LINES", "--dcache size=4MiB", "131,072"),
                ("MAX_DIAGRAM_STEPS", "--diagram 1..201", "200 steps"),
                ("MAX_MISS_PENALTY", "--dcache penalty=1000001", "1,000,000"),
                ("MAX_PREDICTOR_ENTRIES", "--predictor 2bit,entries=1048577", "1,048,576"),
                ("MAX_PREDICTOR_HISTORY", "--predictor gshare,history=31", "to 30"),
            ]
        ),
        (
            "MAX_SWEEP_RUNS",
            "sweep FILE --vary dcache.penalty=0..100",
            "p.mips",
            lambda n: "nop",
            2,
            "at most 100",
        ),
        (
            "MAX_CLASS_FILES",
            GRADE,
            "c.zip",
            lambda n: create_zip(create_empty_files(n), zipfile.ZIP_STORED),
            1,
            "100,000 files",
        ),
        (
            "MAX_STUDENT_FILES",
            GRADE,
            "c.zip",
            lambda n: create_zip({"a.zip": create_zip(create_empty_files(n))}),
            1,
            "2,000 files",
        ),
    ]
]
# These constants reject no input, or apply only in the browser.
UNTESTED_CONSTANTS = {"MIB", "MAX_HISTORY_BYTES", "MAX_DIRECTORY_DEPTH", "BROWSER_MEMORY_BYTES"}
UNTESTED_CONSTANTS |= {"BROWSER_SHADOWED_MEMORY_BYTES", "MAX_PROJECT_BYTES", "MAX_PROJECT_FILES"}
# Reaching this one takes too much memory, so tests/integration/models lowers it.
UNTESTED_CONSTANTS.add("MAX_BLOCK_SET_ELEMENTS")


def set_resource_limits():
    # Unlike RLIMIT_AS, RLIMIT_DATA does not count the address space that wasmtime reserves.
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize(
    "case", LIMIT_CASES, ids=lambda case: f"{case.limit_name} {case.command} {case.file_name}"
)
def test_input_past_a_limit_is_rejected(case, write_file):
    write_file(SPEC_CASE, "s.toml")
    write_file("sysin t0\nsysterm", "ok.ourMIPS")
    write_file("int 1", "ok.asm")
    content = case.create_content(getattr(limits, case.limit_name) + 1)
    if isinstance(content, dict):
        Path(case.file_name).mkdir()
        for name, text in content.items():
            write_file(text, f"{case.file_name}/{name}")
    else:
        write_file(content, case.file_name)
    command, _, stdin_path = case.command.replace("FILE", case.file_name).partition("<")
    stdin = Path(stdin_path).read_bytes() if stdin_path else b""
    process = subprocess.run(
        [TICKWORK_COMMAND, *command.split()],
        input=stdin,
        capture_output=True,
        preexec_fn=set_resource_limits,
        timeout=300,
    )
    output = (process.stderr + process.stdout[:2000]).decode()
    assert process.returncode == case.exit_code, output
    assert case.message in output
    assert "Traceback" not in output


def test_every_limit_has_a_case():
    assert set(filter(str.isupper, vars(limits))) - UNTESTED_CONSTANTS == {
        case.limit_name for case in LIMIT_CASES
    }


def test_manual_documents_every_limit():
    page = (PROJECT_ROOT / "docs/limits.md").read_text(encoding="utf-8")
    documented = {int(digits.replace(",", "")) for digits in re.findall(r"\d[\d,]*", page)}
    documented |= {2 ** int(digits) for digits in re.findall(r"2\^(\d+)", page)}
    documented |= {
        int(digits.replace(",", "")) * limits.MIB for digits in re.findall(r"(\d[\d,]*) MiB", page)
    }
    undocumented = {
        name for name, value in vars(limits).items() if name.isupper() and value not in documented
    }
    # This limit is derived from MAX_INTEGER_BITS.
    assert undocumented == {"MAX_INTEGER_CHARACTERS"}
