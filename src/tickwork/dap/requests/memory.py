"""The requests that read and write memory, and disassemble code.

A memory reference is an address of the machine. The protocol counts in bytes, so a word of a word-addressed
memory appears as four bytes, the least significant first. Code without byte addresses uses its indices.
"""

from base64 import b64encode
from typing import Annotated

from msgspec import Meta

from tickwork import limits
from tickwork.dap.requests.handlers import Arguments, Count, Handler, create_handler
from tickwork.dap.session import Session
from tickwork.dap.transport import JsonObject
from tickwork.debugger import Debugger
from tickwork.errors import UsageError
from tickwork.ir.operations import WORD_MASK, convert_user_word

_WORD_BYTES = 4
_ADDRESS_COUNT = WORD_MASK + 1
_MAX_INSTRUCTION_COUNT = 100_000


class _ReferenceArguments(Arguments, kw_only=True):
    memory_reference: str
    offset: int = 0

    def resolve_reference(self, debugger: Debugger) -> int:
        """Return the unsigned address of the reference, which may be any expression of `debugger`."""
        return convert_user_word(debugger.evaluate(self.memory_reference), "a memory reference") & WORD_MASK


class _ReadArguments(_ReferenceArguments):
    count: Count


class _WriteArguments(_ReferenceArguments):
    data: bytes


class _DisassembleArguments(_ReferenceArguments):
    instruction_count: Annotated[int, Meta(ge=0, le=_MAX_INSTRUCTION_COUNT)]
    instruction_offset: int = 0


def _read_memory(session: Session, arguments: _ReadArguments) -> JsonObject:
    debugger = session.get_paused_debuggee().debugger
    address, byte_offset = _locate_byte(debugger, arguments)
    byte_count = min(arguments.count, limits.MIB)
    if not 0 <= address < _ADDRESS_COUNT:
        data = b""
    elif debugger.is_byte_addressed:
        data = debugger.read_memory(address, byte_count).data
    else:
        data = _read_words(debugger, address, byte_offset + byte_count)[byte_offset:][:byte_count]
    return {
        "address": hex(address),
        "data": b64encode(data).decode(),
        "unreadableBytes": byte_count - len(data),
    }


def _write_memory(session: Session, arguments: _WriteArguments) -> JsonObject:
    debugger = session.get_paused_debuggee().debugger
    address, byte_offset = _locate_byte(debugger, arguments)
    if not 0 <= address < _ADDRESS_COUNT:
        raise UsageError(f"the address {address:#x} is outside the memory")
    if arguments.data and debugger.is_byte_addressed:
        debugger.write_memory(address, arguments.data)
    elif arguments.data:
        end = byte_offset + len(arguments.data)
        data = bytearray(_read_words(debugger, address, end))
        if len(data) < end:
            raise UsageError("the data extends beyond the end of the memory")
        data[byte_offset:end] = arguments.data
        for index in range(len(data) // _WORD_BYTES):
            word = data[index * _WORD_BYTES : (index + 1) * _WORD_BYTES]
            debugger.set(f"[{address + index}]", int.from_bytes(word, "little"))
    session.report_assignment()
    return {"bytesWritten": len(arguments.data)}


def _locate_byte(debugger: Debugger, arguments: _ReferenceArguments) -> tuple[int, int]:
    """Return the machine's address for `arguments`, and the offset in bytes from that address."""
    if debugger.memory is None:
        raise UsageError("this machine has no memory")
    address_offset, byte_offset = divmod(arguments.offset, 1 if debugger.is_byte_addressed else _WORD_BYTES)
    return arguments.resolve_reference(debugger) + address_offset, byte_offset


def _read_words(debugger: Debugger, address: int, byte_count: int) -> bytes:
    """Return the whole words from the word `address` that contain `byte_count` bytes."""
    assert debugger.memory is not None
    end_address = min(address + (byte_count + _WORD_BYTES - 1) // _WORD_BYTES, _ADDRESS_COUNT)
    words = debugger.memory[address:end_address]
    return b"".join((word & WORD_MASK).to_bytes(_WORD_BYTES, "little") for word in words)


def _disassemble_code(session: Session, arguments: _DisassembleArguments) -> JsonObject:
    debugger = session.get_paused_debuggee().debugger
    stride = _WORD_BYTES if debugger.is_byte_addressed else 1
    start = arguments.resolve_reference(debugger) + arguments.offset + arguments.instruction_offset * stride
    addresses = range(start, start + arguments.instruction_count * stride, stride)
    return {"instructions": [_describe_instruction(session, debugger, address) for address in addresses]}


def _describe_instruction(session: Session, debugger: Debugger, address: int) -> JsonObject:
    """Return the protocol's `DisassembledInstruction` at `address`, or a placeholder outside the code."""
    index = debugger.find_instruction(address)
    if index is None:
        # VS Code omits the rows whose address is -1.
        text = hex(address) if address >= 0 else "-1"
        return {"address": text, "instruction": "??", "presentationHint": "invalid"}
    assembly = debugger.program.assembly
    disassembler = assembly.disassembler
    description: JsonObject = {"address": hex(address), "instruction": disassembler.format_instruction(index)}
    if fields := disassembler.get_encoding(index).fields:
        description["instructionBytes"] = " ".join(fields)
    if labels := disassembler.get_labels(index):
        description["symbol"] = labels[0]
    span, _ = assembly.get_source_location(index)
    if not span.source.is_generated:
        description["location"] = session.sources.describe_source(span.source)
        description["line"] = session.sources.encode_line(span.line)
    return description


HANDLERS: dict[str, Handler] = {
    "readMemory": create_handler(_ReadArguments, _read_memory),
    "writeMemory": create_handler(_WriteArguments, _write_memory),
    "disassemble": create_handler(_DisassembleArguments, _disassemble_code),
}
