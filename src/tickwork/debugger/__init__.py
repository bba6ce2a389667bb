"""A reverse debugger for every machine. It has no user interface of its own.

A run is a function of its program, its settings and its nondeterministic inputs. `replay_log` records those
inputs and `history` stores snapshots, so `replay` can reach any execution point by restoring a snapshot and
replaying. Breakpoints and watchpoints are `stop_conditions` that are compiled into the IR, and `search` finds
where they trigger. `controller` implements the execution commands, and `session` is the public interface.

A hidden step is an IR step between two instructions, such as a register spill at a call. It has a cost of 0.
"""

from tickwork.debugger.call_stack import Frame
from tickwork.debugger.commands import ExecutionCommand, Reason, StopEvent
from tickwork.debugger.memory_rows import MemoryRow
from tickwork.debugger.session import Debugger, Display
from tickwork.debugger.stack_frames import StackFrame, StackSlot
from tickwork.debugger.state_view import MemoryBlock, RegisterGroup
from tickwork.debugger.stop_conditions import Breakpoint, Watchpoint

__all__ = [
    "Breakpoint",
    "Debugger",
    "Display",
    "ExecutionCommand",
    "Frame",
    "MemoryBlock",
    "MemoryRow",
    "Reason",
    "RegisterGroup",
    "StackFrame",
    "StackSlot",
    "StopEvent",
    "Watchpoint",
]
