"""The RPC service of the Display pane: the bitmap, the text display and the keyboard."""

from typing import TypedDict, cast

from tickwork.errors import UsageError
from tickwork.syscalls.bitmap import (
    NAMED_BASES,
    Bitmap,
    find_bitmap_settings,
    get_default_bitmap,
    parse_bitmap,
)
from tickwork.web.page import files
from tickwork.web.page.files import ProgramDescriptor
from tickwork.web.page.rpc import register_method
from tickwork.web.page.runs import get_run

# The codes of the keys that have names. MARS passes no arrow keys, so they stand for the usual letters.
_KEY_CODES = {
    "Backspace": 8,
    "Enter": 10,
    "Escape": 27,
    "Delete": 127,
    "ArrowUp": ord("w"),
    "ArrowLeft": ord("a"),
    "ArrowDown": ord("s"),
    "ArrowRight": ord("d"),
}
_MAX_KEY_CODE = 255
# The largest bitmap of MARS. Each frame is copied several times on its way to the page.
_MAX_CELL_COUNT = 1024 * 1024


class BitmapSettings(TypedDict):
    """The fields of `tickwork.Bitmap`."""

    base: int
    width: int
    height: int
    cell_width: int
    cell_height: int
    cell_bytes: int


class ResolvedBitmap(TypedDict):
    """A program's bitmap `settings`, which are valid unless there is an `error`.

    `isStated` is whether its comments state settings, and `namedBases` has the usual base addresses.
    """

    settings: BitmapSettings
    error: str | None
    isStated: bool
    namedBases: dict[str, int]


@register_method
def resolve_bitmap(descriptor: ProgramDescriptor, overrides: str) -> ResolvedBitmap:
    """Return the bitmap of the program `descriptor`, with the `overrides` in the notation of `--bitmap`."""
    assembly = files.load_program(descriptor).assembly
    stated = None if assembly.source.is_generated else find_bitmap_settings(assembly.source.text)
    bitmap = stated or get_default_bitmap(assembly.address_space)
    message = None
    try:
        if overrides:
            bitmap = parse_bitmap(overrides, bitmap, "a bitmap setting")
        bitmap.validate()
        if bitmap.byte_count > _MAX_CELL_COUNT * bitmap.cell_bytes:
            raise UsageError(f"the page shows a bitmap of at most {_MAX_CELL_COUNT:,} cells")
    except UsageError as error:
        message = str(error)
    return {
        "settings": cast(BitmapSettings, bitmap._asdict()),
        "error": message,
        "isStated": stated is not None,
        "namedBases": NAMED_BASES,
    }


@register_method
def read_frame(run_id: int, settings: BitmapSettings, has_last_frame: bool) -> bytes:
    """Return the RGBA bytes of each cell of the bitmap with `settings`, row by row.

    The result is empty during a seek, and if the caller `has_last_frame` and the picture has not changed.
    """
    run = get_run(run_id)
    bitmap = Bitmap(**settings)
    memory = run.debugger.memory
    if memory is None or run.is_seeking:
        return b""
    cells = run.frames.take_frame(
        lambda: memory.read_bytes(bitmap.get_visible_base(memory.read_bytes), bitmap.byte_count),
        run.is_running,
        is_first=not has_last_frame,
    )
    return bitmap.convert_to_rgba(cells)


@register_method
def read_display_text(run_id: int) -> str | None:
    """Return the rows of the text display, or None during a seek."""
    run = get_run(run_id)
    terminal = run.debugger.terminal
    return terminal.display_text if terminal and not run.is_seeking else None


@register_method
def get_cell_expression(run_id: int, settings: BitmapSettings, column: int, row: int) -> str:
    """Return the debugger's expression for the cell at `column` and `row` of the bitmap with `settings`."""
    bitmap = Bitmap(**settings)
    memory = get_run(run_id).debugger.memory
    assert memory is not None
    index = row * (bitmap.width // bitmap.cell_width) + column
    address = bitmap.get_visible_base(memory.read_bytes) + index * bitmap.cell_bytes
    return f"byte[{address:#x}]" if bitmap.cell_bytes == 1 else f"[{address:#x}]"


@register_method
def press_key(run_id: int, key: str, is_repeat: bool) -> None:
    """Press `key`, which is named as in a browser's keyboard event, unless it has no code.

    With `is_repeat`, the key is held down. It is then dropped while the program has not read the last one.
    """
    run = get_run(run_id)
    debugger = run.debugger
    key_code = ord(key) if len(key) == 1 else _KEY_CODES.get(key)
    if key_code is None or key_code > _MAX_KEY_CODE or run.is_seeking or debugger.has_ended:
        return
    if not (is_repeat and debugger.terminal and debugger.terminal.has_unread_key):
        debugger.press_key(key_code)
