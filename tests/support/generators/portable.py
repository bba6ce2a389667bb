"""Random programs that three machines can run, with the trace that each of them must produce.

Loaded values stay in scratch registers, which affect neither addresses nor control flow. So the trace does
not depend on the initial memory.
"""

from typing import NamedTuple

from support.reference_models.processor import Executed

DATA_REGISTERS = "t0", "t1", "t2"
SCRATCH_REGISTERS = "t3", "t4"
_BYTE_FORMS = {"load": "lw {0}, {2}({1})", "store": "sw {0}, {2}({1})", "beq": "beq {0}, {1}, L{2}"}
FORMS = {
    "mips32": _BYTE_FORMS
    | {"add": "addu {0}, {1}, {2}", "addi": "addiu {0}, {1}, {2}", "shift": "sll {0}, {1}, {2}"}
    | {"and": "and {0}, {1}, {2}", "xor": "xor {0}, {1}, {2}", "bne": "bne {0}, {1}, L{2}"}
    | {"jump": "j L{0}", "indirect": "jr {0}"},
    "rv32": _BYTE_FORMS
    | {"add": "add {0}, {1}, {2}", "addi": "addi {0}, {1}, {2}", "shift": "slli {0}, {1}, {2}"}
    | {"and": "and {0}, {1}, {2}", "xor": "xor {0}, {1}, {2}", "bne": "bne {0}, {1}, L{2}"}
    | {"jump": "j L{0}", "indirect": "jr {0}"},
    "ourmips": {"load": "ldd {1} {0} {2}", "store": "sto {1} {0} {2}", "beq": "beq {0} {1} L{2}"}
    | {"add": "add {1} {2} {0}", "addi": "addi {1} {0} {2}", "shift": "shli {1} {0} {2}"}
    | {"and": "and {1} {2} {0}", "xor": "xor {1} {2} {0}", "bne": "bneq {0} {1} L{2}"}
    | {"jump": "jmp L{0}", "indirect": "stpc {0}"},
}


class PortableProgram(NamedTuple):
    """An endless loop of `instructions` for `machine`, which starts with the values in `registers`."""

    machine: str
    instructions: list
    registers: dict
    has_delay_slots: bool

    @property
    def source(self):
        prefix = "$" if self.machine == "mips32" else ""
        lines = []
        for index, (name, *operands) in enumerate(self.instructions):
            texts = [prefix + operand if isinstance(operand, str) else operand for operand in operands]
            lines.append(f"L{index}: " + FORMS[self.machine][name].format(*texts))
        return "\n".join(lines)

    def compute_trace(self, step_count):
        """Return the first `step_count` executed instructions."""
        values = dict.fromkeys((*SCRATCH_REGISTERS, "zero"), 0) | self.registers
        index = 0
        delayed_target = None
        trace = []
        while len(trace) < step_count:
            executed, target = self._execute_instruction(index, values)
            trace.append(executed)
            if self.has_delay_slots:
                target, delayed_target = delayed_target, target
            index = index + 1 if target is None else target
        return trace

    def _execute_instruction(self, index, values):
        """Execute the instruction `index` on `values`. Return its record, and the index that it jumps to."""
        text_address, address_unit = get_layout(self.machine)
        pc = text_address + 4 * index
        name, first, *rest = self.instructions[index]
        sources = tuple(operand for operand in rest if isinstance(operand, str) and operand != "zero")
        if name == "jump":
            return Executed(pc, "jump"), first
        if name == "indirect":
            return Executed(pc, "indirect", (first,)), (values[first] * address_unit - text_address) // 4
        left, right = (values.get(operand, operand) for operand in rest)
        destination = None if first == "zero" else first
        if name in ("beq", "bne"):
            is_taken = (values[first] == left) == (name == "beq")
            sources += (first,) if destination else ()
            executed = Executed(pc, "branch", sources, target=text_address + 4 * right, is_taken=is_taken)
            return executed, right if is_taken else None
        address = (left + right) * address_unit
        if name == "load":
            return Executed(pc, name, sources, destination, address=address), None
        if name == "store":
            return Executed(pc, name, sources, stored_register=destination, address=address), None
        results = {"and": left & right, "xor": left ^ right, "shift": left << right % 32}
        if destination:
            values[destination] = results.get(name, left + right) % 2**32
        return Executed(pc, "alu", sources, destination), None


def get_layout(machine):
    """Return the byte address of the first instruction on `machine`, and the bytes of one guest address."""
    return (0, 4) if machine == "ourmips" else (0x400000, 1)


def generate_portable_program(rng, machine):
    has_delay_slots = machine == "mips32" and rng.random() < 0.4
    text_address, address_unit = get_layout(machine)
    groups = [_generate_group(rng, address_unit) for _ in range(rng.randrange(4, 25))]
    groups.append([rng.choice([("jump", 0), ("indirect", "s2")])])
    for group in groups:
        if has_delay_slots and group[-1][0] in ("beq", "bne", "jump", "indirect"):
            group.append(_generate_operation(rng))
    starts = [sum(map(len, groups[:index])) for index in range(len(groups))]
    instructions = []
    for group_index, group in enumerate(groups):
        for instruction in group:
            # A target of None is a later group, or for a few branches any group.
            is_backward = instruction[0] == "bne" and rng.random() < 0.15
            targets = starts if is_backward else starts[group_index + 1 : group_index + 4]
            instructions.append(tuple(rng.choice(targets) if item is None else item for item in instruction))
    registers = {name: rng.randrange(2**20) for name in DATA_REGISTERS}
    offset_mask = rng.choice([0x3C, 0x1FC, 0xFFC, 0xFC0, 0x3FFFC])
    registers |= {"s0": 0x10010000, "s1": offset_mask, "s2": text_address, "s3": rng.choice([1, 3, 6]) * 4}
    registers = {name: value // address_unit for name, value in registers.items()}
    return PortableProgram(machine, instructions, registers | {"t5": registers["s0"]}, has_delay_slots)


def _generate_group(rng, address_unit):
    """Return a few instructions, of which only the last may branch."""
    data = rng.choice(DATA_REGISTERS)
    scratch = rng.choice(SCRATCH_REGISTERS)
    offset = rng.choice([0, 4, 16, 256]) // address_unit
    load = "load", rng.choice([scratch, scratch, scratch, "zero"]), "t5", offset
    store = "store", rng.choice([scratch, data, "t5", "zero"]), "t5", offset
    select_address = [("and", "t5", data, "s1"), ("add", "t5", "t5", "s0")]
    comparison = rng.choice(["beq", "bne"])
    return rng.choice(
        [
            [("addi", data, data, rng.randrange(1, 99))],
            [_generate_operation(rng)],
            [("shift", "t6", data, 3), ("add", data, data, "t6"), ("addi", data, data, 5)],
            [*select_address, rng.choice([load, store])],
            [load, rng.choice([store, _generate_operation(rng), (comparison, scratch, scratch, None)])],
            [load, _generate_operation(rng), rng.choice([store, (comparison, scratch, scratch, None)])],
            [("and", "t6", data, "s3"), (comparison, "t6", "zero", None)],
            [rng.choice([("jump", None), ("beq", "zero", "zero", None)])],
        ]
    )


def _generate_operation(rng):
    """Return an operation on data registers, or one that writes a scratch register or `zero`."""
    if rng.random() < 0.5:
        return rng.choice(["add", "xor"]), *rng.choices(DATA_REGISTERS, k=3)
    sources = rng.choices([*SCRATCH_REGISTERS, "t0", "zero"], k=2)
    return rng.choice(["add", "and", "xor"]), rng.choice([*SCRATCH_REGISTERS, "zero"]), *sources
