"""An independent interpreter for the programs of `support.generators.stack`."""

import itertools
import operator

ARITHMETIC = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.floordiv,
    "mod": operator.mod,
    "gt": operator.gt,
    "lt": operator.lt,
}
PRINT = ("int", 0)
READ = ("int", 1)


def count_popped_values(mnemonic, operand):
    if mnemonic in (*ARITHMETIC, "eq", "swap"):
        return 2
    if mnemonic in ("dup", "drop", "store", "jz", "call", "inspect") or (mnemonic, operand) == PRINT:
        return 1
    return 0


def resolve_labels(program):
    """Return the instructions of `program` without its labels, and the instruction index of each label."""
    code = []
    labels = {}
    for entry in program:
        if entry[0] == "label":
            labels.setdefault(entry[1], len(code))
        else:
            code.append(entry)
    return code, labels


def run_program(program, inputs, max_steps):
    """Run `program` on `inputs` for at most `max_steps` steps.

    Return the status, the step count, the output and the stack, with its top first.
    """
    code, labels = resolve_labels(program)
    cell_addresses = [0, *itertools.accumulate(map(len, code))]
    pending_inputs = list(reversed(inputs))
    stack = []
    call_stack = []
    output = []
    variables = {}
    index = steps = 0

    def build_result(status):
        return status, steps, "".join(output), stack[::-1]

    while True:
        mnemonic, operand = (*code[index], None)[:2] if index < len(code) else ("end", None)
        if mnemonic != "end" and steps == max_steps:
            return build_result("limit")
        pop_count = count_popped_values(mnemonic, operand)
        x, y = [*reversed(stack[-2:]), None, None][:2]
        if (
            len(stack) < pop_count
            or (mnemonic in (*ARITHMETIC, "jz", "call") and str in map(type, (x, y)[:pop_count]))
            or (mnemonic in ("div", "mod") and y == 0)
            or (mnemonic == "load" and operand not in variables)
            or (mnemonic == "call" and x not in cell_addresses)
            or ((mnemonic, operand) == READ and not pending_inputs)
        ):
            return build_result("fault")
        del stack[len(stack) - pop_count :]
        index += 1
        # The implicit return at the end of the code is not a step.
        if mnemonic != "end":
            steps += 1
        if mnemonic in ARITHMETIC or mnemonic == "eq":
            stack.append(int(ARITHMETIC.get(mnemonic, operator.eq)(x, y)))
        elif mnemonic in ("dup", "swap", "inspect", "drop"):
            stack += {"dup": [x, x], "swap": [x, y], "inspect": [x], "drop": []}[mnemonic]
        elif mnemonic == "load":
            stack.append(variables[operand])
        elif mnemonic == "push":
            stack.append(cell_addresses[labels[operand]] if operand in labels else operand)
        elif mnemonic == "store":
            variables[operand] = x
        elif mnemonic == "jmp" or (mnemonic == "jz" and x == 0):
            index = labels[operand]
        elif mnemonic in ("call", "call_to"):
            is_tail_call = index == len(code) or code[index] == ("ret",)
            if not is_tail_call:
                call_stack.append((index, variables))
            index = cell_addresses.index(x) if mnemonic == "call" else labels[operand]
            variables = {}
        elif mnemonic == "halt" or (mnemonic in ("ret", "end") and not call_stack):
            return build_result("halted")
        elif mnemonic in ("ret", "end"):
            index, variables = call_stack.pop()
        elif (mnemonic, operand) == READ:
            stack.append(pending_inputs.pop())
        if mnemonic == "inspect" or (mnemonic, operand) == PRINT:
            output.append(f"{x}\n")
