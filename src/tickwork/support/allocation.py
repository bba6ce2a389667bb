"""Reduces the cost of allocating one object for each token or step of a long program."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# The step count below which a program allocates too few objects for garbage collection to matter.
LONG_PROGRAM_STEPS = 1000

# `new_named_tuple(Token, fields)` is twice as fast as `Token(*fields)`. It applies no default values, so
# `fields` must be complete.
new_named_tuple = tuple.__new__


@contextmanager
def suspend_gc() -> Iterator[None]:
    """Disable the cyclic garbage collector inside the block, where it would rescan many live objects."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
