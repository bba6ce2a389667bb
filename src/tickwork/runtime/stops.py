"""The stop reasons for the limits that all machines and tiers share, with their messages to the user."""

from tickwork import limits
from tickwork.ir.nodes import Status, StopReason
from tickwork.support.integers import SIZE_LIMIT_DESCRIPTION, format_quantity

INTEGER_TOO_LARGE = StopReason(
    Status.LIMIT, f"the program is about to make a number {SIZE_LIMIT_DESCRIPTION}"
)
INFINITE_LOOP = StopReason(
    Status.LIMIT,
    "the program never ends: it cannot leave the loop that this line is in",
    "to see the state after some number of steps, set a step limit",
)


def create_step_limit_stop(max_steps: int) -> StopReason:
    """Return the reason to stop at the limit of `max_steps` steps."""
    return StopReason(Status.LIMIT, f"stopped at the limit of {format_quantity(max_steps, 'step')}")


def create_memory_limit_stop(max_bytes: int) -> StopReason:
    """Return the reason to stop at the memory limit of `max_bytes` bytes."""
    hint = "is there a recursion that never ends, or something that grows for ever?"
    return StopReason(
        Status.LIMIT, f"the program needs more than {max_bytes / limits.MIB:g} MiB of memory", hint
    )
