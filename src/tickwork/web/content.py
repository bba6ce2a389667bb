"""Represents any file content as a string, because the page stores and compares only strings.

`web/src/workspace/content.ts` reads the same representation.
"""

from base64 import b64decode, b64encode
from contextlib import suppress

_BINARY_PREFIX = "\0base64,"


def encode_content(data: bytes) -> str:
    """Return `data` as text if the editor can represent it exactly, and otherwise as prefixed Base64."""
    with suppress(UnicodeDecodeError):
        text = data.decode()
        if not any(character in text for character in "\0\r\ufeff"):
            return text
    return _BINARY_PREFIX + b64encode(data).decode()


def decode_content(content: str) -> bytes:
    """Return the bytes that `content` represents. Invalid Base64 raises `ValueError`."""
    if is_binary(content):
        return b64decode(content.removeprefix(_BINARY_PREFIX))
    return content.encode(errors="replace")


def is_binary(content: str) -> bool:
    """Return whether `content` is Base64, and not the file's text."""
    return content.startswith(_BINARY_PREFIX)
