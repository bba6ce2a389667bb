"""Long computations as generators, which yield wherever their caller may check for a timeout."""

from collections.abc import Generator
from typing import cast

type Interruptible[T] = Generator[None, None, T]


def run_to_completion[T](computation: Interruptible[T]) -> T:
    """Run `computation` without interruption, and return its result."""
    try:
        while True:
            next(computation)
    except StopIteration as end:
        return cast(T, end.value)
