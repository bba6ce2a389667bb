"""Dead store elimination for flags.

Every step overwrites every transient variable. So a write to one is live only if an immediate successor reads
it, and no global liveness analysis is needed.
"""

from tickwork.ir.nodes import Code, IndirectJump, Step, Var


def eliminate_dead_flag_writes(code: Code, address: int) -> Step:
    """Return the step at `address` of `code`, without the writes to flags that no successor reads."""
    step = code.get_step(address)
    if isinstance(step.terminator, IndirectJump):
        # The successors are unknown.
        return step
    if not any(variable.transient for variable, _ in step.writes):
        return step
    successors = (code.get_step(target) for target in step.targets if 0 <= target < len(code))
    live_variables = set[Var]().union(*(successor.get_read_variables() for successor in successors))
    live_writes = tuple(
        (variable, value)
        for variable, value in step.writes
        if not variable.transient or variable in live_variables
    )
    return step._replace(writes=live_writes)
