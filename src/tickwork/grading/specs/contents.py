"""Converts the binary parts of a spec between TOML and their values: files and bitmaps."""

import base64
import re
import zlib
from collections.abc import Callable

from tickwork import limits
from tickwork.errors import UsageError, parse_choice
from tickwork.grading.specs.values import parse_number, parse_text, prefix_errors, require_type
from tickwork.syntax.diagnostics import quote
from tickwork.syscalls.bitmap import Bitmap

_FILE_NAME = re.compile(r"\w[\w. -]{0,99}")
_MAX_CONTENT_BYTES = 64 * limits.MIB


def parse_content(value: object) -> bytes:
    """Return the bytes of `value`, which is text, or the table that `convert_content` writes."""
    if not (isinstance(value, dict) and list(value) == ["compressed"]):
        return parse_text(value).encode()
    try:
        return zlib.decompressobj().decompress(
            base64.b64decode(parse_text(value["compressed"])), _MAX_CONTENT_BYTES
        )
    except ValueError, zlib.error:
        raise UsageError("`compressed` is damaged; export the spec again") from None


def convert_content(content: bytes) -> object:
    """Return the TOML value for `content`: text if possible, and otherwise a table with compressed data."""
    text = content.decode(errors="replace")
    if text.encode() == content and "\0" not in text:
        return text
    return {"compressed": base64.b64encode(zlib.compress(content)).decode()}


def parse_files(value: object, read_file: Callable[[str], bytes]) -> dict[str, bytes]:
    """Return the contents in the table `value`, by name. `read_file` loads an entry `{ path = "..." }`."""
    files = {}
    for name, item in require_type(value, dict).items():
        with prefix_errors(quote(name)):
            if not _FILE_NAME.fullmatch(name):
                raise UsageError("a file name may have only letters, digits, spaces, `.`, `-` and `_`")
            is_path = isinstance(item, dict) and list(item) == ["path"]
            files[name] = read_file(parse_text(item["path"])) if is_path else parse_content(item)
    return files


def parse_bitmap_settings(value: object) -> dict[str, int]:
    """Return all fields of the `Bitmap` in the table `value`, in which `cell` sets both sizes of a cell."""
    settings: dict[str, int] = {}
    for key, item in require_type(value, dict).items():
        name = parse_choice("bitmap setting", key, (*Bitmap._fields, "cell"))
        settings |= dict.fromkeys(
            ("cell_width", "cell_height") if name == "cell" else (name,), parse_number(item)
        )
    bitmap = Bitmap(**settings)
    bitmap.validate()
    return bitmap._asdict()
