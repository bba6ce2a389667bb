"""Generates random register machine programs.

A program is a list of instructions: (register, target) is an increment, (register, target, zero target) is a
decrement, and () is a halt.
"""

import itertools
import re

import tickwork

REGISTER_COUNT = 5


def generate_unstructured_program(rng):
    """Return a program with arbitrary edges, so that loops share headers and have several entries."""
    size = rng.choice([2, 4, 7, 12])

    def choose_target(address):
        return rng.choice(
            [address + 1, address + 1, rng.randrange(size + 1), max(0, address - rng.randrange(3))]
        )

    code = []
    for address in range(size):
        register = rng.randrange(rng.choice([2, REGISTER_COUNT]))
        targets = [choose_target(address) for _ in range(rng.choice([1, 2, 2]))]
        code.append((register, *targets))
    halt_count = rng.choice([0, 1, 1, 1])
    return code + [()] * halt_count


def generate_nested_loops(rng):
    """Return a structured program: nested loops around calls of library macros."""
    label_numbers = itertools.count()

    def generate_block(depth, exit_label):
        return "\n".join(generate_statement(depth, exit_label) for _ in range(rng.choice([1, 1, 2, 3])))

    def generate_statement(depth, exit_label):
        a, b, c, d = (f"r{number}" for number in rng.sample(range(REGISTER_COUNT), 4))
        header = f"top{next(label_numbers)}"
        end = f"end{next(label_numbers)}"
        exit_tests = [f"{a}- -> , {end}"] * 3 + [f"halve({a}) -> , {end}", f"subtract({a}, {b}) -> , {end}"]
        if depth and rng.random() < 0.6:
            exit_test = rng.choice(exit_tests)
            body = generate_block(depth - 1, end)
            return f"{header}: {exit_test}\n{body}\n{c}+ {c}- -> {header}\n{end}:"
        return rng.choice(
            [
                f"{a}+",
                f"{a}+",
                f"{a}-",
                f"{a}- -> , {exit_label}",
                f"zero({a})",
                f"double({a})",
                f"halve({a})",
            ]
            + [f"{macro}({a}, {b})" for macro in ("move", "add", "add", "copy", "subtract", "pop", "compare")]
            + [f"multiply({a}, {b}, {c})", f"divide({a}, {b}, {c}, {d})"]
        )

    source = f"{generate_block(rng.choice([1, 2, 3]), 'done')}\ndone: halt"
    return _parse_listing(tickwork.assemble(source, "register").disassemble())


def _parse_listing(listing):
    """Convert the disassembly `listing` to a program. Scratch registers get the next free numbers."""
    register_numbers = {f"R{number}": number for number in range(REGISTER_COUNT)}
    code = []
    for line in listing.splitlines():
        if match := re.fullmatch(r"L\d+: (\w+)[+-] -> (.*)", line):
            register = register_numbers.setdefault(match[1], len(register_numbers))
            code.append((register, *map(int, re.findall(r"\d+", match[2]))))
        else:
            code.append(())
    return code


def format_source(code):
    """Return the source text of `code`. The line number of an instruction is its address plus 1."""
    lines = []
    for instruction in code:
        match instruction:
            case register, target:
                lines.append(f"r{register}+ -> {target}")
            case register, target, zero_target:
                lines.append(f"r{register}- -> {target}, {zero_target}")
            case _:
                lines.append("halt")
    return "\n".join(lines)
