"""Generates random NIP programs whose slots change type inside hot loops.

A program maps each function name to (initial slot values, code). An instruction is (mnemonic, *operands). As
an operand, "@1" is a slot, "f1" is a function and "l1" is a label. The entry ("l1",) defines that label.
"""

import itertools

SLOT_COUNT = 6
CONDITIONAL_BRANCHES = ["ceq", "cgt", "cge", "clt", "cle", "cbtm"]
EDGE_VALUES = [2**62 - 1, -(2**62), 2**63 - 9, -(2**63), 10**30, 63, 64, -65, 2**14, 2**30]


def generate_program(rng):
    """Return a program with the functions `main`, `f1` and `f2`."""
    function_names = ["main", "f1", "f2"]
    labels = (f"l{number}" for number in itertools.count())
    object_probability = rng.choice([0, 0.03, 0.3])

    def choose_slot():
        return f"@{rng.randint(1, 3)}"

    def choose_special_value():
        return rng.choice([None, b"", b"ab\xff\n", b"b", "f1", "f2", rng.choice(EDGE_VALUES)])

    def choose_operand():
        if rng.random() < object_probability / 4:
            return choose_special_value()
        return rng.choice([choose_slot(), choose_slot(), "@0", rng.randint(-3, 9)])

    def generate_block(depth):
        return [instruction for _ in range(rng.randint(1, 3)) for instruction in generate_statement(depth)]

    def generate_object_statement(label, end_label):
        """Return instructions that use strings, dictionaries, frames, labels or bottom."""
        return rng.choice(
            [
                [("store", choose_special_value(), choose_slot())],
                [
                    ("cbtm", (tested_slot := choose_slot()), label),
                    ("cnt", end_label),
                    (label,),
                    ("store", 2, tested_slot),
                    (end_label,),
                ],
                [
                    ("join", choose_slot(), b"ab", "@3"),
                    ("split", "@3", rng.randint(0, 3), "@3", choose_slot()),
                ],
                [
                    ("string", 3, "@3"),
                    ("find", "@3", b"\0", choose_slot()),
                    ("fetch", "@3", choose_operand(), rng.randint(0, 2), "@2"),
                ],
                [
                    ("dict", "@3"),
                    ("put", "@3", 1, choose_operand()),
                    ("put", "@3", 1, choose_operand()),
                    ("get", "@3", 1, choose_slot()),
                ],
                [
                    ("close", "f1", rng.randint(0, 7), choose_operand(), "@3"),
                    ("apply", "@3", 1, choose_slot()),
                ],
                [("apply", choose_slot(), 2, choose_slot())],
                [("store", label, "@3"), ("cnt", "@3"), ("store", 7, "@1"), (label,), ("store", 1, "@3")],
                [
                    ("store", rng.choice([None, b"x", "f2", 10**30]), "@3"),
                    ("ceq", choose_slot(), "@3"),
                ],
            ]
        )

    def generate_statement(depth):
        selector = rng.random()
        label = next(labels)
        end_label = next(labels)
        if rng.random() < object_probability:
            return generate_object_statement(label, end_label)
        if depth and selector < 0.35:
            counter = f"@{3 + depth}"
            latch = [("sub", counter, 1, counter), ("cgt", counter, label)]
            return [
                ("store", rng.choice([3, 40, 200]), counter),
                (label,),
                *generate_block(depth - 1),
                *latch,
            ]
        if depth and selector < 0.5:
            return [
                (rng.choice(CONDITIONAL_BRANCHES), choose_operand(), label),
                *generate_block(depth - 1),
                (label,),
            ]
        if selector < 0.6:
            return [("apply", rng.choice(function_names[1:]), "@0", choose_slot())]
        if selector < 0.7:
            return [(rng.choice(["mul", "add"]), "@1", rng.choice([3, -2, 2**57]), "@1")]
        mnemonic = rng.choice(["add", "sub", "cmp", "div", "mod"])
        return [(mnemonic, choose_operand(), choose_operand(), choose_slot())]

    def generate_function(name):
        exit_label = next(labels)
        prologue = [("cle", "@0", exit_label), ("cbtm", "@0", exit_label), ("sub", "@0", 1, "@0")]
        epilogue = rng.choice([[("store", choose_slot(), "@0")], [("cnt", rng.choice(function_names[1:]))]])
        back_edge = [("cnt", "top")] if name == "main" and rng.random() < 0.4 else []
        initial_values = [rng.randint(1, 9) for _ in range(rng.choice([2, 3, 3, 3]))]
        return initial_values, [*prologue, ("top",), *generate_block(2), *back_edge, *epilogue, (exit_label,)]

    return {name: generate_function(name) for name in function_names}


def _format_operand(operand):
    if isinstance(operand, bytes):
        return '"' + "".join(f"\\x{byte:02x}" for byte in operand) + '"'
    return "bottom" if operand is None else str(operand)


def format_source(program):
    """Return the source text of `program`."""
    lines = []
    for name, (initial_values, code) in program.items():
        lines += [
            f"function {name}",
            f"slot @{SLOT_COUNT - 1}",
            *(f"slot s{index} = {value}" for index, value in enumerate(initial_values)),
        ]
        lines += [
            f"{name} {', '.join(map(_format_operand, operands))}" if operands else f"{name}:"
            for name, *operands in code
        ]
        lines.append("end")
    return "\n".join(lines)
