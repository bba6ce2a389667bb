"""Declares every NIP operation, in opcode order, for the assembler, all tiers and the manual.

An operation's semantics is a function that receives a `NipCpu` and the source operands, and returns a value
for each destination. Parameters are named after the operands in the manual. In a description, "(ours)" marks
a behaviour that the draft specification leaves open.
"""

from collections.abc import Callable
from typing import Any

from tickwork.ir.nodes import Const, Var
from tickwork.ir.operations import BOOL, INT, declare_host_operation
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.locations import MISSING_VALUE
from tickwork.isa.values import Value
from tickwork.machines.nip.runtime import (
    RUNTIME_VARIABLE,
    NipRuntime,
    fetch_byte,
    fetch_integer,
    find_substring,
)

BOTTOM = MISSING_VALUE

_FALSE = Value(Const(0, BOOL))
_TRUE = Value(Const(1, BOOL))

# IR operations that only Python can evaluate, each defined by a source template.
GET_DICTIONARY_ENTRY = declare_host_operation(
    "entry", INT, "({a}.get({b}) if {a.is_dict} and {b.is_int} else None)"
)
_GET_TUPLE_ITEM = declare_host_operation("item", INT, "{a}[{b}]")
_COMPARE_OBJECTS = declare_host_operation(
    "compare",
    INT,
    "((1 if {a} > {b} else -1 if {a} < {b} else 0) if {a.is_byte_string} and {b.is_byte_string}"
    " else 0 if {a} is {b} else None)",
)

# For escape analysis: the operations that return new strings, and those that let no string operand escape.
STRING_ALLOCATING_MNEMONICS = {"join", "split", "string"}
NON_ESCAPING_MNEMONICS = {*STRING_ALLOCATING_MNEMONICS, "find", "fetch", "cmp", "in", "out", "cbtm"}

_DESTINATION_NAMES = "d", "d1", "d2"


class NipCpu(Cpu):
    """Records the step of one NIP instruction. The lowering completes any pending call or selection."""

    def __init__(self, address: int, instruction_index: int) -> None:
        """Start the step at the IR `address`, for the instruction at `instruction_index`."""
        super().__init__(address)
        self._instruction_index = instruction_index
        # The callee and the argument.
        self.pending_call: tuple[Value, Value] | None = None
        # The selected value and the condition.
        self.pending_selection: tuple[Value, Value] | None = None

    @property
    def instruction_index(self) -> Value:
        """The index of this instruction, for a runtime method that can issue a warning."""
        return Value(Const(self._instruction_index, INT))

    def call_runtime(self, method: Callable[..., object], *arguments: Value) -> Value:
        """Call `method` of the run's `NipRuntime` with `arguments`, and return its result."""
        return self.call_host(INT, method, Value(RUNTIME_VARIABLE), *arguments)

    def compute_if_integers(
        self, *operands: Value, compute: Callable[[], Value], fallback: Value = BOTTOM
    ) -> Value:
        """Return `compute()` if all `operands` are integers at run time, and else `fallback`."""
        return self.compute_guarded([operand.is_integer() for operand in operands], compute, fallback)

    def call_function(self, callee: Value, argument: Value) -> None:
        """Call `callee` with `argument`. The result goes to the instruction's destination."""
        self.pending_call = callee, argument

    def select_value(self, value: Value, condition: Value = _TRUE) -> None:
        """If `condition` holds, jump to, tail-call or return `value`, according to its type."""
        self.pending_selection = value, condition


class Operation(Declaration):
    """The declaration of a NIP operation. Its source operands precede its destinations."""

    def __init__(
        self, mnemonic: str, number: int, operand_names: list[str], manual: str, semantics: Any
    ) -> None:
        """Declare `mnemonic` as opcode `number`. Execute `semantics` symbolically to find control flow."""
        operands = tuple(
            Operand(name, Kind.REGISTER if name in _DESTINATION_NAMES else Kind.VALUE)
            for name in operand_names
        )
        super().__init__(mnemonic, number, operands, manual, semantics)
        self.source_count = self.kinds.count(Kind.VALUE)
        cpu = NipCpu(address=0, instruction_index=0)
        semantics(cpu, *(Value(Var("operand", slot, INT)) for slot in range(self.source_count)))
        self.is_call = cpu.pending_call is not None
        self.is_selection = cpu.pending_selection is not None
        self.can_fall_through = cpu.pending_selection is None or cpu.pending_selection[1] is not _TRUE

    @property
    def syntax(self) -> str:
        return f"{self.mnemonic} {', '.join(operand.name for operand in self.operands)}"


OPERATIONS: dict[str, Operation] = {}


def declare_operation(form: str, manual: str) -> Callable[[Any], Any]:
    """Return a decorator that declares the next opcode, with the decorated function as its semantics.

    `form` has the mnemonic and the operand names, where `d`, `d1` and `d2` are destinations. `manual` is the
    description that editors and error messages show.
    """

    def add_operation(semantics: Any) -> Any:
        mnemonic, *operand_names = form.replace(",", " ").split()
        OPERATIONS[mnemonic] = Operation(mnemonic, len(OPERATIONS), operand_names, manual, semantics)
        return semantics

    return add_operation


@declare_operation("add a, b, d", "a + b")
def add_integers(cpu: NipCpu, a: Value, b: Value) -> Value:
    return cpu.compute_if_integers(a, b, compute=lambda: a + b)


@declare_operation("sub a, b, d", "a - b")
def subtract_integers(cpu: NipCpu, a: Value, b: Value) -> Value:
    return cpu.compute_if_integers(a, b, compute=lambda: a - b)


@declare_operation("mul a, b, d", "a * b")
def multiply_integers(cpu: NipCpu, a: Value, b: Value) -> Value:
    return cpu.compute_if_integers(a, b, compute=lambda: a * b)


@declare_operation("div a, b, d", "a / b, rounded down (ours)")
def divide_integers(cpu: NipCpu, a: Value, b: Value) -> Value:
    return cpu.compute_guarded([a.is_integer(), b.is_integer(), b != 0], lambda: a // b, BOTTOM)


@declare_operation("mod a, b, d", "the remainder of a / b, which has the sign of b (ours)")
def compute_remainder(cpu: NipCpu, a: Value, b: Value) -> Value:
    return cpu.compute_guarded([a.is_integer(), b.is_integer(), b != 0], lambda: a % b, BOTTOM)


@declare_operation("join s, t, d", "a new string: s, then t")
def join_strings(cpu: NipCpu, s: Value, t: Value) -> Value:
    return cpu.call_runtime(NipRuntime.join_strings, s, t)


def append_string(cpu: NipCpu, s: Value, t: Value, in_place: bool) -> Value:
    """Record a `join` whose result replaces the only reference to `s`. With `in_place`, it extends `s`."""
    return cpu.call_runtime(NipRuntime.append_string, s, t, Value(Const(in_place, INT)))


@declare_operation("split s, n, d1, d2", "new strings: the first n bytes, and the rest")
def split_string(cpu: NipCpu, s: Value, n: Value) -> tuple[Value, Value]:
    parts = cpu.call_runtime(NipRuntime.split_string, s, n)
    return parts.apply_host_operation(_GET_TUPLE_ITEM, 0), parts.apply_host_operation(_GET_TUPLE_ITEM, 1)


@declare_operation("find s, t, d", "the offset of t in s; bottom if it is absent (ours)")
def find_in_string(cpu: NipCpu, s: Value, t: Value) -> Value:
    return cpu.call_host(INT, find_substring, s, t)


@declare_operation(
    "fetch s, offset, n, d",
    "the n bytes of s at the offset, as a little-endian integer, which is unsigned (ours)",
)
def fetch_from_string(cpu: NipCpu, s: Value, offset: Value, n: Value) -> Value:
    if n.expression == Const(1, INT):
        return cpu.call_host(INT, fetch_byte, s, offset)
    return cpu.call_host(INT, fetch_integer, s, offset, n)


@declare_operation(
    "cmp a, b, d",
    "-1, 0 or 1. Integers compare by value, and strings by bytes. "
    "Any other value gives 0 with itself, and otherwise bottom (ours)",
)
def compare_values(cpu: NipCpu, a: Value, b: Value) -> Value:
    return cpu.compute_if_integers(
        a, b, compute=lambda: a.compare_to(b), fallback=a.apply_host_operation(_COMPARE_OBJECTS, b)
    )


@declare_operation("get dict, key, d", "the entry for the key")
def get_entry(cpu: NipCpu, dictionary: Value, key: Value) -> Value:
    return dictionary.apply_host_operation(GET_DICTIONARY_ENTRY, key)


@declare_operation("put dict, key, v", "make v the entry for the key")
def put_entry(cpu: NipCpu, dictionary: Value, key: Value, v: Value) -> None:
    cpu.call_runtime(NipRuntime.put_entry, cpu.instruction_index, dictionary, key, v)


@declare_operation(
    "apply f, arg, d", "call a function or a frame. A frame is copied, so it can be applied again (ours)"
)
def apply_function(cpu: NipCpu, f: Value, argument: Value) -> None:
    cpu.call_function(f, argument)


@declare_operation(
    "close f, n, v, d", "a new frame, derived from the function or frame f, whose slot n holds v"
)
def create_closure(cpu: NipCpu, f: Value, n: Value, v: Value) -> Value:
    return cpu.call_runtime(NipRuntime.create_closure, f, n, v)


@declare_operation("store v, d", "v")
def copy_value(cpu: NipCpu, v: Value) -> Value:
    return v


@declare_operation("string n, d", "a new string of n bytes, which are 0 (ours)")
def create_string(cpu: NipCpu, n: Value) -> Value:
    return cpu.call_runtime(NipRuntime.create_string, n)


@declare_operation("dict d", "an empty dictionary")
def create_dictionary(cpu: NipCpu) -> Value:
    return cpu.call_runtime(NipRuntime.create_dictionary)


@declare_operation(
    "time d", "a dictionary with the year, month, day, hour, minute and second at the keys 1 to 6"
)
def read_time(cpu: NipCpu) -> Value:
    return cpu.call_runtime(NipRuntime.read_time)


@declare_operation("start facility, name, d", "open a channel")
def open_channel(cpu: NipCpu, facility: Value, name: Value) -> Value:
    return cpu.call_runtime(NipRuntime.open_channel, facility, name)


@declare_operation("finish chan", "close the channel")
def close_channel(cpu: NipCpu, channel: Value) -> None:
    cpu.call_runtime(NipRuntime.close_channel, cpu.instruction_index, channel)


@declare_operation(
    "in chan, s, d",
    "read at most the length of s into s, and return the byte count. "
    "The count is 0 at the end, and s must not be a constant (ours)",
)
def read_channel(cpu: NipCpu, channel: Value, s: Value) -> Value:
    return cpu.call_runtime(NipRuntime.read_channel, channel, s)


@declare_operation("out chan, s", "write all of s")
def write_channel(cpu: NipCpu, channel: Value, s: Value) -> None:
    cpu.call_runtime(NipRuntime.write_channel, cpu.instruction_index, channel, s)


@declare_operation("ctrl chan, dict, d", "the facility's own control function")
def control_channel(cpu: NipCpu, channel: Value, request: Value) -> Value:
    return cpu.call_runtime(NipRuntime.control_channel, channel, request)


def _declare_comparison(mnemonic: str, relation: str, predicate: Callable[[Value], Value]) -> None:
    """Declare `mnemonic`, which selects if `predicate` holds. Its description shows that as `relation`."""

    @declare_operation(
        f"{mnemonic} a, v", f"select v if a {relation} 0. Do nothing if a is not an integer (ours)"
    )
    def select_if_true(cpu: NipCpu, a: Value, v: Value) -> None:
        cpu.select_value(v, cpu.compute_if_integers(a, compute=lambda: predicate(a), fallback=_FALSE))


_declare_comparison("ceq", "=", lambda a: a == 0)
_declare_comparison("cgt", ">", lambda a: a > 0)
_declare_comparison("cge", ">=", lambda a: a > -1)
_declare_comparison("clt", "<", lambda a: a < 0)
_declare_comparison("cle", "<=", lambda a: a < 1)


@declare_operation("cnt v", "select v")
def select_unconditionally(cpu: NipCpu, v: Value) -> None:
    cpu.select_value(v)


@declare_operation("cbtm a, v", "select v if a is bottom")
def select_if_bottom(cpu: NipCpu, a: Value, v: Value) -> None:
    cpu.select_value(v, a.is_none())
