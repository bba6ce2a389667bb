"""The nodes of the IR: expressions, actions, terminators and steps.

One guest instruction is lifted to one `Step`, which is atomic. Its actions run first, in order, and any of
them may abort it. Then all of its variable writes are committed in parallel, and its terminator selects the
next step. Every expression in a step reads the values that the variables had before the step. So when a tier
deoptimizes, the state is exactly the state after the previous step, and another tier can take over.

Nodes are named tuples, because lifting creates and hashes millions of them. Nodes of different types never
compare equal: expressions differ in their tuple shapes, and `_compare_by_type` covers the other nodes.
"""

__lazy_modules__ = ["tickwork.ir.address_space"]

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple, Protocol, assert_never

from tickwork.ir.address_space import AddressSpace
from tickwork.ir.operations import OBJECT, Operation, Type, fits_i64
from tickwork.ir.stream_formats import PrintFormat, ReadFormat
from tickwork.support.allocation import new_named_tuple


def _compare_by_type[Node: type](node_class: Node) -> Node:
    """Make instances of the named tuple `node_class` unequal to tuples of every other class."""

    def is_equal(node: tuple[object, ...], other: object) -> bool:
        return type(node) is type(other) and tuple.__eq__(node, other)

    node_class.__eq__ = is_equal  # type: ignore[assignment, method-assign]
    node_class.__ne__ = object.__ne__  # type: ignore[assignment, method-assign]
    return node_class


# Reasons to stop


class Status(StrEnum):
    """The category of the reason why execution stopped."""

    HALTED = "halted"
    FAULT = "fault"
    LIMIT = "limit"
    INTERRUPTED = "interrupted"
    WAITING = "waiting"  # Blocked on input. Execution can resume.
    PAUSED = "paused"  # Stopped by an instrument, such as a breakpoint.


class FaultCause(StrEnum):
    """The kind of a fault, from which a machine derives its exception code."""

    MISALIGNED_LOAD = "misaligned_load"
    MISALIGNED_STORE = "misaligned_store"
    UNMAPPED_LOAD = "unmapped_load"
    UNMAPPED_STORE = "unmapped_store"
    READ_ONLY_STORE = "read_only_store"
    STACK_OVERFLOW = "stack_overflow"
    OVERFLOW = "overflow"
    DIVISION_BY_ZERO = "division_by_zero"
    BREAKPOINT = "breakpoint"
    TRAP = "trap"
    ILLEGAL_INSTRUCTION = "illegal_instruction"
    MISALIGNED_FETCH = "misaligned_fetch"
    UNMAPPED_FETCH = "unmapped_fetch"
    SYSTEM_CALL = "system_call"


@_compare_by_type
class StopReason(NamedTuple):
    """Why execution stopped. It is also the terminator of a step that ends the program."""

    status: Status
    reason: str
    hint: str | None = None
    # If true and no limit is set, the run blocks here until it is interrupted.
    hangs: bool = False
    # The value that a failed guard reported, or the unsigned address of a memory fault.
    reported_value: Any = None
    cause: FaultCause | None = None


# Expressions


class Const(NamedTuple):
    """A constant. If `Code.holds_objects` is true, `value` may be any object, such as a guest's string."""

    value: Any
    type: Type


class Var(NamedTuple):
    """A variable, such as a guest register. `slot` is its index in the list of run-time values."""

    name: str
    slot: int
    type: Type
    # A transient variable is a flag that every step overwrites, with 0 by default.
    transient: bool = False


class Temp(NamedTuple):
    """A temporary: the result of an action, which is live until the end of its step."""

    number: int
    type: Type
    # A type tag. Without it, `Temp(1, INT)` would equal `Const(1, INT)`, and an `__eq__` method is too slow.
    is_temp: bool = True


class Apply(NamedTuple):
    """A pure operation applied to its operands."""

    operation: Operation
    operands: tuple[Expression, ...]

    @property
    def type(self) -> Type:
        """The type of the result."""
        return self.operation.result_type


Expression = Const | Var | Temp | Apply


def walk_expressions(expressions: Iterable[Expression]) -> Iterator[Expression]:
    """Yield each of `expressions` and all of their subexpressions, in no particular order."""
    worklist = list(expressions)
    while worklist:
        expression = worklist.pop()
        yield expression
        if type(expression) is Apply:
            worklist += expression.operands


def needs_python(expression: Expression) -> bool:
    """Return whether native code cannot represent `expression` itself. Its operands are not examined."""
    if type(expression) is Apply:
        return not expression.operation.is_native
    return expression.type is OBJECT or (type(expression) is Const and not fits_i64(expression.value))


# Actions


@_compare_by_type
class Let(NamedTuple):
    """Computes `value` into a temporary. Native code deoptimizes here if the result exceeds 64 bits."""

    result: Temp
    value: Expression


@_compare_by_type
class GuardedLet(NamedTuple):
    """Executes `let` if all `conditions` hold. If not, native code deoptimizes and Python uses a fallback."""

    let: Let
    conditions: tuple[Expression, ...]
    # The fallback value. It may only read variables that the rest of the step also reads.
    fallback: Expression


@_compare_by_type
class Guard(NamedTuple):
    """A guard: it aborts the step with `stop_reason` unless `condition` holds."""

    condition: Expression
    stop_reason: StopReason = StopReason(Status.FAULT, "")
    # The value to report. It replaces `{}` in the reason.
    reported_value: Expression | None = None


# Capacities are large powers of two. Without a gap, equal indices of two arrays would evict each other from
# the processor's cache, which makes a recursion that pushes onto both three times slower.
_ARRAY_GAP_ELEMENTS = 2**17 + 2**8


class Array(NamedTuple):
    """Declares an internal array of `INT` values, such as a call stack. It is not part of guest memory."""

    name: str
    # The slot of the variable that holds the array's run-time storage.
    slot: int
    # The index of its first element if all arrays are laid out consecutively, as in native code.
    start: int
    capacity: int
    # A fixed array is allocated in full and holds no boxed value, so an access is unchecked and cannot fail.
    is_fixed: bool = False
    # It may be `WORD` in a fixed array.
    element_type: Type = Type.INT

    @property
    def end(self) -> int:
        """The index after its last element, with the same origin as `start`."""
        return self.start + self.capacity

    def declare_next(self, name: str, slot: int, capacity: int) -> Array:
        """Declare an array with `name`, `slot` and `capacity` that starts after this one and a gap."""
        return Array(name, slot, self.end + _ARRAY_GAP_ELEMENTS, capacity)


@_compare_by_type
class ArrayLoad(NamedTuple):
    """Loads an array element, which must have been stored before."""

    result: Temp
    array: Array
    element_index: Expression


@_compare_by_type
class ArrayStore(NamedTuple):
    """Stores `values` in consecutive array elements. These must be dead, so that the step can still abort.

    Without `values`, it only allocates the elements below `element_index`. A store to a fixed array has one
    value. It may replace a live element, if no later action can fail.
    """

    array: Array
    element_index: Expression
    values: tuple[Expression, ...]


@_compare_by_type
class Load(NamedTuple):
    """Loads `width` bytes from guest memory: an `INT` for 8, and else a word. Word addresses have width 4."""

    result: Temp
    address: Expression
    # Receives the shadow, which is -1 if every bit is defined. For a word address it is 64 bits of sanitizer
    # metadata, initially 0. For a byte address it has a 1 for each defined bit, and is sign-extended.
    shadow: Temp | None = None
    # The expected shadow value. It is a hint for speculation, and never affects results.
    likely_shadow: int | None = None
    width: int = 4
    # Whether a width of 1 or 2 is sign-extended.
    is_signed: bool = True
    # A byte address that is not a multiple of this is a fault.
    alignment: int = 4
    # For a byte address with a shadow: receives the origin that was stored last in its word, initially 0.
    origin: Temp | None = None


@_compare_by_type
class Store(NamedTuple):
    """Stores the lowest `width` bytes of `value`, and optionally its shadow. `Load` describes the fields."""

    address: Expression
    value: Expression
    shadow: Expression | None = None
    width: int = 4
    alignment: int = 4
    # It is stored unless it is 0, so that defining one byte keeps the origin of its neighbours.
    origin: Expression | None = None

    @property
    def origin_count(self) -> int:
        """The number of consecutive words that receive `origin`."""
        return max(1, self.width // 4)


@_compare_by_type
class Read(NamedTuple):
    """Consumes the next value of the input, in `format`."""

    result: Temp
    format: ReadFormat = ReadFormat.NUMBER


@_compare_by_type
class Print(NamedTuple):
    """Writes `value` in `format`, unless it is None, and then `text` to the output."""

    value: Expression | None
    text: str
    format: PrintFormat = PrintFormat.DECIMAL
    # For `PrintFormat.MEMORY`: the number of bytes to write, or None for those before the first zero byte.
    byte_count: Expression | None = None


@_compare_by_type
class Log(NamedTuple):
    """Writes one line to the log, which is separate from the output: `text`, then `value` unless None."""

    text: str
    value: Expression | None


@_compare_by_type
class HostCall(NamedTuple):
    """Calls a Python function. To abort the step, it returns a stop reason, and must have changed nothing."""

    result: Temp
    function: Callable[..., object]
    arguments: tuple[Expression, ...]
    # Fast paths that the Python back end inlines. Each is a condition and an equivalent of the call, as
    # source templates in which `{0}` is the first argument and `{result}` is the result.
    fast_paths: tuple[tuple[str, str], ...] = ()


class Kernel:
    """A procedure of an instrument. Its `body` accesses only fixed arrays, so it cannot fail.

    Its temporaries, which start with `parameters`, are mutable locals. `isa/kernels.py` builds kernels.
    """

    def __init__(
        self, name: str, parameters: tuple[Temp, ...], body: tuple[Statement, ...], is_inline: bool
    ) -> None:
        """With `is_inline`, native code has a copy of `body` at each call."""
        self.is_inline = is_inline
        self.name = name
        self.parameters = parameters
        self.body = body


@_compare_by_type
class KernelCall(NamedTuple):
    """Calls `kernel` if `condition` holds. It cannot be undone, so no later action may be able to fail."""

    condition: Expression
    kernel: Kernel
    arguments: tuple[Expression, ...]


class Block(NamedTuple):
    """A statement of a kernel that executes `body` if `condition` holds, or while it holds if `is_loop`."""

    condition: Expression
    body: tuple[Statement, ...]
    is_loop: bool
    # Unless `is_loop`: the statements for the case that `condition` does not hold.
    else_body: tuple[Statement, ...] = ()
    # Whether `condition` rarely holds. It is a hint for the layout of native code.
    is_cold: bool = False


type Statement = Let | ArrayLoad | ArrayStore | KernelCall | Block

Action = (
    Let
    | GuardedLet
    | Guard
    | ArrayLoad
    | ArrayStore
    | Load
    | Store
    | Read
    | Print
    | Log
    | HostCall
    | KernelCall
)
_MEMORY_ACTIONS = frozenset({Load, Store})
_PYTHON_ACTIONS = frozenset({HostCall, Log})


# Terminators


@_compare_by_type
class Goto(NamedTuple):
    """Continues at the address `target`."""

    target: int


@_compare_by_type
class Branch(NamedTuple):
    """Continues at the address `taken` if `condition` holds, and at `not_taken` if not."""

    condition: Expression
    taken: int
    not_taken: int
    # If true, the step's writes are committed only when the branch is taken.
    has_conditional_writes: bool = False


@_compare_by_type
class IndirectJump(NamedTuple):
    """An indirect jump: it continues at the address that `target` evaluates to."""

    target: Expression
    # The expected targets. They are hints for compilation, and never affect results.
    likely_targets: tuple[int, ...] = ()


Terminator = Goto | Branch | IndirectJump | StopReason


def get_operands(node: Apply | Action | Terminator) -> tuple[Expression, ...]:
    """Return the expressions that `node` reads directly. `rewriting.map_operands` replaces the same ones."""
    match node:
        case Load():
            return (node.address,)
        case Store():
            return node.address, node.value, *filter(None, (node.shadow, node.origin))
        case Branch():
            return (node.condition,)
        case Goto() | StopReason() | Read():
            return ()
        case Guard():
            return (node.condition,) if node.reported_value is None else (node.condition, node.reported_value)
        case Print():
            return tuple(filter(None, (node.value, node.byte_count)))
        case Let() | Log():
            return () if node.value is None else (node.value,)
        case GuardedLet():
            return node.let.value, *node.conditions, node.fallback
        case ArrayLoad():
            return (node.element_index,)
        case ArrayStore():
            return node.element_index, *node.values
        case HostCall():
            return node.arguments
        case KernelCall():
            return node.condition, *node.arguments
        case IndirectJump():
            return (node.target,)
        case Apply():
            return node.operands
    assert_never(node)


def get_results(action: Action) -> tuple[Temp, ...]:
    """Return the temporaries that `action` defines."""
    if isinstance(action, Load):
        return action.result, *filter(None, (action.shadow, action.origin))
    if isinstance(action, GuardedLet):
        return (action.let.result,)
    return (action.result,) if isinstance(action, (Let, ArrayLoad, Read, HostCall)) else ()


# Steps


class Step(NamedTuple):
    """The atomic unit of execution: actions, then parallel variable writes, then a terminator."""

    address: int
    actions: tuple[Action, ...]
    writes: tuple[tuple[Var, Expression], ...]
    terminator: Terminator
    # The amount that it adds to the step count.
    cost: int = 1
    # Whether it reads the program counter, so that an equal instruction elsewhere has a different step.
    reads_pc: bool = False
    # Guards that only the sanitizer evaluates, and reports as warnings. They read no temporaries.
    sanitizer_checks: tuple[Guard, ...] = ()
    # The call hint: if the step calls a procedure, the address at which that is expected to return. A branch
    # calls only when it is taken. Hints guide analyses and compilation, and never affect results.
    return_address: int | None = None
    # The return hint: whether its indirect jump is expected to go to the most recent call's return address.
    is_return: bool = False
    # Set if the step is specialized for the commonest case, and starts with guards that exclude the others.
    # The interpreter then executes the step that this returns, given a function that evaluates expressions.
    select_variant: Callable[[Callable[[Expression], int]], Step] | None = None
    # Whether the host may read undefined bytes of shadowed memory in this step, without a pause.
    allows_undefined_reads: bool = False

    def copy_to(self, address: int, terminator: Terminator) -> Step:
        """Return a copy with a new `address` and `terminator`. It is several times faster than `_replace`."""
        return new_named_tuple(Step, (address, self[1], self[2], terminator, *self[4:]))

    @property
    def targets(self) -> tuple[int, ...]:
        """The addresses of its static successors. An indirect jump has none."""
        # Every analysis calls this for every step, and a `match` statement takes several times as long.
        terminator = self.terminator
        if type(terminator) is Goto:
            return (terminator.target,)
        if type(terminator) is Branch:
            return terminator.taken, terminator.not_taken
        return ()

    @property
    def likely_targets(self) -> tuple[int, ...]:
        """The expected targets, if the terminator is an indirect jump."""
        return self.terminator.likely_targets if isinstance(self.terminator, IndirectJump) else ()

    @property
    def has_conditional_writes(self) -> bool:
        """Whether its writes are committed only when its branch is taken."""
        return isinstance(self.terminator, Branch) and self.terminator.has_conditional_writes

    def walk_expressions(self) -> list[Expression]:
        """Return its temporaries and every subexpression, except in fallbacks and sanitizer checks."""
        # The list grows during the iteration, which is twice as fast as a generator.
        expressions = self.get_root_expressions()
        for expression in expressions:
            if type(expression) is Apply:
                expressions += expression.operands
        return expressions

    def get_root_expressions(self) -> list[Expression]:
        """Return the outermost expressions among those that `walk_expressions` returns."""
        roots = [value for _, value in self.writes]
        for action in self.actions:
            roots += get_results(action)
            if isinstance(action, GuardedLet):
                roots += action.let.value, *action.conditions
            else:
                roots += get_operands(action)
        if not isinstance(self.terminator, Goto):
            roots += get_operands(self.terminator)
        return roots

    def find_sources(self, value: Expression) -> list[Var | Temp]:
        """Return the variables, and the results of loads and reads, that the step computes `value` from."""
        definitions: dict[Expression, tuple[Expression, ...]] = {}
        for action in self.actions:
            match action:
                case Let(result, computed):
                    definitions[result] = (computed,)
                case GuardedLet((result, computed), conditions):
                    definitions[result] = computed, *conditions
                case HostCall(result, _, arguments):
                    definitions[result] = arguments
        sources: list[Var | Temp] = []
        worklist = [value]
        while worklist:
            expression = worklist.pop()
            if isinstance(expression, Apply):
                worklist += reversed(expression.operands)
            elif expression in definitions:
                worklist += reversed(definitions[expression])
            elif not isinstance(expression, Const) and expression not in sources:
                sources.append(expression)
        return sources

    def get_read_variables(self) -> set[Var]:
        """Return the variables that it reads."""
        return {expression for expression in self.walk_expressions() if type(expression) is Var}

    def get_used_variables(self) -> set[Var]:
        """Return the variables that it reads or writes."""
        return self.get_read_variables().union(variable for variable, _ in self.writes)

    def is_pure(self) -> bool:
        """Return whether it has a successor, and uses no memory, array, stream or host function."""
        return not isinstance(self.terminator, StopReason) and all(
            isinstance(action, Let | GuardedLet | Guard) for action in self.actions
        )

    def uses_memory(self) -> bool:
        """Return whether it accesses guest memory."""
        return bool(self.actions) and not _MEMORY_ACTIONS.isdisjoint(map(type, self.actions))

    def needs_python(self) -> bool:
        """Return whether native code cannot execute it, whatever values the variables have."""
        return (
            isinstance(self.terminator, StopReason)
            or not _PYTHON_ACTIONS.isdisjoint(map(type, self.actions))
            or any(map(needs_python, self.walk_expressions()))
        )


class Code(Protocol):
    """A program as analyses and back ends see it. Its steps have the addresses 0 to `len(code) - 1`."""

    @property
    def variables(self) -> tuple[Var, ...]:
        """All variables, in the order of their slots."""

    @property
    def holds_objects(self) -> bool:
        """Whether an `INT` variable may hold an object that is not an integer."""

    @property
    def has_shadow_memory(self) -> bool:
        """Whether each word of guest memory has a shadow."""

    @property
    def address_space(self) -> AddressSpace | None:
        """The segments of its byte-addressed memory, or None if each address holds a word."""

    def __len__(self) -> int:
        """Return the number of steps."""

    def get_step(self, address: int) -> Step:
        """Return the step at `address`."""
