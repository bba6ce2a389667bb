"""The services for time, sleeping and tones.

With the setting `clock`, time is virtual. It starts at that value, sleeping advances it and takes no real
time, and each reading advances it by a millisecond, so that a loop that waits for a time ends.
"""

import time

from tickwork.ir.nodes import Status, StopReason
from tickwork.ir.operations import to_word
from tickwork.isa.host import Tone
from tickwork.syscalls.convention import Call, declare_service
from tickwork.syscalls.process import Process, check_result, host_function

SLEEPING = StopReason(Status.WAITING, "sleeping")

# A sleep returns to the caller at least this often, so that timeouts and interrupts are noticed.
_MAX_BLOCKING_SECONDS = 0.02
_DEFAULT_TONE = Tone(pitch=60, milliseconds=1000, instrument=0, volume=100)
_MIDI_VALUES = range(128)


def read_milliseconds(process: Process) -> int:
    """Return the milliseconds since 1970 on the clock of `process`."""
    host = process.host
    if host.virtual_start_milliseconds is None:
        return host.record_or_replay("time", lambda: time.time_ns() // 1_000_000)
    process.virtual_milliseconds += 1
    return host.virtual_start_milliseconds + process.virtual_milliseconds - 1


@host_function
def read_time(process: Process) -> tuple[int, int]:
    """Return the low and high words of `read_milliseconds` for `process`."""
    milliseconds = read_milliseconds(process)
    return to_word(milliseconds), to_word(milliseconds >> 32)


def _wait_for_deadline(process: Process, milliseconds: int) -> StopReason | None:
    """Continue the sleep of `process` for `milliseconds`. Return `SLEEPING` if it has not ended."""
    if process.sleep_deadline is None:
        process.sleep_deadline = time.monotonic() + milliseconds / 1000
    process.host.state.flush()
    remaining_seconds = process.sleep_deadline - time.monotonic()
    if remaining_seconds > 0:
        if user_interface := process.host.user_interface:
            user_interface.wait_for_seconds(remaining_seconds)
        else:
            time.sleep(min(remaining_seconds, _MAX_BLOCKING_SECONDS))
    if time.monotonic() < process.sleep_deadline:
        return SLEEPING
    process.sleep_deadline = None
    return None


def _sleep(process: Process, milliseconds: int) -> None:
    """Suspend `process` for `milliseconds`, unless the step is replayed or the clock is virtual."""
    if process.host.virtual_start_milliseconds is not None:
        process.virtual_milliseconds += max(milliseconds, 0)
    elif milliseconds > 0:
        check_result(
            process.host.record_or_replay("sleep", lambda: _wait_for_deadline(process, milliseconds))
        )
    process.terminal.handle_elapsed_time()


@host_function
def sleep(process: Process, milliseconds: int) -> None:
    """Suspend `process` for `milliseconds`."""
    _sleep(process, milliseconds)


def _start_tone(process: Process, pitch: int, milliseconds: int, instrument: int, volume: int) -> Tone:
    """Pass a tone to the user interface of `process`, and return it. An invalid field takes its default."""
    tone = Tone(
        pitch if pitch in _MIDI_VALUES else _DEFAULT_TONE.pitch,
        milliseconds if milliseconds >= 0 else _DEFAULT_TONE.milliseconds,
        instrument if instrument in _MIDI_VALUES else _DEFAULT_TONE.instrument,
        volume if volume in _MIDI_VALUES else _DEFAULT_TONE.volume,
    )
    user_interface = process.host.user_interface
    if user_interface and process.sleep_deadline is None:
        process.host.record_or_replay("tone", lambda: user_interface.play_tone(tone))
    return tone


@host_function
def play_tone(process: Process, *fields: int) -> None:
    """Start the tone with `fields` for `process`."""
    _start_tone(process, *fields)


@host_function
def play_tone_and_wait(process: Process, *fields: int) -> None:
    """Start the tone with `fields`, and suspend `process` until it ends."""
    _sleep(process, _start_tone(process, *fields).milliseconds)


@declare_service(
    "time", "Returns the milliseconds since 1970, with the low word in {0} and the high word in {1}."
)
def time_service(call: Call) -> None:
    results = call.call_host(read_time)
    call.cpu[call.arguments[0]] = results.get_word(0)
    call.cpu[call.arguments[1]] = results.get_word(1)


@declare_service("sleep", "Waits for {0} milliseconds.")
def sleep_service(call: Call) -> None:
    call.call_host(sleep, call.arguments[0])


@declare_service(
    "play_tone",
    "Starts a MIDI tone with the pitch {0}, {1} milliseconds, the instrument {2} and the volume {3}.",
)
def play_tone_service(call: Call) -> None:
    call.call_host(play_tone, *call.arguments[:4])


@declare_service("play_tone_and_wait", "Plays a tone as `play_tone` does, and waits until it ends.")
def play_tone_and_wait_service(call: Call) -> None:
    call.call_host(play_tone_and_wait, *call.arguments[:4])
