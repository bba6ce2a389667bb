"""Generates random stack machine programs with loops, calls and integers beyond 64 bits.

A program is a list of (mnemonic, *operands). ("label", ":name") defines a label, and ":name" refers to it.
"""

import itertools

from support.reference_models.stack import ARITHMETIC

EDGE_VALUES = [2**63 - 1, -(2**63), 2**62, 1 - 2**63, 2**63 - 200, 2**32, -(2**31), 3037000500, 10**25]


def generate_program(rng):
    """Return a program that is mostly well formed. Some programs contain a few statements that may fault."""
    labels = (f":l{number}" for number in itertools.count())
    functions = [":f0", ":f1", ":f2"][: rng.randint(1, 3)]
    unsafe_probability = rng.choice([0, 0, 0.01, 0.05])
    has_indirect_calls = rng.random() < 0.3

    def choose_literal():
        return rng.choice([*[rng.randint(1, 9)] * 8, -rng.randint(1, 9), rng.choice(EDGE_VALUES)])

    def generate_call():
        target = rng.choice(functions)
        sequences = [[("call_to", target)], [("push", target), ("call",)]]
        if has_indirect_calls:
            sequences += [[("push", target), ("dup",), ("drop",), ("call",)]] * 2
        return rng.choice(sequences)

    def generate_expression(depth):
        selector = rng.random()
        if depth == 0 or selector < 0.3:
            return [rng.choice([("push", choose_literal()), *[("load", rng.randrange(3))] * 2])]
        if selector < 0.35:
            return [("int", 1)]
        if selector < 0.45:
            return [*generate_expression(depth - 1), ("dup",), (rng.choice(["add", "eq"]),)]
        mnemonic = rng.choice(["add", "add", "sub", "eq", *ARITHMETIC])
        # Repeated products of two variables would grow too large for the reference model.
        code = (
            [("push", choose_literal())]
            if mnemonic in ("mul", "div", "mod")
            else generate_expression(depth - 1)
        )
        code += generate_expression(depth - 1)
        if rng.random() < 0.1:
            code.append(("swap",))
        return [*code, (mnemonic,)]

    def generate_block(depth):
        return [instruction for _ in range(rng.randint(1, 3)) for instruction in generate_statement(depth)]

    def generate_statement(depth):
        selector = rng.random()
        label = next(labels)
        end_label = next(labels)
        if rng.random() < unsafe_probability:
            unsafe_instructions = (
                ("drop",),
                ("ret",),
                ("load", 9),
                ("push", "text"),
                ("jmp", rng.choice(functions)),
                ("halt",),
            )
            return rng.choice(
                [
                    *([instruction] for instruction in unsafe_instructions),
                    [("push", rng.randrange(60)), ("dup",), ("drop",), ("call",)],
                ]
            )
        if depth and selector < 0.3:
            header = [("label", label), ("dup",), ("jz", end_label)]
            latch = [("push", -1), ("add",), ("jmp", label), ("label", end_label), ("drop",)]
            return [("push", rng.choice([2, 5, 40, 300])), *header, *generate_block(depth - 1), *latch]
        if depth and selector < 0.45:
            return [
                *generate_expression(2),
                ("jz", label),
                *generate_block(depth - 1),
                ("jmp", end_label),
                ("label", label),
                *generate_block(0),
                ("label", end_label),
            ]
        if selector < 0.52:
            return [("load", 0), *generate_call(), ("store", rng.randrange(1, 3))]
        if selector < 0.57:
            return [
                *rng.choice([generate_expression(1), [("push", 'a "text"')]]),
                rng.choice([("int", 0), ("store", 3)]),
            ]
        if selector < 0.6:
            operand_count = rng.choice([2, 15])
            return [
                *[("load", rng.randrange(3))] * operand_count,
                *generate_block(0),
                *[("add",)] * (operand_count - 1),
                ("inspect",),
                ("store", 2),
            ]
        if selector > 0.8:
            # The local overflows 64 bits after some iterations. The optional reduction can bring it back.
            operand, mnemonic = rng.choice([(3, "mul"), (-2, "mul"), (2**57, "add"), (-(2**58), "add")])
            reduction = [("push", 2**65), ("swap",), ("mod",)] if rng.randint(0, 1) else []
            return [("push", operand), ("load", 1), (mnemonic,), *reduction, ("inspect",), ("store", 1)]
        if selector < 0.62:
            # This leaks a value below the top of the stack.
            return [("load", 1), ("swap",)]
        return [*generate_expression(2), ("store", rng.randrange(1, 3))]

    def generate_initializers():
        """Return code that assigns locals 1 and 2. The most unsafe programs leave local 2 unassigned."""
        first = [("push", choose_literal()), ("store", 1)]
        second = [("push", choose_literal()), ("store", 2)]
        return first + second if unsafe_probability < 0.05 else first

    code = [
        ("push", 0),
        ("push", rng.choice([1, 3, 50])),
        ("store", 0),
        *generate_initializers(),
        ("label", ":again"),
        *generate_block(2),
    ]
    code += rng.choice([[("jmp", ":again")], [("ret",)], [("halt",)]])
    for name in functions:
        exit_label = next(labels)
        code += [
            ("label", name),
            ("dup",),
            ("jz", exit_label),
            ("push", -1),
            ("add",),
            ("store", 0),
            *generate_initializers(),
            *generate_block(1),
        ]
        code += rng.choice(
            [
                [("load", 1), ("ret",)],
                [("load", 0), *generate_call(), ("ret",)],
                [("load", 0), *generate_call()],
            ]
        )
        code.append(("label", exit_label))
        # The last function may return implicitly, at the end of the code.
        if name != functions[-1] or rng.random() < 0.5:
            code.append(("ret",))
    return code


def format_cells(code):
    """Return `code` as a list of cells, which `tickwork.assemble` accepts."""
    return [cell for mnemonic, *operands in code for cell in (f":{mnemonic}", *operands)]
