"""Nested loops that share one header are solved, whatever their inner trip counts are."""

import itertools

import pytest

import tickwork

OUTER_TRIP_COUNT = 10**15 + 7


def create_nest(trip_counts):
    """Return a register program with a level for each of `trip_counts`, all of which return to `top`."""
    lines = ["top: c0- -> , level0", "out+ -> top"]
    for level, trip_count in enumerate(trip_counts):
        lines.append(f"level{level}: c{level + 1}- -> , level{level + 1}")
        lines += [f"c{level}+"] * trip_count
        lines[-1] += " -> top"
    lines.append(f"level{len(trip_counts)}: halt")
    return "\n".join(lines)


@pytest.mark.parametrize(
    "trip_counts",
    [*itertools.product((1, 2, 3, 4, 7), repeat=2), *itertools.product((1, 2, 3), repeat=3), (2, 2, 2, 2, 2)],
    ids=str,
)
def test_a_nest_with_one_header_is_solved(trip_counts):
    program = tickwork.assemble(create_nest(trip_counts), "register")
    outer = f"c{len(trip_counts)}"
    one, two = (program.run(set={outer: count}, trace=lambda step: None) for count in (1, 2))
    engine = ("auto", "python", "native")[sum(trip_counts) % 3]
    result = tickwork.assemble(create_nest(trip_counts), "register").run(
        set={outer: OUTER_TRIP_COUNT}, engine=engine, timeout=10
    )
    assert result.registers["out"] == one.registers["out"] * OUTER_TRIP_COUNT
    assert result.steps == one.steps + (two.steps - one.steps) * (OUTER_TRIP_COUNT - 1)
