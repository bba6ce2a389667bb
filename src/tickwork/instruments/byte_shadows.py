"""Converts between the sanitizer's shadows and the shadow memory of a byte-addressed machine.

That memory has a validity bit for each data bit, and an origin for each aligned word, as MemorySanitizer
has. So a load or store of any width and alignment is exact, and a copy keeps the origin of undefined bytes.
"""

from tickwork.instruments import CLEAN_PACKED_SHADOW
from tickwork.instruments.definedness import DEFINED, merge_conservatively
from tickwork.instruments.shadows import NO_ORIGIN, Shadow, create_load_origin
from tickwork.ir.nodes import Load, Store, Temp
from tickwork.ir.operations import INT, to_word
from tickwork.isa.values import Value


def add_shadow_results(load: Load, first_temp_number: int) -> Load:
    """Return `load` with temporaries for its validity and its origin, from `first_temp_number` on."""
    return load._replace(
        shadow=Temp(first_temp_number, INT),
        origin=Temp(first_temp_number + 1, INT),
        likely_shadow=CLEAN_PACKED_SHADOW,
    )


def compute_word_masks(load: Load) -> list[Value]:
    """Return the mask of each word that `load`, which has shadow results, reads. The low word is first."""
    assert load.shadow
    validity = Value(load.shadow)
    low_mask = ~validity.as_word()
    if load.width == 8:
        return [low_mask, ~validity.get_high_word()]
    if load.width < 4 and not load.is_signed:
        return [low_mask & (1 << 8 * load.width) - 1]
    return [low_mask]


def compute_load_shadow(load: Load, site: int) -> Shadow:
    """Return the shadow of the result of `load`. Bytes that were never written get the origin `site`."""
    assert load.shadow and load.origin
    masks = compute_word_masks(load)
    mask = masks[0] if len(masks) == 1 else merge_conservatively(masks)
    stored_origin = Value(load.origin)
    origin = (stored_origin == 0).select(create_load_origin(site, Value(load.address)), stored_origin)
    is_defined = Value(load.shadow) == CLEAN_PACKED_SHADOW
    return Shadow(is_defined.select(DEFINED, mask), is_defined.select(NO_ORIGIN, origin))


def add_shadow_operands(store: Store, word_masks: list[Value], origin: Value) -> Store:
    """Return `store` with the validity and the origin of a value that has `word_masks` and `origin`."""
    if store.width == 8:
        low_mask, high_mask = word_masks
        validity = (~low_mask).pack_with_high(~high_mask)
        is_defined = low_mask | high_mask == 0
    else:
        validity = (~word_masks[0]).as_integer()
        is_defined = word_masks[0] & to_word((1 << 8 * store.width) - 1) == 0
    return store._replace(shadow=validity.expression, origin=is_defined.select(NO_ORIGIN, origin).expression)
