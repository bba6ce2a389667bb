"""The memory-mapped keyboard and text display.

The two control registers are polled segments. While a register's value is settled, it is readable as plain
memory, so a loop that polls it stays in native code. The keyboard takes a key only at a read of an unsettled
register, or in `poll_keyboard` at fixed step counts. Whether a key was available is recorded for replay.
A graphical front end calls `press_key` between two steps instead, and the debugger records that point.
"""

from tickwork.ir.address_space import Growth, Segment
from tickwork.ir.nodes import StopReason
from tickwork.isa.host import Host
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.syscalls.text_screen import TextScreen
from tickwork.syscalls.variables import SystemVariables

# The offsets of the registers.
_KEYBOARD_CONTROL = 0
_KEYBOARD_DATA = 4
_DISPLAY_CONTROL = 8
_DISPLAY_DATA = 12
_REGISTER_BYTES = 4
_SEGMENT_NAMES = {
    _KEYBOARD_CONTROL: "keyboard control",
    _KEYBOARD_DATA: "keyboard data",
    _DISPLAY_CONTROL: "display control",
    _DISPLAY_DATA: "display data",
}

# The bits of a control register, and those of the variable `interrupt_requests`.
_READY = 1
_INTERRUPT_ENABLE = 2
_KEYBOARD_REQUEST = 1
_DISPLAY_REQUEST = 2

_MOVE_CURSOR = 7
_CLEAR_DISPLAY = 12
_CLEAR_SEQUENCE = b"\x1b[2J\x1b[H"

# The steps between two piped keys that arrive by interrupt, in which the program can handle the first.
_PIPED_POLL_STEPS = 2**12
# The steps between two checks for a typed key, which take about a millisecond in native code.
_INTERACTIVE_POLL_STEPS = 2**20


def create_device_segments(addresses: range) -> list[Segment]:
    """Return the segments for the device `addresses`. Those after the registers are plain memory."""
    segments = []
    for offset, name in _SEGMENT_NAMES.items():
        start = addresses.start + offset
        end = start + _REGISTER_BYTES
        if offset in (_KEYBOARD_CONTROL, _DISPLAY_CONTROL):
            segments.append(
                Segment(name, start, start, growth=Growth.UP, max_end=end, is_device=True, is_polled=True)
            )
        else:
            segments.append(Segment(name, start, end, is_device=True))
    return [*segments, Segment("devices", addresses.start + _DISPLAY_DATA + _REGISTER_BYTES, addresses.stop)]


class Terminal:
    """The `Device` of both. Its state is in immutable attributes, so a shallow copy is a snapshot."""

    def __init__(self, host: Host, memory: ByteMemory, variables: SystemVariables, base_address: int) -> None:
        """Attach the registers at `base_address` to `memory`. They drive the interrupts in `variables`."""
        self._host = host
        self._memory = memory
        self._variables = variables
        self._base_address = base_address
        self._keyboard_control = 0
        self._key = 0
        self._display_control = _READY
        self._display_data = 0
        self._screen = TextScreen()
        # The keys of `press_key` that the data register has not received yet.
        self._queued_keys = b""
        self.pressed_key_count = 0
        for name in _SEGMENT_NAMES.values():
            memory.attach_device(name, self)

    @property
    def has_unread_key(self) -> bool:
        """Whether a key is waiting for the program to read it."""
        return bool(self._queued_keys or self._keyboard_control & _READY)

    @property
    def display_text(self) -> str:
        """The rows of the text display. They are kept only if the run has a user interface."""
        return "\n".join(self._screen.rows)

    def press_key(self, key_code: int) -> None:
        """Queue the byte `key_code`. The data register receives it at once if the last key has been read."""
        self.pressed_key_count += 1
        self._queued_keys += key_code.to_bytes()
        self._take_queued_key()

    def peek(self, address: int, width: int) -> int:
        """Return the `width` bytes at `address`, without taking a key."""
        index, byte_offset = divmod(address - self._base_address, _REGISTER_BYTES)
        registers = self._keyboard_control, self._key, self._display_control, self._display_data
        return registers[index] >> 8 * byte_offset & (1 << 8 * width) - 1

    def load(self, address: int, width: int) -> int | StopReason:
        """Return the `width` bytes at `address`. Reading the key clears the ready bit."""
        offset = (address - self._base_address) & -_REGISTER_BYTES
        if offset in (_KEYBOARD_CONTROL, _KEYBOARD_DATA) and (stop := self.poll_keyboard()):
            return stop
        value = self.peek(address, width)
        if offset == _KEYBOARD_DATA:
            self._keyboard_control &= ~_READY
            self._set_request(_KEYBOARD_REQUEST, False)
            self.unsettle_keyboard()
        elif offset == _KEYBOARD_CONTROL:
            return self._settle_register(offset, self._keyboard_control) or value
        elif offset == _DISPLAY_CONTROL:
            return self._settle_register(offset, self._display_control) or value
        return value

    def store(self, address: int, width: int, value: int) -> StopReason | None:
        """Write `value` to the register at `address`. A store that omits its low byte has no effect."""
        offset = address - self._base_address
        if offset == _KEYBOARD_CONTROL:
            return self._enable_keyboard_interrupts(bool(value & _INTERRUPT_ENABLE))
        if offset == _DISPLAY_CONTROL:
            self._display_control = _READY | value & _INTERRUPT_ENABLE
            self._memory.withdraw_polled_segment(_SEGMENT_NAMES[offset])
            if not value & _INTERRUPT_ENABLE:
                self._set_request(_DISPLAY_REQUEST, False)
        elif offset == _DISPLAY_DATA:
            output = self._host.state.output
            if not output.write_bytes(_encode_display_data(value)):
                return output.limit_stop
            self._display_data = value & 0xFFFFFFFF
            if self._host.user_interface:
                self._screen = _update_screen(self._screen, value)
            self._set_request(_DISPLAY_REQUEST, bool(self._display_control & _INTERRUPT_ENABLE))
        return None

    def poll_keyboard(self) -> StopReason | None:
        """Take the next key if the last has been read. Piped input is awaited, and typed input is not."""
        state = self._host.state
        stream = state.byte_input
        has_key_pressed = state.input.has_key_pressed
        self._take_queued_key()
        if not self._keyboard_control & _READY:
            needs_fetch = not (stream.buffered_byte_count or stream.has_ended)
            if needs_fetch and has_key_pressed:
                state.flush()
                needs_fetch = self._host.record_or_replay("keyboard", has_key_pressed)
            if needs_fetch and (stop := stream.fetch_bytes()):
                return stop
            if stream.buffered_byte_count:
                self._latch_key(stream.data[stream.position])
                stream.position += 1

        if self._queued_keys:
            interval = _PIPED_POLL_STEPS
        elif stream.has_ended and not stream.buffered_byte_count:
            interval = 0
        elif self._keyboard_control & _INTERRUPT_ENABLE and (
            stream.buffered_byte_count or not has_key_pressed
        ):
            interval = _PIPED_POLL_STEPS
        elif has_key_pressed and (
            self._keyboard_control & _INTERRUPT_ENABLE or not self._keyboard_control & _READY
        ):
            interval = _INTERACTIVE_POLL_STEPS
        else:
            interval = 0
        state.values[self._variables.poll_interval.slot] = interval
        return None

    def unsettle_keyboard(self) -> None:
        """Make the next read of the keyboard's control register look for a key."""
        self._memory.withdraw_polled_segment(_SEGMENT_NAMES[_KEYBOARD_CONTROL])

    def handle_elapsed_time(self) -> None:
        """Look for a typed key soon, because the program has slept."""
        if self._host.state.input.has_key_pressed:
            self.unsettle_keyboard()
            if self._keyboard_control & _INTERRUPT_ENABLE:
                self.poll_keyboard()

    def _take_queued_key(self) -> None:
        """Move the first queued key to the data register, unless that holds an unread key."""
        if self._queued_keys and not self._keyboard_control & _READY:
            self._latch_key(self._queued_keys[0])
            self._queued_keys = self._queued_keys[1:]

    def _latch_key(self, key_code: int) -> None:
        """Put `key_code` into the data register, set the ready bit, and request an enabled interrupt."""
        self._key = key_code
        self._keyboard_control |= _READY
        self._set_request(_KEYBOARD_REQUEST, bool(self._keyboard_control & _INTERRUPT_ENABLE))
        self.unsettle_keyboard()

    def _settle_register(self, offset: int, value: int) -> StopReason | None:
        """Make the register at `offset` readable as plain memory that holds `value`."""
        return self._memory.publish_polled_segment(
            _SEGMENT_NAMES[offset], value.to_bytes(_REGISTER_BYTES, "little")
        )

    def _enable_keyboard_interrupts(self, is_enabled: bool) -> StopReason | None:
        """Set the keyboard's interrupt bit to `is_enabled`. Enabling it takes a key at once."""
        old_control = self._keyboard_control
        self._keyboard_control = old_control & _READY | (_INTERRUPT_ENABLE if is_enabled else 0)
        if self._keyboard_control == old_control:
            return None
        if is_enabled and (stop := self.poll_keyboard()):
            self._keyboard_control = old_control
            return stop
        self._set_request(_KEYBOARD_REQUEST, is_enabled and bool(self._keyboard_control & _READY))
        self.unsettle_keyboard()
        return None

    def _set_request(self, bit: int, is_requested: bool) -> None:
        """Set `bit` of the interrupt requests to `is_requested`."""
        values = self._host.state.values
        slot = self._variables.interrupt_requests.slot
        values[slot] = values[slot] | bit if is_requested else values[slot] & ~bit


def _decode_cursor_position(value: int) -> tuple[int, int]:
    """Return the row and the column in `value`, which is a command that moves the cursor."""
    return value >> 8 & 0xFFF, value >> 20 & 0xFFF


def _update_screen(screen: TextScreen, value: int) -> TextScreen:
    """Return `screen` after a store of `value` in the display's data register."""
    character = value & 0xFF
    if character == _CLEAR_DISPLAY:
        return TextScreen()
    if character == _MOVE_CURSOR:
        return screen.move_cursor(*_decode_cursor_position(value))
    return screen.write_character(chr(character))


def _encode_display_data(value: int) -> bytes:
    """Return the output for storing `value` in the display's data register. A command is an ANSI sequence."""
    character = value & 0xFF
    if character == _CLEAR_DISPLAY:
        return _CLEAR_SEQUENCE
    if character == _MOVE_CURSOR:
        row, column = _decode_cursor_position(value)
        return b"\x1b[%d;%dH" % (row + 1, column + 1)
    return character.to_bytes()
