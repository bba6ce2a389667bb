"""A model of `support.byte_machine`. It keeps each byte in a dictionary, and uses no code of the core."""

from support.byte_machine import INITIAL_BYTES, LAYOUTS, REGISTER_COUNT, Access


class GuestError(Exception):
    pass


def to_signed(value, bit_count=32):
    return (value + 2 ** (bit_count - 1)) % 2**bit_count - 2 ** (bit_count - 1)


class Model:
    def __init__(self, layout_name, undefined_byte=0):
        """Start in `LAYOUTS[layout_name]`, with `undefined_byte` in the segments that are not initialized."""
        self.undefined_byte = undefined_byte
        self.segments = {segment.name: segment for segment in LAYOUTS[layout_name].segments}
        self.registers = [0] * REGISTER_COUNT
        self.memory = {}
        self.counter = 0
        self.steps = 0
        for name in ("text", "data"):
            self.write_bytes(self.segments[name].start, INITIAL_BYTES)

    def run_code(self, code):
        """Run `code`, and return the kind of fault that ends it, or None."""
        index = 0
        while index < len(code):
            try:
                target = self.execute_instruction(*code[index])
            except GuestError as fault:
                return str(fault)
            index = index + 1 if target is None else target
            self.registers = list(map(to_signed, self.registers))
            self.steps += 1
        return None

    def execute_instruction(self, name, *operands):
        """Execute one instruction, and return its target if it is a taken branch."""
        registers = self.registers
        match name, *operands:
            case "set", target, constant:
                registers[target] = constant
            case "add_constant", target, source, constant:
                registers[target] = registers[source] + constant
            case "and_constant", target, source, constant:
                registers[target] = registers[source] & constant
            case "add", target, left, right:
                registers[target] = registers[left] + registers[right]
            case "swap", left, right:
                registers[left], registers[right] = registers[right], registers[left]
            case "branch_if_greater", left, right, target:
                return target if registers[left] > registers[right] else None
            case "load" | "store", *_:
                self.execute_access(name == "store", *Access(*operands))
            case "sum_bytes", target, base, byte_count:
                self.check_bytes(registers[base] % 2**32, byte_count, is_store=False)
                registers[target] = sum(self.read_bytes(registers[base] % 2**32, byte_count))
            case "fill_bytes", target, base, byte_count:
                self.check_bytes(registers[base] % 2**32, byte_count, is_store=True)
                self.write_bytes(registers[base] % 2**32, [7] * byte_count)
                registers[target] = byte_count
            case "extend_heap", end:
                self.segments["heap"] = self.segments["heap"]._replace(
                    end=max(end, self.segments["heap"].end)
                )
        return None

    def execute_access(self, is_store, register, base, offset, width, is_signed, alignment):
        registers = self.registers
        address = (registers[base] + offset) % 2**32
        if address % (alignment or width):
            raise GuestError("not a multiple")
        first_segment = self.find_segment(address)
        if first_segment and first_segment.is_device and is_store:
            self.counter = registers[register] % 2**32
            self.write_bytes(self.segments["status"].start, self.counter.to_bytes(4, "little"))
            return
        if first_segment and first_segment.name == "counter":
            registers[register] = self.counter
            self.counter += 1
            return
        self.check_bytes(address, width, is_store)
        if is_store:
            value = registers[register] % 2**32 + registers[register + 1] % 2**32 * 2**32
            self.write_bytes(address, value.to_bytes(8, "little")[:width])
            return
        value = int.from_bytes(self.read_bytes(address, width), "little", signed=is_signed)
        registers[register] = value
        if width == 8:
            registers[register + 1] = value >> 32

    def find_segment(self, address):
        return next(
            (segment for segment in self.segments.values() if segment.start <= address < segment.end), None
        )

    def check_bytes(self, start, byte_count, is_store):
        for segment in map(self.find_segment, range(start, start + byte_count)):
            if segment is None:
                raise GuestError("not mapped")
            if is_store and not segment.is_writable:
                raise GuestError("read-only")

    def read_bytes(self, start, byte_count):
        return bytes(map(self.read_byte, range(start, start + byte_count)))

    def read_byte(self, address):
        return self.memory.get(
            address, 0 if self.find_segment(address).is_initialized else self.undefined_byte
        )

    def write_bytes(self, start, data):
        self.memory.update(enumerate(data, start))
