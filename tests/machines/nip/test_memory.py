"""Memory limits, garbage collection and in-place string appends."""

import resource

import pytest
from support.nip import assemble_main

import tickwork

APPEND_TEMPLATE = """
function main
    slot x, kept, box, n = 3
    string 200, x
    dict box
again:
    join x, "a", x
    {in_loop}
    join x, "b", x
    sub n, 1, n
    cgt n, again
    {after_loop}
    ret kept
end
function same
end
function grow
    slot x
    join x, "c", x
    ret x
end
"""


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (f"string {10**40}, a", "more than 4 MiB"),
        ('store "ab", a; l: join a, a, a; cnt l', "more than 4 MiB"),
        ("dict a; l: string 20, b; put a, arg, b; add arg, 1, arg; cnt l", "more than 4 MiB"),
        ("store 2, a; l: mul a, a, a; cgt a, l", "past the limit"),
        ("l: close main, 1, a, a; cnt l", "more than 4 MiB"),
        ("string 99999, a; apply main, 0, b; out a, a", "more than 4 MiB"),
        ('l: start "console", "stdout", a; cnt l', "channels are open"),
    ],
)
def test_unbounded_allocation_reaches_a_limit(source, reason, engine):
    result = assemble_main(source).run(max_memory=4 * 2**20, engine=engine)
    assert (result.status, reason in result.reason) == ("limit", True)


def test_unreachable_cycles_are_collected(engine):
    source = "l: dict a; string 1000000, b; put a, 0, b; put a, 1, a; sub arg, 1, arg; cgt arg, l"
    initial_max_rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert (
        assemble_main(source).run(set={"arg": 1500}, max_memory=60 * 2**20, engine=engine).status == "halted"
    )
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - initial_max_rss < 300_000


@pytest.mark.parametrize(
    ("in_loop", "after_loop", "expected_suffix"),
    [
        ("", "store x, kept", "ababab"),
        ("store x, kept", "", "ababa"),
        ("put box, 0, x", "get box, 0, kept", "ababa"),
        ("apply same, x, kept", "", "ababa"),
        ("close grow, 1, x, box", "apply box, 0, kept\napply box, 0, kept", "ababac"),
        ("", "join x, x, x\nsplit x, 206, kept, x", "ababab"),
    ],
)
def test_append_optimization_never_mutates_an_aliased_string(in_loop, after_loop, expected_suffix):
    program = tickwork.assemble(APPEND_TEMPLATE.format(in_loop=in_loop, after_loop=after_loop), "nip")
    assert program.run().result == "\0" * 200 + expected_suffix


def test_append_reaches_the_memory_limit_at_the_same_step_in_the_debugger():
    program = tickwork.assemble(f'function main\nslot x = ""\na: join x, "{"a" * 500}", x\ncnt a\nend', "nip")
    result = program.run(max_memory=2**17)
    debugger = tickwork.Debugger(program, max_memory=2**17)
    debugger.resume().wait()
    assert "memory" in result.reason
    assert debugger.steps == result.steps > 2 * 2**17 // 600


def test_debugger_truncates_a_long_string():
    debugger = tickwork.Debugger(tickwork.assemble("function main\nend", "nip"))
    assert debugger.format_value(b"a" * 10**7) == f'"{"a" * 10_000}" + 9,990,000 more bytes'
