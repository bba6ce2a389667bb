"""The sanitizer's shadow of a value, and how it is packed into the 64 shadow bits of a word of memory.

A shadow has a mask of undefined bits, and an origin that identifies their source. The origin is unspecified
if the mask is 0. Its upper half is a site number, which stands for a register or a load. For a load, its
lower half is the address of the word.

The mask and the origin do not fit into 64 bits together, so a word of word-addressed memory has one of these
forms. `byte_shadows` describes byte-addressed memory.

| Shadow in memory | Meaning |
|---|---|
| 0 | The word was never written. The load that reads it creates the origin |
| Positive | Every bit is undefined, and this is the origin |
| Negative | The lower half is the inverted mask. The upper half has the site, and the address is lost |
| -1, `CLEAN_PACKED_SHADOW` | Every bit is defined |
"""

from collections.abc import Sequence
from typing import NamedTuple

from tickwork.instruments import CLEAN_PACKED_SHADOW
from tickwork.instruments.definedness import DEFINED, UNDEFINED
from tickwork.ir.nodes import Const
from tickwork.ir.operations import INT, WORD_MASK, to_word
from tickwork.isa.values import Value

NO_ORIGIN = Value(Const(0, INT))

_SIGN_BIT = -(2**63)
_SITE_SHIFT = 32


class Shadow(NamedTuple):
    """The mask of a value's undefined bits, and their origin."""

    mask: Value
    origin: Value


CLEAN_SHADOW = Shadow(DEFINED, NO_ORIGIN)


def select_origin(shadows: Sequence[Shadow]) -> Value:
    """Return the origin of the first of `shadows` that has an undefined bit."""
    origin = NO_ORIGIN
    for shadow in reversed(shadows):
        origin = (shadow.mask != 0).select(shadow.origin, origin)
    return origin


def encode_origin(site: int) -> int:
    """Return the origin that has the positive number `site`, and the address 0."""
    return site << _SITE_SHIFT


def create_load_origin(site: int, address: Value) -> Value:
    """Return the origin of the memory at `address` that was never written, and that the load `site` reads."""
    return _zero_extend(address) | encode_origin(site)


def decode_origin(origin: int) -> tuple[int, int | None]:
    """Return the site number of `origin`, and its address, or None if that is lost."""
    site = (origin & ~_SIGN_BIT) >> _SITE_SHIFT
    return site, to_word(origin) if origin > 0 else None


def pack_shadow(shadow: Shadow) -> Value:
    """Return the 64 bits that a store writes to shadow memory for a word that has `shadow`."""
    mask, origin = shadow
    with_mask = origin & ~WORD_MASK | _SIGN_BIT | _zero_extend(~mask)
    if_all_undefined = (origin > 0).select(origin, with_mask)
    return (mask == 0).select(CLEAN_PACKED_SHADOW, (mask == UNDEFINED).select(if_all_undefined, with_mask))


def unpack_shadow(packed: Value, site: int, address: Value) -> Shadow:
    """Return the shadow of the word at `address`, for which the load `site` has read `packed`."""
    mask = (packed < 0).select(~packed.as_word(), UNDEFINED)
    origin = (packed == 0).select(create_load_origin(site, address), packed)
    is_clean = packed == CLEAN_PACKED_SHADOW
    return Shadow(is_clean.select(DEFINED, mask), is_clean.select(NO_ORIGIN, origin))


def _zero_extend(word: Value) -> Value:
    """Return `word` as an unsigned `INT`."""
    return word.as_integer() & WORD_MASK
