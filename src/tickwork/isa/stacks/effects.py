"""Declares instructions by their stack effect, such as `int int -- int`, with the top on the right.

An instruction's semantics is a function. It receives a `StackCpu`, the popped values (the top last) and the
operands, and returns the values to push. Popping, pushing, and the faults for stack underflow and for a
wrong type are generated from the stack effect.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from tickwork.ir import nodes
from tickwork.ir.nodes import Const, StopReason, Var
from tickwork.ir.operations import INT
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.values import Value, to_expression

# The type names in a stack effect.
INTEGER = "int"
ANY = "any"

type PushedValues = Value | int | tuple[Value | int, ...] | None
type StackSemantics = Callable[..., PushedValues]


class StackDeclaration(Declaration):
    """The declaration of an instruction that has a stack effect, and no binary encoding."""

    def __init__(
        self, mnemonic: str, effect: str, operands: tuple[Operand, ...], manual: str, meaning: StackSemantics
    ) -> None:
        """Parse `effect`. See `StackInstructions.declare`, which passes its function as `meaning`."""
        super().__init__(mnemonic, 0, operands, manual, meaning)
        self.effect = effect
        self.input_types, self.output_types = (side.split() for side in effect.split("--"))
        if not {*self.input_types, *self.output_types} <= {INTEGER, ANY}:
            raise TypeError(f"the stack effect `{effect}` may contain only the types `{INTEGER}` and `{ANY}`")


class StackInstructions(dict[str, StackDeclaration]):
    """The instruction set of a stack machine: a dictionary from mnemonics to declarations.

    To extend a machine, copy its set with `StackInstructions(machine.instructions)` and call `declare`.
    """

    def declare(
        self, mnemonic: str, effect: str, operands: tuple[Operand, ...], manual: str
    ) -> Callable[[StackSemantics], StackSemantics]:
        """Return a decorator that adds the instruction `mnemonic`, with the decorated function as semantics.

        `effect` lists the types of the popped values, then `--`, then the types of the pushed values. Each
        type is `int` or `any`, and the top of the stack is on the right. `operands` describes what follows
        the mnemonic in source, and `manual` is the description that editors and error messages show.

        The function receives the CPU, the popped values and the operands. It returns the value to push, a
        tuple if there are several, or None. A later declaration of `mnemonic` replaces an earlier one.
        """

        def add_declaration(semantics: StackSemantics) -> StackSemantics:
            self[mnemonic] = StackDeclaration(mnemonic, effect, operands, manual, semantics)
            return semantics

        return add_declaration


class Local(NamedTuple):
    """The IR variables that hold one local."""

    variable: Var
    # Holds 1 after the local has been assigned. It is None if the local is definitely assigned at every load.
    assigned_flag: Var | None = None
    # Whether the local is definitely assigned at the instruction that is being lowered.
    is_definitely_assigned: bool = True


class StackCpu(Cpu):
    """Records the step of one stack instruction, including its use of locals, calls and returns.

    The addresses in the step are placeholders for this instruction, the next one and the label operand.
    """

    def __init__(self, address: int, get_local_variables: Callable[[int], Local]) -> None:
        """Start a step at the placeholder `address`. `get_local_variables` takes a local's number."""
        super().__init__(address)
        self._get_local_variables = get_local_variables
        self.callee: Value | int | None = None
        self.returns = False

    @property
    def address(self) -> int:
        raise TypeError("a stack instruction does not know its address: use `cpu.call_function` to call")

    def get_local(self, number: int) -> Value:
        """Return the value of the local `number`. The step faults if the local is uninitialized."""
        variable, assigned_flag, is_definitely_assigned = self._get_local_variables(number)
        if assigned_flag and not is_definitely_assigned:
            hint = "each call has its own locals, and starts with none"
            self.require(Value(assigned_flag) != 0, f"nothing has been stored in local {number}", hint)
        return Value(variable)

    def set_local(self, number: int, value: Value | int) -> None:
        """Assign `value` to the local `number`."""
        variable, assigned_flag, _ = self._get_local_variables(number)
        self[Value(variable)] = value
        if assigned_flag:
            self[Value(assigned_flag)] = 1

    def call_function(self, callee: Value | int) -> None:
        """Call `callee`, which is either the label operand or a value that holds a code address."""
        self.callee = callee

    def return_to_caller(self) -> None:
        """Return to the caller, or end the program if there is none."""
        self.returns = True

    def apply_semantics(
        self, declaration: StackDeclaration, inputs: Sequence[Value], arguments: Sequence[int | str]
    ) -> list[Value]:
        """Record `declaration` with the popped `inputs` and the operand values `arguments`.

        Guard the types of `inputs`, from the top downward, and return the values to push.
        """
        for expected_type, value in zip(reversed(declaration.input_types), reversed(inputs), strict=True):
            if expected_type == INTEGER:
                self.require(
                    value.is_integer(), f"`{declaration.mnemonic}` needs an integer, not {{}}", shown=value
                )
        operands = [
            Value(Const(argument, INT)) if kind is Kind.VALUE else argument
            for kind, argument in zip(declaration.kinds, arguments, strict=True)
        ]
        outputs: PushedValues = declaration.meaning(self, *inputs, *operands)
        if outputs is None:
            outputs = ()
        elif not isinstance(outputs, tuple):
            outputs = (outputs,)
        if len(outputs) != len(declaration.output_types):
            raise TypeError(
                f"`{declaration.mnemonic}` returns {len(outputs)} values, "
                f"but its stack effect is `{declaration.effect}`"
            )
        return [Value(to_expression(output, INT)).as_integer() for output in outputs]


class CallKind(Enum):
    """How a call instruction determines its target."""

    # The label operand.
    LABEL = auto()
    # The unmodified value on top of the stack.
    TOP = auto()
    # Any other expression.
    COMPUTED = auto()


class InstructionSummary(NamedTuple):
    """What the dataflow analyses need to know about an instruction."""

    # Whether control can reach the next instruction, and whether it can reach the label operand.
    falls_through: bool
    jumps: bool
    call_kind: CallKind | None
    returns: bool
    # The numbers of the locals that it reads, and of those that it writes.
    loaded_locals: tuple[int, ...]
    stored_locals: tuple[int, ...]
    # Whether it leaves its value operand on top of the stack.
    pushes_operand: bool
    # How many of its deepest inputs it pushes back unchanged.
    preserved_count: int = 0


# Arbitrary, distinct values that stand for the address and the operands, and are found in the recorded step.
_PLACEHOLDER_ADDRESS = 10
_PLACEHOLDER_LABEL = 20
_PLACEHOLDER_VALUE = 987654321
_PLACEHOLDERS = {Kind.LABEL: _PLACEHOLDER_LABEL, Kind.VALUE: _PLACEHOLDER_VALUE}


def summarize_instruction(
    declaration: StackDeclaration, arguments: Sequence[int | str]
) -> InstructionSummary:
    """Return the summary of `declaration` with the operand values `arguments`."""
    if not arguments:
        return _execute_symbolically(declaration, ())
    # Replacing labels and values with placeholders lets similar instructions share a cache entry.
    placeholders = tuple(map(_PLACEHOLDERS.get, declaration.kinds, arguments, strict=False))
    return _execute_symbolically(declaration, placeholders)


@cache
def _execute_symbolically(
    declaration: StackDeclaration, arguments: tuple[int | str, ...]
) -> InstructionSummary:
    """Record `declaration` with symbolic inputs and `arguments`, and summarize the resulting step."""
    inputs = [Value(Var("input", index, INT)) for index in range(len(declaration.input_types))]
    cpu = StackCpu(_PLACEHOLDER_ADDRESS, lambda number: Local(Var("local", number, INT)))
    outputs = cpu.apply_semantics(declaration, inputs, arguments)
    for index, value in enumerate(outputs):
        cpu[Value(Var("output", index, INT))] = value
    step = cpu.finish()
    if isinstance(step.terminator, nodes.IndirectJump) or (
        isinstance(step.terminator, StopReason) and (inputs or outputs)
    ):
        raise TypeError(
            f"`{declaration.mnemonic}` may not jump to a computed address, or halt with a stack effect"
        )

    call_kind = None
    read_variables = step.get_read_variables()
    if isinstance(cpu.callee, Value):
        call_kind = CallKind.TOP if inputs and cpu.callee is inputs[-1] else CallKind.COMPUTED
        # The step does not contain the call, so the locals that its target reads are added separately.
        read_variables |= step._replace(
            terminator=nodes.IndirectJump(cpu.callee.expression)
        ).get_read_variables()
    elif cpu.callee is not None:
        call_kind = CallKind.LABEL
    return InstructionSummary(
        falls_through=_PLACEHOLDER_ADDRESS + 1 in step.targets and not cpu.returns,
        jumps=_PLACEHOLDER_LABEL in step.targets,
        call_kind=call_kind,
        returns=cpu.returns,
        loaded_locals=tuple(variable.slot for variable in read_variables if variable.name == "local"),
        stored_locals=tuple(variable.slot for variable, _ in step.writes if variable.name == "local"),
        pushes_operand=bool(outputs) and outputs[-1].expression == Const(_PLACEHOLDER_VALUE, INT),
        preserved_count=_count_preserved_inputs(inputs, outputs),
    )


def _count_preserved_inputs(inputs: Sequence[Value], outputs: Sequence[Value]) -> int:
    """Return the length of the common prefix of `inputs` and `outputs`."""
    count = 0
    for popped, pushed in zip(inputs, outputs, strict=False):
        if popped.expression != pushed.expression:
            break
        count += 1
    return count
