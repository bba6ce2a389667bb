"""The dialogs, tones and timing of a run. Nothing here blocks, because the page must stay able to pause."""

import time
from collections import deque
from typing import Literal, TypedDict

from tickwork.ir.nodes import StopReason
from tickwork.isa.host import Dialog, DialogKind, Tone
from tickwork.runtime.streams import NO_INPUT_YET

_MAX_TONES_PER_VIEW = 16
_MAX_TONE_SECONDS = 30
_MAX_DIALOG_CHARACTERS = 5000
# The MIDI number and the frequency of the note A4.
_REFERENCE_PITCH = 69
_REFERENCE_HERTZ = 440
_MAX_MIDI_VALUE = 127

# A paced run executes this many batches of steps in a second, which is two for each frame.
_BATCHES_PER_SECOND = 120
# A run that lags further behind its speed does not catch up, so that a stall is not followed by a burst.
_MAX_LAG_SECONDS = 0.05

type Waveform = Literal["sine", "triangle", "square", "sawtooth"]

# The waveform for each of General MIDI's 16 families of 8 instruments.
_WAVEFORMS: tuple[Waveform, ...] = (
    *("triangle", "sine", "square", "triangle", "triangle", "sawtooth", "sawtooth", "sawtooth"),
    *("square", "sine", "square", "sine", "sawtooth", "triangle", "sine", "square"),
)


class ToneView(TypedDict):
    """A note for the page to play, with a `volume` from 0 to 1."""

    hertz: float
    seconds: float
    waveform: Waveform
    volume: float


class DialogView(TypedDict):
    """A dialog that the program waits for. `kind` says what it asks for, and `title` is its heading."""

    kind: Literal["confirmation", "input", "message"]
    title: str
    message: str


class PageUserInterface:
    """The `UserInterface` of a run. It keeps each request of the program until the page collects it."""

    def __init__(self) -> None:
        self.dialog: DialogView | None = None
        # The remaining time of the sleep that has ended the current slice, or 0.
        self.sleep_seconds = 0.0
        self._answers: list[str | None] = []
        self._tones: deque[ToneView] = deque(maxlen=_MAX_TONES_PER_VIEW)

    def show_dialog(self, dialog: Dialog) -> str | StopReason | None:
        """Return the answer to `dialog` if the page has supplied it, and otherwise block the run."""
        if self._answers:
            return self._answers.pop()
        message = dialog.message[:_MAX_DIALOG_CHARACTERS]
        match dialog.kind:
            case DialogKind.CONFIRMATION:
                self.dialog = {"kind": "confirmation", "title": "Question", "message": message}
            case DialogKind.INPUT:
                self.dialog = {"kind": "input", "title": "Input", "message": message}
            case DialogKind.PLAIN:
                self.dialog = {"kind": "message", "title": "Message", "message": message}
            case kind:
                self.dialog = {"kind": "message", "title": kind.capitalize(), "message": message}
        return NO_INPUT_YET

    def supply_answer(self, answer: str | None) -> None:
        """Answer the open dialog, if there is one, with `answer`. None cancels it."""
        if self.dialog:
            self._answers = [answer]
            self.dialog = None

    def play_tone(self, tone: Tone) -> None:
        """Keep `tone` for `take_tones`."""
        self._tones.append(
            {
                "hertz": _REFERENCE_HERTZ * 2 ** ((tone.pitch - _REFERENCE_PITCH) / 12),
                "seconds": min(tone.milliseconds / 1000, _MAX_TONE_SECONDS),
                "waveform": _WAVEFORMS[tone.instrument // 8],
                "volume": tone.volume / _MAX_MIDI_VALUE,
            }
        )

    def take_tones(self) -> list[ToneView]:
        """Return the tones that have started since the last call."""
        tones = list(self._tones)
        self._tones.clear()
        return tones

    def wait_for_seconds(self, seconds: float) -> None:
        """Note that the program sleeps for `seconds`, for which the page then sets a timer."""
        self.sleep_seconds = seconds


class Pacer:
    """Holds a run to `steps_per_second`, unless that is None."""

    def __init__(self, steps_per_second: int | None, step: int) -> None:
        """The schedule starts now, at `step`."""
        self.steps_per_second = steps_per_second
        self._last_step = step
        # The time at which the steps up to `_last_step` have had their duration.
        self._due_time = time.monotonic()

    @property
    def batch_steps(self) -> int | None:
        """The number of steps to execute between two calls of `get_delay`."""
        return self.steps_per_second and max(1, self.steps_per_second // _BATCHES_PER_SECOND)

    def get_delay(self, step: int) -> float:
        """Return the seconds for which a run that has reached `step` must wait."""
        if not self.steps_per_second:
            return 0
        now = time.monotonic()
        step_count = max(0, step - self._last_step)
        self._due_time = max(self._due_time, now - _MAX_LAG_SECONDS) + step_count / self.steps_per_second
        self._last_step = step
        return max(0, self._due_time - now)
