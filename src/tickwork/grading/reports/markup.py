"""Escapes users' text for XML and HTML."""

import re
from html import escape

from tickwork.syntax.render import mask_control_characters


def escape_markup(text: str) -> str:
    """Return `text` escaped, with U+FFFD for the characters that XML cannot hold in any form."""
    return escape(
        re.sub("[\ufffe\uffff]", "\ufffd", "\n".join(map(mask_control_characters, text.split("\n"))))
    )
