"""Helpers for tests that state IR in its text form."""

from textwrap import dedent

from tickwork.ir.parser import parse_code
from tickwork.ir.printer import Printer

DECLARATIONS = """
var word a, b, c, d
var int i, j, k
var transient bool flag
"""


def parse_steps(text, externals=None):
    """Parse the steps in `text`, which may use the variables in `DECLARATIONS`."""
    return parse_code(text + DECLARATIONS, externals)


def get_variable(name):
    """Return the variable `name` of `DECLARATIONS`."""
    return next(variable for variable in parse_steps("").variables if variable.name == name)


def format_steps(steps):
    """Return a line of text for each of `steps`."""
    return list(map(Printer().format_step, steps))


def split_lines(text):
    """Return the lines of the indented multi-line string `text`."""
    return dedent(text).strip().splitlines()
