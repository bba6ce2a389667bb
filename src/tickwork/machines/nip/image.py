"""Writes and reads `.nipx` images, whose format `docs/nip.md` specifies. The reader verifies the whole image.

The file header has the magic number, the format version, and the length and CRC-32 of the payload. The
payload has the constant pool, the functions, the index of the entry function and the source map.

Integers are little-endian. A *block* is a byte string prefixed with its length, and a *list* is a sequence of
items prefixed with their count.
"""

import zlib
from collections.abc import Iterable

from tickwork import limits
from tickwork.machines.nip.instructions import OPERATIONS
from tickwork.machines.nip.module import (
    OPCODE_BYTES,
    Argument,
    FunctionBody,
    Module,
    NipInstruction,
    Slot,
    compute_size_log2,
    is_smallint,
)
from tickwork.machines.nip.names import MAIN, is_valid_name
from tickwork.machines.nip.values import Function, NipType, get_type

MAGIC = b"NIPX"
FORMAT_VERSION = 1

_VERSION_BYTES = 2
_INTEGER_BYTES = 4
_FILE_HEADER_BYTES = len(MAGIC) + _VERSION_BYTES + 2 * _INTEGER_BYTES

# The fields of an opcode word, from the top: operation (6 bits), size (2), modes (4) and reserved (4).
_OPERATION_SHIFT = 10
_SIZE_SHIFT = 8
_MAX_SIZE_LOG2 = 3
# A set mode bit marks an immediate. The first operand has the highest bit.
_FIRST_MODE_BIT = 0x80
_RESERVED_MASK = 0x0F

# The lowest bit of an immediate is 0 for a smallint, which fills the other bits. It is 1 for a handle, which
# has 3 type bits above it and then an index into the constant pool.
_HANDLE_TAG = 1
_HANDLE_TYPE_MASK = 0b111
_HANDLE_INDEX_SHIFT = 4
_MIN_HANDLE_SIZE_LOG2 = 2

_OPERATION_BY_NUMBER = list(OPERATIONS.values())


class InvalidImageError(Exception):
    """An image is malformed. The message is a clause that follows "cannot load this image:"."""


def _encode_integer(value: int, byte_count: int = _INTEGER_BYTES) -> bytes:
    return value.to_bytes(byte_count, "little")


def _encode_block(content: bytes) -> bytes:
    return _encode_integer(len(content)) + content


def _encode_list(items: list[bytes]) -> bytes:
    return _encode_integer(len(items)) + b"".join(items)


class ImageWriter:
    """Encodes a module. Constants enter the pool in the order in which they are first encoded."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._function_indices = {body.function: index for index, body in enumerate(module.bodies)}
        self._constant_indices: dict[Argument, int] = {}

    def encode_image(self) -> bytes:
        """Return the whole image."""
        bodies = self._module.bodies
        # Encoding the functions fills the constant pool, so it must come first.
        functions = _encode_list([self._encode_function(body) for body in bodies])
        constant_pool = _encode_list([self._encode_constant(value) for value in self._constant_indices])
        entry_index = _encode_integer(self._function_indices[self._module.entry])
        source_map = _encode_block(b"".join(map(_encode_names, bodies)))
        payload = constant_pool + functions + entry_index + source_map
        version = _encode_integer(FORMAT_VERSION, _VERSION_BYTES)
        return (
            MAGIC + version + _encode_integer(len(payload)) + _encode_integer(zlib.crc32(payload)) + payload
        )

    def encode_instruction(self, instruction: NipInstruction) -> bytes:
        """Return the encoding of `instruction`."""
        operation, arguments, size_log2 = instruction
        opcode = operation.bits << _OPERATION_SHIFT | size_log2 << _SIZE_SHIFT
        for index, argument in enumerate(arguments):
            if not isinstance(argument, Slot):
                opcode |= _FIRST_MODE_BIT >> index
        return _encode_integer(opcode, OPCODE_BYTES) + self._encode_operands(arguments, size_log2)

    def _encode_function(self, body: FunctionBody) -> bytes:
        """Return the function header and the code of `body`."""
        initialized_count = len(body.initializers)
        # Neither count includes slot 0.
        uninitialized_count = body.function.slot_count - 1 - initialized_count
        # A count is unsigned, so it needs the same size as a slot with that number.
        initialized_size_log2 = compute_size_log2([Slot(initialized_count), *body.initializers])
        uninitialized_size_log2 = compute_size_log2([Slot(uninitialized_count)])
        return (
            bytes([initialized_size_log2, uninitialized_size_log2])
            + _encode_integer(initialized_count, 1 << initialized_size_log2)
            + _encode_integer(uninitialized_count, 1 << uninitialized_size_log2)
            + self._encode_operands(body.initializers, initialized_size_log2)
            + _encode_block(b"".join(map(self.encode_instruction, body.instructions)))
        )

    def _encode_operands(self, arguments: Iterable[Argument], size_log2: int) -> bytes:
        """Return `arguments` in two's complement, with `2 ** size_log2` bytes for each."""
        byte_count = 1 << size_log2
        mask = (1 << 8 * byte_count) - 1
        return b"".join(
            _encode_integer(self._compute_operand_bits(argument) & mask, byte_count) for argument in arguments
        )

    def _compute_operand_bits(self, argument: Argument) -> int:
        """Return the slot number, tagged smallint or handle for `argument`. New constants enter the pool."""
        if isinstance(argument, Slot):
            return argument.number
        if isinstance(argument, int) and is_smallint(argument):
            return argument << 1
        index = 0
        if argument is not None:
            index = self._constant_indices.setdefault(argument, len(self._constant_indices))
        return index << _HANDLE_INDEX_SHIFT | get_type(argument) << 1 | _HANDLE_TAG

    def _encode_constant(self, value: Argument) -> bytes:
        """Return the pool entry for `value`, which is a bigint, a string or a function."""
        if isinstance(value, int):
            content = value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True)
        elif isinstance(value, bytes):
            content = value
        else:
            assert isinstance(value, Function)
            content = _encode_integer(self._function_indices[value])
        return bytes([get_type(value)]) + _encode_block(content)


def _encode_names(body: FunctionBody) -> bytes:
    """Return the source map entry of `body`: the function's name, and a list of slot numbers with names."""
    slot_names = [
        _encode_integer(number) + _encode_block(name.encode())
        for number, name in sorted(body.slot_names.items())
    ]
    return _encode_block(body.function.name.encode()) + _encode_list(slot_names)


def read_image(data: bytes) -> Module:
    """Return the module in the image `data`, or raise `InvalidImageError`."""
    if not data.startswith(MAGIC):
        raise InvalidImageError(
            "it is cut off" if MAGIC.startswith(data) else "it does not begin with `NIPX`, so it is no image"
        )
    header = _ByteReader(data[len(MAGIC) : _FILE_HEADER_BYTES], "it is cut off")
    version = header.read_integer(_VERSION_BYTES)
    if version != FORMAT_VERSION:
        message = f"its format is version {version}, and this Tickwork reads version {FORMAT_VERSION}"
        if version > FORMAT_VERSION:
            message += "; a newer Tickwork has written it"
        raise InvalidImageError(message)
    payload_length = header.read_integer()
    checksum = header.read_integer()
    payload = data[_FILE_HEADER_BYTES:]
    if len(payload) != payload_length:
        problem = "cut off" if len(payload) < payload_length else "too long"
        raise InvalidImageError(
            f"it is {problem}: {len(data):,} bytes of {_FILE_HEADER_BYTES + payload_length:,}"
        )
    if zlib.crc32(payload) != checksum:
        raise InvalidImageError("it is damaged: the checksum is wrong")
    return _PayloadReader(payload).read_module()


class _ByteReader:
    """Reads `data` sequentially. A read past its end raises an error with `truncation_message`."""

    def __init__(self, data: bytes, truncation_message: str) -> None:
        self._data = data
        self._truncation_message = truncation_message
        self._offset = 0

    def has_data(self) -> bool:
        return self._offset < len(self._data)

    def read_bytes(self, byte_count: int) -> bytes:
        start = self._offset
        self._offset += byte_count
        if self._offset > len(self._data):
            raise InvalidImageError(self._truncation_message)
        return self._data[start : self._offset]

    def read_integer(self, byte_count: int = _INTEGER_BYTES) -> int:
        return int.from_bytes(self.read_bytes(byte_count), "little")

    def read_block(self) -> bytes:
        return self.read_bytes(self.read_integer())

    def read_name(self) -> str:
        return self.read_block().decode(errors="replace")

    def read_count(self, item_description: str, byte_count: int = _INTEGER_BYTES) -> int:
        """Read a count of `byte_count` bytes. The error for an excessive one mentions `item_description`."""
        count = self.read_integer(byte_count)
        if count > limits.MAX_INSTRUCTIONS:
            raise InvalidImageError(
                f"it has more than the limit of {limits.MAX_INSTRUCTIONS:,} {item_description}"
            )
        return count


class _PayloadReader:
    """Decodes and verifies the part of an image after the file header."""

    def __init__(self, payload: bytes) -> None:
        self._reader = _ByteReader(payload, "one of its parts runs past the end")
        self._constants: list[Argument] = []
        self._functions: list[Function] = []
        self._instruction_count = 0

    def read_module(self) -> Module:
        """Return the module. Without a source map, its functions are `main`, and `f0`, `f1` and so on."""
        reader = self._reader
        # A constant can refer to a function, so the pool is decoded after the functions have been created.
        pool_entries = [
            (reader.read_integer(1), reader.read_block()) for _ in range(reader.read_count("constants"))
        ]
        self._functions = [Function(f"f{index}") for index in range(reader.read_count("functions"))]
        self._constants = [self._decode_constant(type_tag, content) for type_tag, content in pool_entries]
        bodies = [self._read_body(function) for function in self._functions]
        entry = self._get_function(reader.read_integer())
        entry.name = MAIN
        source_map = _ByteReader(reader.read_block(), "its source map is cut short")
        if source_map.has_data():
            _apply_source_map(source_map, bodies, entry)
        if reader.has_data() or source_map.has_data():
            raise InvalidImageError("something follows its last part")
        return Module(bodies, entry)

    def _get_function(self, index: int) -> Function:
        if index >= len(self._functions):
            raise InvalidImageError(f"it refers to function {index}, and has only {len(self._functions)}")
        return self._functions[index]

    def _decode_constant(self, type_tag: int, content: bytes) -> Argument:
        """Return the value of the pool entry that consists of `type_tag` and `content`."""
        if type_tag == NipType.STRING:
            return content
        if type_tag == NipType.FUNCTION and len(content) == _INTEGER_BYTES:
            return self._get_function(int.from_bytes(content, "little"))
        number = int.from_bytes(content, "little", signed=True)
        if type_tag != NipType.BIGINT or is_smallint(number) or number.bit_length() > limits.MAX_INTEGER_BITS:
            raise InvalidImageError(
                f"a constant of type {type_tag} and {len(content):,} bytes is no bigint, string or function"
            )
        return number

    def _read_body(self, function: Function) -> FunctionBody:
        """Read the function header and the code of `function`, and set its slot count."""
        reader = self._reader
        initialized_size_log2, uninitialized_size_log2 = reader.read_bytes(2)
        if max(initialized_size_log2, uninitialized_size_log2) > _MAX_SIZE_LOG2:
            raise InvalidImageError(f"the header of {function.name} gives a size above {_MAX_SIZE_LOG2}")
        initialized_count = reader.read_count("slots in a function", 1 << initialized_size_log2)
        uninitialized_count = reader.read_count("slots in a function", 1 << uninitialized_size_log2)
        function.slot_count = 1 + initialized_count + uninitialized_count
        initializers = [self._read_immediate(reader, initialized_size_log2) for _ in range(initialized_count)]
        code = _ByteReader(reader.read_block(), f"the last instruction of {function.name} is cut short")
        instructions = []
        while code.has_data():
            instructions.append(self._read_instruction(code, function))
        return FunctionBody(function, initializers, instructions, {})

    def _read_instruction(self, code: _ByteReader, function: Function) -> NipInstruction:
        """Read the next instruction of `function` from `code`."""
        opcode = code.read_integer(OPCODE_BYTES)
        self._instruction_count += 1
        if self._instruction_count > limits.MAX_INSTRUCTIONS:
            raise InvalidImageError(f"it has more than the limit of {limits.MAX_INSTRUCTIONS:,} instructions")
        operation_number = opcode >> _OPERATION_SHIFT
        if operation_number >= len(_OPERATION_BY_NUMBER) or opcode & _RESERVED_MASK:
            raise InvalidImageError(f"{opcode:#06x} in {function.name} is no instruction")
        operation = _OPERATION_BY_NUMBER[operation_number]
        size_log2 = (opcode >> _SIZE_SHIFT) & _MAX_SIZE_LOG2
        arguments: list[Argument] = []
        for index in range(len(operation.operands)):
            if opcode & (_FIRST_MODE_BIT >> index):
                if index >= operation.source_count:
                    raise InvalidImageError(
                        f"a `{operation.mnemonic}` in {function.name} has an immediate as its destination"
                    )
                arguments.append(self._read_immediate(code, size_log2))
            else:
                number = code.read_integer(1 << size_log2)
                if number >= function.slot_count:
                    raise InvalidImageError(
                        f"{function.name} uses slot {number}, and has only {function.slot_count}"
                    )
                arguments.append(Slot(number))
        return NipInstruction(operation, tuple(arguments), size_log2)

    def _read_immediate(self, reader: _ByteReader, size_log2: int) -> Argument:
        """Read a smallint or a handle of `2 ** size_log2` bytes from `reader`, and return its value."""
        data = reader.read_bytes(1 << size_log2)
        if not data[0] & _HANDLE_TAG:
            return int.from_bytes(data, "little", signed=True) >> 1
        index = int.from_bytes(data, "little") >> _HANDLE_INDEX_SHIFT
        type_tag = (data[0] >> 1) & _HANDLE_TYPE_MASK
        if size_log2 >= _MIN_HANDLE_SIZE_LOG2:
            if type_tag == NipType.BOTTOM:
                return None
            if index < len(self._constants) and get_type(self._constants[index]) == type_tag:
                return self._constants[index]
        raise InvalidImageError(f"the handle {data[::-1].hex()} matches no constant")


def _apply_source_map(reader: _ByteReader, bodies: list[FunctionBody], entry: Function) -> None:
    """Name the functions and slots of `bodies` from the source map in `reader`.

    The disassembly must assemble again, so the names must be valid and unique, and `entry` must be `main`.
    """
    for body in bodies:
        body.function.name = reader.read_name()
        for _ in range(reader.read_count("names")):
            number = reader.read_integer()
            body.slot_names[number] = reader.read_name()
    has_unique_functions = len({body.function.name.lower() for body in bodies}) == len(bodies)
    if not (has_unique_functions and entry.name.lower() == MAIN and all(map(_has_valid_names, bodies))):
        raise InvalidImageError("its source map has names that no source could have")


def _has_valid_names(body: FunctionBody) -> bool:
    """Return whether the names in `body` are valid and unique, and belong to consecutive slots from 1."""
    names = body.slot_names
    return (
        all(map(is_valid_name, [body.function.name, *names.values()]))
        and len({name.lower() for name in names.values()}) == len(names)
        and sorted(names) == list(range(1, len(names) + 1))
        and len(names) < body.function.slot_count
    )
