"""Starts debuggers for small programs, and reads their position."""

from support.project import EXAMPLES_DIRECTORY

import tickwork
from tickwork import Debugger


def debug_source(machine, text, input="", **settings):
    """Return a debugger for `text`, whose lines may be separated by `; `."""
    return Debugger(tickwork.assemble(text.replace("; ", "\n"), machine), input, **settings)


def debug_example(name, input="", **settings):
    """Return a debugger for the file `name` in the examples directory."""
    return Debugger(tickwork.load(EXAMPLES_DIRECTORY / name), input, **settings)


def get_current_line(debugger):
    """Return the line at which `debugger` is paused, or the line of the outermost macro call."""
    [frame] = debugger.frames(1)
    return (frame.macros[-1].span if frame.macros else frame.span).line
