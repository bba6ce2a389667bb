"""The language service: editor features for every machine, independent of any protocol.

It uses the machines' own lexers and assemblers, so its answers agree with theirs.
"""

from tickwork.language.analysis import EditRefusedError
from tickwork.language.document import Document, build_reference

__all__ = ["Document", "EditRefusedError", "build_reference"]
