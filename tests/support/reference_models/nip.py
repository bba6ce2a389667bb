"""An independent interpreter for the programs of `support.generators.nip`.

Bottom is None, a function is its name, and a frame is (function name, slot values).
"""

import operator

from support.generators.nip import SLOT_COUNT

ARITHMETIC = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.floordiv,
    "mod": operator.mod,
}
COMPARISONS = {
    "ceq": operator.eq,
    "cgt": operator.gt,
    "cge": operator.ge,
    "clt": operator.lt,
    "cle": operator.le,
}
OBJECT_DESCRIPTIONS = {str: "<function>", tuple: "<frame>", dict: "<dictionary>"}


class Label(str):
    """A label as a value. The model needs no byte offset, because the programs only branch to it."""


def compute_result(mnemonic, operands):
    """Return the value that the instruction `mnemonic` computes from its source `operands`."""
    a, b, c = (*operands, None, None, None)[:3]
    types = tuple(map(type, operands))
    match mnemonic:
        case "div" | "mod" if b == 0:
            return None
        case _ if mnemonic in ARITHMETIC and types == (int, int):
            return ARITHMETIC[mnemonic](a, b)
        case "cmp" if types in ((int, int), (bytes, bytes)):
            return (a > b) - (a < b)
        case "cmp" if a is b:
            return 0
        case "join" if types == (bytes, bytes):
            return a + b
        case "find" if types == (bytes, bytes) and b in a:
            return a.find(b)
        case "fetch" if types == (bytes, int, int) and 0 <= b <= len(a) - c:
            return int.from_bytes(a[b : b + c], "little")
        case "close" if b < SLOT_COUNT:
            return a, {b: c}
        case "store":
            return a
        case "string":
            return bytes(a)
        case "dict":
            return {}
        case "get":
            return a[b]
    return None


def is_branch_taken(mnemonic, tested_value):
    if mnemonic == "cnt":
        return True
    if mnemonic == "cbtm":
        return tested_value is None
    return type(tested_value) is int and COMPARISONS[mnemonic](tested_value, 0)


def get_slot_number(operand):
    """Return the number of the slot that `operand` names, or None if it is not a slot."""
    return int(operand[1:]) if str(operand).startswith("@") else None


def convert_result(value):
    """Return the return value `value` of `main` as `Result.result` reports it."""
    if type(value) is bytes:
        return value.decode(errors="replace")
    return OBJECT_DESCRIPTIONS.get(type(value), value)


def run_program(program, argument, max_steps):
    """Run `program` on `argument` for at most `max_steps`. Return the status, step count and result."""
    # Function names are compared by identity, so each has one canonical string.
    function_names = {name: name for name in program}

    def enter_function(name, argument, closed_slots=()):
        return name, 0, dict(enumerate(program[name][0], 1)) | dict(closed_slots) | {0: argument}

    def read_operand(operand):
        if (slot_number := get_slot_number(operand)) is not None:
            return slots.get(slot_number)
        return function_names.get(operand, Label(operand)) if type(operand) is str else operand

    function, index, slots = enter_function("main", argument)
    call_stack = []
    steps = 0
    while True:
        code = program[function][1]
        mnemonic, *operands = code[index] if index < len(code) else ("end", "@0")
        index += 1
        if not operands:
            continue
        # The implicit return at the end of a function is not a step.
        if mnemonic != "end":
            if steps == max_steps:
                return "limit", steps, None
            steps += 1
        slot_numbers = list(map(get_slot_number, operands))
        values = list(map(read_operand, operands))
        # Holds one value if this instruction returns from the function.
        return_values = []
        if mnemonic == "end":
            return_values = values
        elif mnemonic in (*COMPARISONS, "cnt", "cbtm"):
            target = values[-1]
            if is_branch_taken(mnemonic, values[0]):
                if type(target) is Label:
                    index = code.index((target,))
                elif type(target) is str:
                    function, index, slots = enter_function(target, slots[0])
                else:
                    return_values = [target]
        elif mnemonic == "apply":
            callee, closed_slots = values[0] if type(values[0]) is tuple else (values[0], {})
            call_stack.append((function, index, slots, slot_numbers[2]))
            if type(callee) is str:
                function, index, slots = enter_function(callee, values[1], closed_slots)
            else:
                return_values = [None]
        elif mnemonic == "put":
            values[0][values[1]] = values[2]
        elif mnemonic == "split":
            string, length = values[:2]
            is_valid = type(string) is bytes and length <= len(string)
            slots[slot_numbers[2]] = string[:length] if is_valid else None
            slots[slot_numbers[3]] = string[length:] if is_valid else None
        else:
            slots[slot_numbers[-1]] = compute_result(mnemonic, values[:-1])
        if return_values:
            [value] = return_values
            if not call_stack:
                return "halted", steps, convert_result(value)
            function, index, slots, destination = call_stack.pop()
            slots[destination] = value
