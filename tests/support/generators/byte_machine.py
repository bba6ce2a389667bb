"""Generates random programs for `support.byte_machine`.

A program is a sequence of loops that move three pointers through memory. They start near the edges of
segments and windows, so that a fault or an allocation happens when the loop is already compiled.
"""

from support.byte_machine import LAYOUTS

DATA_REGISTERS = 0, 1, 2, 3
POINTERS = 5, 6, 7
COUNTER, ZERO, INDEXED_POINTER = 8, 9, 10
# The kinds of statements, and their weights.
STATEMENTS = ["access", "indexed", "constant", "branch", "swap", "add", "host"], [12, 2, 2, 4, 2, 3, 0.5]
COPYING_STATEMENTS = ["access", "swap"], [5, 1]


def generate_program(rng, layout_name, only_copies=False):
    """Return the instructions of a random program for the address space `LAYOUTS[layout_name]`.

    With `only_copies`, it neither computes with loaded values nor branches on them.
    """
    segments = LAYOUTS[layout_name].segments
    statements = COPYING_STATEMENTS if only_copies else STATEMENTS
    heap = LAYOUTS[layout_name].get_segment("heap")
    code = [("set", register, rng.randint(-(2**31), 2**31 - 1)) for register in DATA_REGISTERS]
    for _ in range(rng.randint(1, 3)):
        if rng.random() < 0.3:
            code.append(("extend_heap", min(heap.max_end, heap.end + rng.choice([5, 0x800, 0x90000]))))
        code += [("set", pointer, _choose_address(rng, segments)) for pointer in POINTERS]
        code.append(("set", COUNTER, rng.choice([20, 70, 200])))
        header = len(code)
        for _ in range(rng.randint(1, 7)):
            code += _generate_statement(rng, rng.choices(*statements)[0], len(code), segments)
        for pointer in rng.sample(POINTERS, rng.randint(0, 2)):
            code.append(("add_constant", pointer, pointer, rng.choice([8, -8, 8, -8, 16, -16, 4, -520, 1])))
        code += ("add_constant", COUNTER, COUNTER, -1), ("branch_if_greater", COUNTER, ZERO, header)
    return code


def _choose_address(rng, segments):
    """Return a multiple of 8 that is mapped, and usually writable."""
    candidates = [segment for segment in segments if not segment.is_device]
    segment = rng.choices(candidates, [8 if segment.is_writable else 1 for segment in candidates])[0]
    distance = rng.choice([200, 500, 900, 2**14 - 200, 2**17 - 200]) % (segment.end - segment.start)
    return rng.choice([segment.start + distance, segment.end - distance]) & -8


def _generate_statement(rng, kind, address, segments):
    """Return the instructions of a statement of `kind`, of which the first is at `address`."""
    target, source = rng.choices(DATA_REGISTERS, k=2)
    pointer, other_pointer = rng.sample(POINTERS, 2)
    match kind:
        case "access":
            return [_generate_access(rng, pointer)]
        case "indexed":
            return [
                ("and_constant", INDEXED_POINTER, source, 0x78),
                ("add", INDEXED_POINTER, INDEXED_POINTER, pointer),
                _generate_access(rng, INDEXED_POINTER),
            ]
        case "constant":
            devices = [segment.start for segment in segments if segment.is_device]
            if devices and rng.random() < 0.4:
                return [(rng.choice(["load", "store"]), target, ZERO, rng.choice(devices))]
            return [
                ("set", INDEXED_POINTER, _choose_address(rng, segments)),
                _generate_access(rng, INDEXED_POINTER),
            ]
        case "branch":
            arm = [_generate_access(rng, pointer) for _ in range(rng.randint(1, 2))]
            if rng.random() < 0.3:
                # The pointer is valid only if the arm is really executed.
                arm = [_generate_access(rng, ZERO)]
                return [("branch_if_greater", COUNTER, ZERO, address + 2), *arm]
            return [("branch_if_greater", target, source, address + 1 + len(arm)), *arm]
        case "swap":
            return [("swap", pointer, other_pointer)]
        case "add":
            return [("add", target, target, rng.choice([source, COUNTER]))]
    return [(rng.choice(["sum_bytes", "fill_bytes"]), target, pointer, rng.choice([0, 3, 40]))]


def _generate_access(rng, base):
    """Return a load or a store near the register `base`. It is rarely misaligned."""
    width = rng.choice([1, 1, 2, 4, 4, 4, 8])
    alignment = rng.choice([width, width, width, min(width, 4), 1])
    offset = alignment * rng.randint(-4, 6) + (rng.random() < 0.01)
    register = rng.choice(DATA_REGISTERS)
    return rng.choice(["load", "store"]), register, base, offset, width, rng.random() < 0.5, alignment
