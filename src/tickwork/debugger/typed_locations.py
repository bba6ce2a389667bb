"""The locations of a byte-addressed machine: ranges of memory, floating-point registers and symbols."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tickwork.debugger import data_types
from tickwork.debugger.data_types import BLOCK, BOXED_FLOAT, DOUBLE_TYPE, FLOAT, DataType, TypeKind
from tickwork.errors import UsageError
from tickwork.ir.nodes import Const, HostCall, Load, Print, Step, Store, Var
from tickwork.ir.operations import INT, WORD, WORD_MASK
from tickwork.ir.stream_formats import PrintFormat
from tickwork.isa.cpu import Cpu
from tickwork.isa.floats import box_single, unbox_single
from tickwork.isa.locations import ALWAYS, Location, ReadOnlyLocation, Write
from tickwork.isa.values import Value, to_expression
from tickwork.syntax.diagnostics import quote

if TYPE_CHECKING:
    from tickwork.debugger.executable_info import ExecutableInfo


class TypedLocation(Location):
    """A location whose `read` returns a value of `data_type`. A floating-point value is its bit pattern."""

    data_type: DataType


class TypedValue(TypedLocation, ReadOnlyLocation):
    """The computed `value` of `data_type`."""

    def __init__(self, value: Value, data_type: DataType) -> None:
        ReadOnlyLocation.__init__(self, "", value)
        self.data_type = data_type


class StringLiteral(ReadOnlyLocation):
    """The constant `text`."""

    def __init__(self, text: str) -> None:
        super().__init__("", Value(Const(data_types.GuestString(text), INT)))
        self.text = text


class SymbolAddress(ReadOnlyLocation):
    """The `address` of the symbol `name`. `contents` is its memory, unless it is in the text."""

    def __init__(self, name: str, address: int, contents: MemoryRange | None) -> None:
        super().__init__(name, Value(Const(address, INT)))
        self.contents = contents


class ProgramCounter(ReadOnlyLocation):
    """The byte address `pc` of the current instruction."""

    def __init__(self, pc: int) -> None:
        super().__init__("pc", Value(Const(pc, INT)))


class FloatRegister(TypedLocation):
    """The number of `data_type` in `variables`: one register, or the low and high words of a double."""

    def __init__(self, name: str, variables: Sequence[Var], data_type: DataType) -> None:
        self.name = name
        self.variables = variables
        self.data_type = data_type

    @property
    def identity(self) -> frozenset[Var]:
        return frozenset(self.variables)

    def read(self, cpu: Cpu) -> Value:
        return self._combine_parts([Value(variable) for variable in self.variables])

    def write(self, cpu: Cpu, value: Any) -> None:
        low = Value(self.variables[0])
        bits = data_types.encode_number(value, self.data_type, self.name)
        if len(self.variables) == 2:
            cpu[low] = bits
            cpu[Value(self.variables[1])] = bits >> 32
        elif self.data_type == FLOAT and low.expression.type is INT:
            cpu[low] = box_single(Value(Const(bits, WORD)))
        else:
            cpu[low] = bits

    def find_write(self, step: Step) -> Write | None:
        writes = dict(step.writes)
        if not any(variable in writes for variable in self.variables):
            return None
        parts = [Value(writes.get(variable, variable)) for variable in self.variables]
        return Write(ALWAYS, self._combine_parts(parts).expression)

    def find_read(self, step: Step) -> Value | None:
        return None if step.get_read_variables().isdisjoint(self.variables) else ALWAYS

    def _combine_parts(self, parts: Sequence[Value]) -> Value:
        """Return the bit pattern of the number if `variables` hold `parts`."""
        if len(parts) == 2:
            return parts[0].pack_with_high(parts[1])
        is_boxed = self.data_type == FLOAT and parts[0].expression.type is INT
        return unbox_single(parts[0]) if is_boxed else parts[0]


def create_float_register(executable: ExecutableInfo, register: Var, view: str = "") -> FloatRegister:
    """Return the floating-point `register` as its `view`, which is `float`, `double` or empty."""
    name = executable.abi.format_register(register)
    if register.type is INT:
        data_type = {"": BOXED_FLOAT, "float": FLOAT, "double": DOUBLE_TYPE}[view]
        return FloatRegister(f"{name}.{view}" if view else name, [register], data_type)
    if view != "double":
        return FloatRegister(name, [register], FLOAT)
    registers = executable.abi.float_registers
    number = registers.index(register)
    if number % 2:
        raise UsageError(f"a double starts in a register with an even number, not in {quote(name)}")
    return FloatRegister(f"{name}.double", registers[number : number + 2], DOUBLE_TYPE)


class MemoryRange(TypedLocation):
    """The `byte_count` bytes of `data_type` at `address`. The default count is the type's width."""

    def __init__(
        self, executable: ExecutableInfo, address: Value, data_type: DataType, byte_count: int = 0
    ) -> None:
        self._executable = executable
        self.address = address
        self.data_type = data_type
        self.byte_count = byte_count or data_type.width
        self.name = "the memory"
        if isinstance(address.expression, Const):
            text = executable.format_address_expression(self.addresses.start)
            prefix = "" if data_type == data_types.WORD_TYPE else data_type.name
            self.name = text if data_type == BLOCK else f"{prefix}[{text}]"

    @classmethod
    def from_addresses(cls, executable: ExecutableInfo, addresses: range) -> MemoryRange:
        """Return `addresses` as the signed integer of their size, or else as a block."""
        data_type = data_types.INTEGER_TYPES_BY_WIDTH.get(len(addresses), BLOCK)
        return cls(executable, Value(to_expression(addresses.start, WORD)), data_type, len(addresses))

    @property
    def addresses(self) -> range:
        """The unsigned addresses of its bytes. `address` must be a constant."""
        assert isinstance(self.address.expression, Const)
        start = self.address.expression.value & WORD_MASK
        return range(start, start + self.byte_count)

    @property
    def identity(self) -> range:
        return self.addresses

    def read(self, cpu: Cpu) -> Value:
        data_type = self.data_type
        if not data_type.width:
            raise UsageError("a string can only be printed, or compared with a string in quotes")
        is_unsigned = data_type.kind is TypeKind.UNSIGNED
        value = cpu.load(self.address, data_type.width, not is_unsigned or data_type.width == 4, alignment=1)
        return value.as_integer() & WORD_MASK if is_unsigned and data_type.width == 4 else value

    def resolve_address(self, evaluate: Callable[[Value], Any]) -> MemoryRange:
        address = Value(to_expression(evaluate(self.address), WORD))
        return MemoryRange(self._executable, address, self.data_type, self.byte_count)

    def select_part(self, addresses: range) -> MemoryRange:
        """Return the part of the range that lies within `addresses`."""
        start, stop = max(addresses.start, self.addresses.start), min(addresses.stop, self.addresses.stop)
        return MemoryRange.from_addresses(self._executable, range(start, stop))

    def encode_value(self, value: object) -> bytes:
        """Return the bytes that assign `value` to the range. A string includes its terminator."""
        data_type = self.data_type
        if isinstance(value, str) and not data_type.width:
            data = encode_string(self._executable, value) + b"\0"
            if data_type == BLOCK and len(data) > self.byte_count:
                raise UsageError(f"the string needs {len(data)} bytes, but {self.name} has {self.byte_count}")
            return data
        if not data_type.width:
            raise UsageError(
                f"{quote(self.name)} takes only a string; for a number, name a type and an address"
            )
        bits = data_types.encode_number(value, data_type, self.name)
        return bits.to_bytes(data_type.width, "little", signed=True)

    def decode_bytes(self, data: bytes) -> object:
        """Return the value of the range if it holds `data`."""
        if self.data_type == BLOCK:
            return data
        if self.data_type.kind is TypeKind.STRING:
            encoding = self._executable.image.string_encoding
            return data_types.GuestString(data.partition(b"\0")[0].decode(encoding, "surrogateescape"))
        return data_types.decode_bits(int.from_bytes(data, "little"), self.data_type)

    def find_write(self, step: Step) -> Write | None:
        """Return the condition under which `step` may write the range. A system call always may."""
        if _passes_arguments_to_host(step):
            return Write(ALWAYS, None)
        store = _find_store(step)
        return store and Write(self._emit_overlap_test(store), store.value)

    def find_read(self, step: Step) -> Value | None:
        """Return the condition under which `step` may read the range. A system call always may."""
        prints_memory = any(
            isinstance(action, Print) and action.format is PrintFormat.MEMORY for action in step.actions
        )
        if prints_memory or _passes_arguments_to_host(step):
            return ALWAYS
        test = None
        for action in step.actions:
            if isinstance(action, Load):
                overlaps = self._emit_overlap_test(action)
                test = overlaps if test is None else test | overlaps
        return test

    def emit_change_test(self, cpu: Cpu, step: Step, write: Write) -> Value:
        """Return the condition of `write`, except where `step` stores the value that the range has."""
        store = _find_store(step)
        width = self.data_type.width
        if store is None or store.width != width:
            return write.condition
        is_mapped = self._executable.emit_mapping_test(self.address, width)
        old_value = cpu.load(
            is_mapped.select(self.address, self._executable.safe_address), width, alignment=1
        )
        new_value = Value(store.value).sign_extend(8 * width) if width < 4 else Value(store.value)
        is_unchanged = is_mapped & (Value(store.address) == self.address) & (old_value == new_value)
        return write.condition & ~is_unchanged

    def _emit_overlap_test(self, access: Load | Store) -> Value:
        """Return whether `access` has a byte in common with the range."""
        last_offset = Value(access.address) + (access.width - 1) - self.address
        return last_offset.is_less_unsigned(self.byte_count + access.width - 1)


def encode_string(executable: ExecutableInfo, text: str) -> bytes:
    """Return `text` in the encoding of `executable`, or raise `UsageError`."""
    encoding = executable.image.string_encoding
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError:
        raise UsageError(f"{quote(text)} has a character that {encoding} cannot encode") from None


def are_overlapping(first: object, second: object) -> bool:
    """Return whether two values of `Location.identity` have any storage in common."""
    if isinstance(first, range) and isinstance(second, range):
        return first.start < second.stop and second.start < first.stop
    first_parts, second_parts = (key if isinstance(key, frozenset) else {key} for key in (first, second))
    return not first_parts.isdisjoint(second_parts)


def _find_store(step: Step) -> Store | None:
    return next((action for action in step.actions if isinstance(action, Store)), None)


def _passes_arguments_to_host(step: Step) -> bool:
    """Return whether `step` calls a host function with more than the process, and so may pass an address."""
    return any(isinstance(action, HostCall) and len(action.arguments) > 1 for action in step.actions)
