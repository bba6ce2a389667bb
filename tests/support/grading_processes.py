"""A class that takes a while to grade, and access to the child processes that grade it."""

import time
from contextlib import suppress

import psutil
from support.downloads import create_zip, write_tree

STACK_SPEC = 'machine = "stack"\nmax_steps = 20_000\n' + "".join(
    f"[[case]]\ninput = {number}\noutput = {2 * number}\n" for number in range(4)
)
STACK_SOURCE = "int 1\ndup\nadd\nint 0"
# Its few steps work on integers with millions of bits, so a case takes minutes.
SLOW_SOURCE = "push 3\n" + "dup\nmul\n" * 22 + "again: dup\ndup\nmul\ndiv\npush 1\nadd\njmp again"
_SOURCES_BY_KIND = {
    "correct": STACK_SOURCE,
    "wrong": "int 1\nint 0",
    "endless": "again: jmp again",
    "broken": "function",
    "flood": "again: push 1234567\nint 0\njmp again",
}
_WAIT_TIMEOUT_SECONDS = 60


def write_large_class():
    """Write `spec.toml` and a zip file with 150 submissions, and return the path of that."""
    tree = {f"{kind}{index}.asm": source for index in range(30) for kind, source in _SOURCES_BY_KIND.items()}
    write_tree({"spec.toml": STACK_SPEC, "class.zip": create_zip(tree)})
    return "class.zip"


def list_grading_processes(process):
    """Return the descendants of the `psutil` process `process` that grade submissions."""
    children = []
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "grading.jobs" in str(child.cmdline()):
                children.append(child)
    return children


def wait_until(get_value):
    """Call `get_value` until it returns a true value, and return that."""
    deadline = time.monotonic() + _WAIT_TIMEOUT_SECONDS
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value
