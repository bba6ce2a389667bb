"""The services that a run provides to a machine with channels: streams, files, the clock and replay."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tickwork.ir.nodes import StopReason
from tickwork.runtime.state import State
from tickwork.syntax.diagnostics import Diagnostic

# A lazy import would not be deferred, because `NamedTuple` evaluates its annotations.
if TYPE_CHECKING:
    from tickwork.runtime.byte_memory import ByteMemory


class Channel:
    """An open connection to a facility. A subclass overrides the operations that it supports.

    An operation fails by raising `OSError`, and stops or suspends the run by returning the reason.
    """

    def read(self, max_bytes: int) -> bytes | StopReason:
        """Return up to `max_bytes` bytes, and no bytes at the end of the input."""
        raise OSError("this channel cannot be read")

    def write(self, data: bytes) -> StopReason | None:
        """Write all of `data`."""
        raise OSError("this channel cannot be written")

    def control(self, request: Mapping[int, object]) -> int | bytes | None:
        """Perform the facility-specific `request`, and return its result."""
        raise OSError("this channel has no control function")

    def close(self) -> None:
        """Release the channel's resources."""


# A provider of channels, such as a file system. It opens the resource with the given name, or returns None.
Facility = Callable[[bytes], Channel | None]


class RecordReplay(Protocol):
    """The hook through which every nondeterministic operation passes, so that a run can be replayed."""

    def __call__[T](self, kind: str, action: Callable[[], T]) -> T:
        """Call `action` and record its result as a `kind`. In a replay, only return the recorded result."""


class DialogKind(StrEnum):
    """What a dialog asks for, or else which icon its message has."""

    CONFIRMATION = "confirmation"
    INPUT = "input"
    ERROR = "error"
    INFORMATION = "information"
    WARNING = "warning"
    QUESTION = "question"
    PLAIN = "plain"


class Dialog(NamedTuple):
    """A modal dialog that a program shows."""

    kind: DialogKind
    message: str


class Tone(NamedTuple):
    """A note. Its `pitch`, `instrument` and `volume` are MIDI values from 0 to 127."""

    pitch: int
    milliseconds: int
    instrument: int
    volume: int


class UserInterface(Protocol):
    """A front end's dialogs, sound and timer. A replay does not call it again."""

    def show_dialog(self, dialog: Dialog) -> str | StopReason | None:
        """Show `dialog`, and return the typed text, `yes` or `no`, or None if it has no answer.

        After a stop with the status `WAITING`, the call is repeated.
        """

    def play_tone(self, tone: Tone) -> None:
        """Start to play `tone`, without waiting for its end."""

    def wait_for_seconds(self, seconds: float) -> None:
        """Let up to `seconds` of a sleep pass. It may return early, and is repeated until the sleep ends."""


class TerminalDevice(Protocol):
    """The memory-mapped keyboard and text display of a run, as a graphical front end uses them."""

    # The number of calls of `press_key` so far.
    pressed_key_count: int

    @property
    def has_unread_key(self) -> bool:
        """Whether a key is waiting for the program to read it."""

    @property
    def display_text(self) -> str:
        """The rows of the text display. They are kept only if the run has a user interface."""

    def press_key(self, key_code: int) -> None:
        """Queue the byte `key_code` for the keyboard."""


class Host(NamedTuple):
    """The services of one run. A function that returns a stop reason has had no effect."""

    # Returns "" at the end of the input.
    read_line: Callable[[], str | StopReason]
    write: Callable[[str], StopReason | None]
    log: Callable[[str], StopReason | None]
    warn: Callable[[Diagnostic], None]
    # The memory limit in bytes.
    max_memory: int
    # The directory of `--allow-dir`.
    allowed_directory: Path | None
    facilities: Mapping[str, Facility]
    # Returns the year, month, day, hour, minute and second.
    clock: Callable[[], Sequence[int]]
    record_or_replay: RecordReplay
    state: State
    seed: int
    # The program's command-line arguments.
    arguments: Sequence[str]
    # The milliseconds since 1970 at which a virtual clock starts, or None for the real clock.
    virtual_start_milliseconds: int | None
    user_interface: UserInterface | None
    # None unless the machine's memory is byte-addressed.
    memory: ByteMemory | None = None


class HostState:
    """The state of a run outside its variables, arrays and memory, such as a heap and open channels."""

    def get_terminal(self) -> TerminalDevice | None:
        """Return the keyboard and the text display, if the machine has them."""
        return None

    def create_snapshot(self) -> tuple[Callable[[], None], int]:
        """Return a function that restores the current state, and the size of that snapshot in bytes."""
        return (lambda: None), 0

    def close(self) -> None:
        """Release all resources at the end of the run."""
