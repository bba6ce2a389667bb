"""A small byte-addressed machine, whose programs are lists of tuples such as `("load", 1, 6, 8, 4)`."""

from typing import NamedTuple

from tickwork import Program
from tickwork.api.execution import Execution
from tickwork.api.instrumented_program import InstrumentedProgram
from tickwork.ir.address_space import AddressSpace, Growth, Segment
from tickwork.ir.nodes import Status, StopReason, Var
from tickwork.ir.operations import OBJECT, WORD
from tickwork.isa.assembly import Assembly
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Instruction
from tickwork.isa.disassembler import Disassembler
from tickwork.isa.host import HostState
from tickwork.isa.loader import Loader
from tickwork.isa.values import Value
from tickwork.runtime.streams import Output
from tickwork.syntax.source import Source, Span

REGISTER_COUNT = 12
VARIABLES = (
    *(Var(f"r{slot}", slot, WORD) for slot in range(REGISTER_COUNT)),
    Var("memory", REGISTER_COUNT, OBJECT),
)
*REGISTERS, MEMORY = map(Value, VARIABLES)
# This register is undefined until it is written.
UNDEFINED_REGISTER = REGISTER_COUNT - 1
# The initial content of the segments `text` and `data`.
INITIAL_BYTES = bytes(range(1, 256)) * 2


def create_stack(start, end):
    return Segment("stack", start, end, growth=Growth.DOWN, is_initialized=False)


def create_heap(start, end, max_end):
    return Segment("heap", start, end, growth=Growth.UP, max_end=max_end, is_initialized=False)


LAYOUTS = {
    "mars": AddressSpace(
        [
            Segment("text", 0x400000, 0x400400, is_writable=False),
            Segment("data", 0x10000000, 0x10040000),
            create_heap(0x10040000, 0x10041000, 0x70000000),
            create_stack(0x7C000000, 0x80000000),
            Segment("status", 0xFFFF0000, 0xFFFF0004, is_device=True, is_polled=True),
            Segment("counter", 0xFFFF0004, 0xFFFF0008, is_device=True),
        ]
    ),
    "elf": AddressSpace(
        [
            Segment("text", 0x10000, 0x10402, is_writable=False),
            Segment("data", 0x10402, 0x10F0D),
            create_heap(0x12000, 0x12400, 0x1000000),
            create_stack(0xFFFE0000, 2**32),
        ]
    ),
    "compact": AddressSpace(
        [
            Segment("data", 0, 0x1000),
            create_heap(0x1000, 0x1400, 0x2000),
            create_stack(0x2000, 0x3000),
            Segment("text", 0x3000, 0x4000, is_writable=False),
        ]
    ),
}


class Access(NamedTuple):
    """The operands of `load` and `store`. With a width of 8, the data is in `register` and the next one."""

    register: int
    base: int
    offset: int = 0
    width: int = 4
    is_signed: bool = True
    alignment: int | None = None


class Counter(HostState):
    """A device whose loads count up from the value that was stored last. The status word mirrors that."""

    def __init__(self, memory):
        self.memory = memory
        self.value = 0

    def load(self, address, width):
        self.value += 1
        return self.value - 1

    def store(self, address, width, value):
        self.value = value
        self.memory.poke_bytes(0xFFFF0000, value.to_bytes(4, "little"))

    def peek(self, address, width):
        return self.value >> 8 * (address % 4)

    def create_snapshot(self):
        value = self.value
        return (lambda: setattr(self, "value", value)), 0


def sum_bytes(memory, address, byte_count):
    data = memory.read_bytes(address, byte_count)
    return data if isinstance(data, StopReason) else sum(data)


def fill_bytes(memory, address, byte_count):
    return memory.write_bytes(address, b"\x07" * byte_count) or byte_count


def extend_heap(memory, end):
    return memory.extend_segment("heap", end) or 0


def emit_instruction(cpu, name, *operands):
    """Record the effect of the instruction `name` with `operands` in `cpu`."""
    registers = REGISTERS
    match name, *operands:
        case "set", target, constant:
            cpu[registers[target]] = constant
        case "add_constant", target, source, constant:
            cpu[registers[target]] = registers[source] + constant
        case "and_constant", target, source, constant:
            cpu[registers[target]] = registers[source] & constant
        case "add", target, left, right:
            cpu[registers[target]] = registers[left] + registers[right]
        case "swap", left, right:
            cpu[registers[left]] = registers[right]
            cpu[registers[right]] = registers[left]
        case "branch_if_greater", left, right, target:
            cpu.branch(registers[left] > registers[right], target)
        case "print", source:
            cpu.print(" ", registers[source])
        case "load", *_:
            target, base, offset, width, is_signed, alignment = Access(*operands)
            value = cpu.load(registers[base] + offset, width, is_signed, alignment)
            cpu[registers[target]] = value.as_word() if width == 8 else value
            if width == 8:
                cpu[registers[target + 1]] = value.get_high_word()
        case "store", *_:
            source, base, offset, width, _, alignment = Access(*operands)
            value = (
                registers[source].pack_with_high(registers[source + 1]) if width == 8 else registers[source]
            )
            cpu.store(registers[base] + offset, value, width, alignment)
        case "sum_bytes" | "fill_bytes", target, base, byte_count:
            function = sum_bytes if name == "sum_bytes" else fill_bytes
            cpu[registers[target]] = cpu.call_host(
                WORD, lambda memory, address: function(memory, address, byte_count), MEMORY, registers[base]
            )
        case "extend_heap", end:
            cpu.call_host(WORD, lambda memory: extend_heap(memory, end), MEMORY)
        case _:
            raise ValueError(name)


class ByteLoader(Loader):
    uninitialized_registers = (VARIABLES[UNDEFINED_REGISTER],)

    def get_initial_memory(self):
        return [
            (self._code.address_space.get_segment(name).start, INITIAL_BYTES) for name in ("text", "data")
        ]

    def create_host_state(self, values, host):
        values[MEMORY.expression.slot] = host.memory
        counter = Counter(host.memory)
        for segment in self._code.address_space.segments:
            if segment.is_device:
                host.memory.attach_device(segment.name, counter)
        return counter


class TupleDisassembler(Disassembler):
    def format_as_written(self, index):
        return self._instructions[index].span.text


class ByteAssembly(Assembly):
    """An assembly of the tuples in `code`, with one source line for each."""

    variables = VARIABLES

    def __init__(self, code, address_space):
        lines = [" ".join(map(str, instruction)) for instruction in code]
        source = Source("\n".join(lines), "bytes")
        instructions = []
        start = 0
        for instruction, line in zip(code, lines, strict=True):
            instructions.append(Instruction(instruction, (), Span(source, start, start + len(line))))
            start += len(line) + 1
        super().__init__(source, instructions)
        self.address_space = address_space
        self.loader = ByteLoader(self, VARIABLES[:REGISTER_COUNT])
        self.disassembler = TupleDisassembler(source, instructions)

    def lift(self, address):
        cpu = Cpu(address)
        emit_instruction(cpu, *self.instructions[address].declaration)
        return cpu.finish()

    def get_exit_reason(self, last_address, address):
        return StopReason(Status.HALTED, "the end")


def create_byte_program(code, layout_name="mars"):
    """Return the program of the tuples in `code`, in the address space `LAYOUTS[layout_name]`."""
    return Program("bytes", ByteAssembly(code, LAYOUTS[layout_name]), [])


def start_execution(program, engine="auto", sanitize=False):
    """Return an `Execution` of `program` on `engine`, with the sanitizer if `sanitize` is true."""
    instrumented = InstrumentedProgram(program.assembly, program.tuning, sanitize, profile=False)
    return Execution(instrumented, [], {"engine": engine}, "", Output(len, None), Output(len, None))
