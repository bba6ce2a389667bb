"""The RPC service of the Stack pane and of the displayed expressions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict, cast

from tickwork.debugger import Debugger, Display, StackFrame, StackSlot
from tickwork.debugger.formats import split_format
from tickwork.errors import UsageError
from tickwork.support.integers import format_quantity
from tickwork.web.page import files
from tickwork.web.page.files import FileLocation
from tickwork.web.page.rpc import register_method
from tickwork.web.page.run import PageRun
from tickwork.web.page.runs import get_run
from tickwork.web.page.values import NumberBase, ValueView

if TYPE_CHECKING:
    from tickwork.risc.assembly import RiscAssembly

_MAX_FRAMES = 20
_MAX_SLOTS_PER_FRAME = 32
_MAX_DISPLAY_CHARACTERS = 20_000
_WORD_BYTES = 4
_FORMAT_LETTERS: dict[NumberBase, str] = {"decimal": "", "unsigned": "u", "hex": "x", "binary": "t"}


class StackFrameView(TypedDict):
    """A call of `function` that is at `location`. `slots` starts at the lowest address of its frame.

    `summary` gives the size of the frame, and says whether words are omitted.
    """

    function: str | None
    location: FileLocation
    summary: str
    slots: list[ValueView]


class StackView(TypedDict):
    """The innermost `frames`, innermost first. `footer` counts the others."""

    frames: list[StackFrameView]
    footer: str | None


@register_method
def get_stack(run_id: int, base: NumberBase) -> StackView:
    """Return the stack frames of the run `run_id`, with numbers in `base`."""
    run = get_run(run_id)
    run.require_paused()
    debugger = run.debugger
    if not debugger.is_byte_addressed:
        raise UsageError("This machine has no stack frames in memory.")
    frames = debugger.list_stack_frames(_MAX_FRAMES, _MAX_SLOTS_PER_FRAME)
    run.values.stack_addresses = [slot.address for frame in frames for slot in frame.slots]
    hidden_count = debugger.depth + 1 - len(frames) if frames else 0
    return {
        "frames": [_create_frame_view(run, frame, base) for frame in frames],
        "footer": f"and {format_quantity(hidden_count, 'call')} before those" if hidden_count > 0 else None,
    }


def _create_frame_view(run: PageRun, stack_frame: StackFrame, base: NumberBase) -> StackFrameView:
    frame, addresses, slots = stack_frame
    # A corrupt stack pointer can give a size that overflows `len` in 32-bit WebAssembly.
    summary = format_quantity(addresses.stop - addresses.start, "byte")
    if (hidden_count := len(addresses[::_WORD_BYTES]) - len(slots)) > 0:
        summary += f", {format_quantity(hidden_count, 'word')} not shown"
    return {
        "function": frame.function,
        "location": files.get_location(frame.call_site, run.debugger.program),
        "summary": summary,
        "slots": [_create_slot_view(run, slot, addresses.start, base) for slot in slots],
    }


def _create_slot_view(run: PageRun, slot: StackSlot, frame_address: int, base: NumberBase) -> ValueView:
    """Return `slot` in `base`. Its name has its offset from the lowest address, `frame_address`."""
    return {
        "name": f"{slot.address:#010x} +{slot.address - frame_address}",
        "alias": slot.saved_register and f"saved {slot.saved_register}",
        "text": _format_slot(run.debugger, slot, base),
        "expression": f"word[{slot.address:#x}]",
        "isChanged": run.values.has_word_changed(slot.address),
        "isUninitialized": slot.is_uninitialized,
    }


def _format_slot(debugger: Debugger, slot: StackSlot, base: NumberBase) -> str:
    """Return the value of `slot` in `base`, or with its symbol if it is a return address."""
    if slot.is_uninitialized:
        return "?"
    abi = cast("RiscAssembly", debugger.program.assembly).abi
    is_return_address = slot.saved_register == abi.format_register(abi.return_address)
    return debugger.format_value(slot.value, "address" if is_return_address else base)


@register_method
def format_displays(run_id: int, displays: Sequence[str], base: NumberBase) -> list[tuple[str, str]]:
    """Return each of `displays`, such as `t0` or `/4dw array`, with its value or why it has none.

    A display without a format is shown in `base`.
    """
    run = get_run(run_id)
    run.require_paused()
    results = []
    for text in displays:
        letters, expression = split_format(text)
        value = run.debugger.format_display(Display(0, expression, letters or _FORMAT_LETTERS[base]))
        if len(value) > _MAX_DISPLAY_CHARACTERS:
            value = value[:_MAX_DISPLAY_CHARACTERS] + "..."
        results.append((text, value))
    return results
