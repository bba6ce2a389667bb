"""The options `--bitmap` and `--screenshot` of `tickwork run`."""

from pathlib import Path

from tickwork import Program, Result
from tickwork.api.outputs import create_output_guard
from tickwork.errors import UsageError
from tickwork.support.files.writer import starts_with
from tickwork.syscalls.bitmap import PNG_SIGNATURE, find_bitmap_settings, get_default_bitmap, parse_bitmap


class Screenshot:
    """A request to save the final picture of a run. It is checked before the run starts."""

    def __init__(self, program: Program, bitmap_text: str | None, path: str | None) -> None:
        """Save to `path` with the settings `bitmap_text`, or else with those in the comments of `program`."""
        if path is None:
            raise UsageError("--bitmap describes the picture that --screenshot FILE saves, so give both")
        if program.assembly.address_space is None:
            raise UsageError("this machine has no bitmap display")
        self._path = Path(path)
        if self._path.suffix.lower() != ".png":
            raise UsageError("--screenshot writes a PNG file, so its name must end with .png")
        self._guard = create_output_guard(program.input_paths)
        self._guard.check_output(self._path, _is_png_file)
        default_bitmap = get_default_bitmap(program.assembly.address_space)
        if bitmap_text is None:
            self._bitmap = find_bitmap_settings(program.assembly.source.text) or default_bitmap
        else:
            self._bitmap = parse_bitmap(bitmap_text, default_bitmap, "--bitmap")
            self._bitmap.validate()

    def save_picture(self, result: Result) -> None:
        """Write the bitmap in the final memory of `result`."""
        self._guard.write_output(self._path, [result.render_bitmap(self._bitmap)], _is_png_file)


def _is_png_file(path: Path) -> bool:
    return starts_with(path, PNG_SIGNATURE)
