"""Generates programs of any length for every machine, with labels, branches and calls, but no loops."""

import random
from typing import NamedTuple


class GeneratedProgram(NamedTuple):
    source: str
    # The number that the program prints, or else its r0 or its result.
    answer: int


def generate_ourmips(instruction_count):
    generator = random.Random(instruction_count)
    total = 0
    lines = ["macro push value", "sto sp value 0", "subi sp sp 1", "endmacro", "alias total = s0"]
    lines.append("addi zero total 0")
    for part in range(instruction_count // 10):
        a, b, c = generator.sample([f"t{number}" for number in range(10)], 3)
        number = generator.randrange(1, 30_000)
        shift = generator.randrange(4)
        total += number + (number << shift)
        lines += [
            f"part{part}: addi zero {a} {number}  # part {part}",
            f"shli {a}, {b}, {shift}",
            f"push {b}",
            f"beq {a} zero part{part}",
            f"ldd sp {c} 1",
            f"add total {c} total",
            f"add total {a} total",
            f"xor {a} {b} {c}",
            "addi sp sp 1",
        ]
    return GeneratedProgram("\n".join([*lines, "sysout total", "systerm"]), (total + 2**31) % 2**32 - 2**31)


def generate_ourmips_variants(instruction_count):
    """Return sources in several styles, by the style's name. They assemble, but are not meant to run."""
    generator = random.Random(instruction_count)
    names = [f"{kind}{number}" for kind in "ts" for number in range(8)]

    def generate_instruction():
        a, b, c = generator.choices(names, k=3)
        if generator.random() < 0.5:
            return f"{generator.choice(['add', 'sub', 'xor', 'and'])} {a}, {b}, {c}"
        return (
            f"{generator.choice(['addi', 'subi', 'ldd', 'sto'])} {a}, {b}, {generator.randrange(-999, 999)}"
        )

    def generate_commented_block(part):
        lines = [
            generate_instruction(),
            generate_instruction(),
            generate_instruction(),
            f"beq t0, t1, part{part}",
        ]
        return f"part{part}:\n" + "".join(
            f"    {line:<24} # step {part}.{index}\n" for index, line in enumerate(lines)
        )

    max_macro = "macro larger a b c\nadd a zero c\nbgt a b done\nadd b zero c\ndone:\nendmacro\n"
    bodies = {
        "plain": [generate_instruction() for _ in range(instruction_count)],
        "labels, comments": map(generate_commented_block, range(instruction_count // 4)),
        "macro calls": [
            max_macro,
            *(f"larger {' '.join(generator.sample(names, 3))}" for _ in range(instruction_count // 3)),
        ],
    }
    prologue = [f"addi zero {name} 0" for name in names]
    return {shape: "\n".join([*prologue, *body, "systerm"]) for shape, body in bodies.items()}


def generate_register(instruction_count):
    generator = random.Random(instruction_count)
    lines = []
    for part in range(instruction_count // 5):
        a, b = generator.sample(range(1, 20), 2)
        lines += [
            f"part{part}: r{a}+  // part {part}",
            f"r{b}+ -> take{part}",
            f"take{part}: r{a}- -> , part{part}",
            f"r{b}- -> +1, part{part}",
            "r0+",
        ]
    return GeneratedProgram("\n".join([*lines, "halt"]), instruction_count // 5)


def generate_stack(instruction_count):
    generator = random.Random(instruction_count)
    total = 0
    lines = ["push 0"]
    for part in range(instruction_count // 9):
        number = generator.randrange(1, 30_000)
        local = generator.randrange(8)
        total += 2 * number
        lines += [f"push {number} ; part {part}", f"store {local}", f"load {local}", f"jz end{part}"]
        lines += [f"load {local}", "call twice", "add", f"end{part}:", "dup", "store 9"]
    return GeneratedProgram("\n".join([*lines, "int 0", "ret", "twice:", "dup", "add", "ret"]), total)


def generate_nip(instruction_count):
    generator = random.Random(instruction_count)
    total = 0
    lines = []
    part_count = instruction_count // 8
    for part in range(part_count):
        number = generator.randrange(1, 30_000)
        total += 2 * number + 1
        lines += [f"function part{part}", f"slot a = {number}, b", "cle a, done ; never", "add a, a, b"]
        lines += ["add arg, b, arg", "mul a, 3, b", "sub b, a, b", "cle b, done", "add arg, 1, arg"]
        lines += ["done:", "end"]
    lines += [
        "function main",
        "store 0, arg",
        *(f"apply part{part}, arg, arg" for part in range(part_count)),
        "end",
    ]
    return GeneratedProgram("\n".join(lines), total)


GENERATORS = {
    "ourmips": generate_ourmips,
    "register": generate_register,
    "stack": generate_stack,
    "nip": generate_nip,
}
