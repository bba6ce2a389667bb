"""Declares every instruction of the stack machine, for both notations, all tiers and the manual.

`x` is the value on top of the stack, and `y` is the one below it. The top is the left operand.
"""

from tickwork.ir.operations import INT
from tickwork.isa.declarations import Kind, Operand
from tickwork.isa.stacks.effects import StackCpu, StackInstructions
from tickwork.isa.values import Value

INSTRUCTIONS = StackInstructions()
instruction = INSTRUCTIONS.declare

# The mnemonics that list notation spells differently. Both spellings are accepted in both notations.
LIST_SPELLING_BY_MNEMONIC = {"mul": "multiply", "ret": "return"}

VALUE_OPERAND = Operand("v", Kind.VALUE)
LOCAL_OPERAND = Operand("n", Kind.NUMBER)
LABEL_OPERAND = Operand("label", Kind.LABEL)


@instruction("push", "-- any", (VALUE_OPERAND,), "push an integer, a string, or a label's address")
def push_value(cpu: StackCpu, v: Value) -> Value:
    return v


@instruction("dup", "any -- any any", (), "push the top again")
def duplicate_top(cpu: StackCpu, x: Value) -> tuple[Value, Value]:
    return x, x


@instruction("drop", "any --", (), "discard the top")
def drop_top(cpu: StackCpu, x: Value) -> None:
    pass


@instruction("swap", "any any -- any any", (), "exchange the top two")
def swap_top_two(cpu: StackCpu, y: Value, x: Value) -> tuple[Value, Value]:
    return x, y


@instruction("add", "int int -- int", (), "x + y")
def add_integers(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x + y


@instruction("sub", "int int -- int", (), "x - y")
def subtract_integers(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x - y


@instruction("mul", "int int -- int", (), "x * y")
def multiply_integers(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x * y


@instruction("div", "int int -- int", (), "x / y, rounded down")
def divide_integers(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x // _require_nonzero(cpu, y)


@instruction("mod", "int int -- int", (), "the remainder of x / y, which has the sign of y")
def compute_remainder(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x % _require_nonzero(cpu, y)


def _require_nonzero(cpu: StackCpu, y: Value) -> Value:
    """Make `cpu` fault if the divisor `y` is 0, and return `y`."""
    cpu.require(y != 0, "division by zero", "the top value is divided by the one below it")
    return y


@instruction("gt", "int int -- int", (), "1 if x > y, and else 0")
def compare_greater(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x > y


@instruction("lt", "int int -- int", (), "1 if x < y, and else 0")
def compare_less(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x < y


@instruction("eq", "any any -- int", (), "1 if x and y are the same integer or string, and else 0")
def compare_equal(cpu: StackCpu, y: Value, x: Value) -> Value:
    return x == y


@instruction("store", "any --", (LOCAL_OPERAND,), "move the top into local n")
def store_local(cpu: StackCpu, x: Value, n: int) -> None:
    cpu.set_local(n, x)


@instruction("load", "-- any", (LOCAL_OPERAND,), "push local n")
def load_local(cpu: StackCpu, n: int) -> Value:
    return cpu.get_local(n)


@instruction("jmp", "--", (LABEL_OPERAND,), "go to the label")
def jump_to_label(cpu: StackCpu, label: int) -> None:
    cpu.jump(label)


@instruction("jz", "int --", (LABEL_OPERAND,), "go to the label if x is 0")
def jump_if_zero(cpu: StackCpu, x: Value, label: int) -> None:
    cpu.branch(x == 0, label)


@instruction("call_to", "--", (LABEL_OPERAND,), "call the label. `call label` means the same")
def call_label(cpu: StackCpu, label: int) -> None:
    cpu.call_function(label)


@instruction("call", "int --", (), "call the address x")
def call_address(cpu: StackCpu, x: Value) -> None:
    cpu.call_function(x)


@instruction("ret", "--", (), "return. Outside any call, end the program")
def return_from_call(cpu: StackCpu) -> None:
    cpu.return_to_caller()


@instruction("inspect", "any -- any", (), "print the top and a line break, without popping it")
def inspect_top(cpu: StackCpu, x: Value) -> Value:
    cpu.print("\n", x)
    return x


@instruction("int 0", "any --", (), "print the top and a line break")
def print_top(cpu: StackCpu, x: Value) -> None:
    cpu.print("\n", x)


@instruction("int 1", "-- int", (), "push the next integer of the input")
def read_integer(cpu: StackCpu) -> Value:
    return cpu.read(INT)


@instruction("halt", "--", (), "stop the machine, at any call depth")
def halt_machine(cpu: StackCpu) -> None:
    cpu.halt("halted")


@instruction("hcf", "--", (), "halt and catch fire: hang until the run is interrupted")
def halt_and_catch_fire(cpu: StackCpu) -> None:
    cpu.hang("the machine has caught fire, and will never respond again")
