"""The IR before and after dead flag elimination, the mask peephole and type check elimination."""

import pytest
from support.ir_text import format_steps, get_variable, parse_steps, split_lines

from tickwork.passes.dead_flags import eliminate_dead_flag_writes
from tickwork.passes.peepholes import convert_masks_to_selects
from tickwork.passes.type_checks import eliminate_type_checks


def test_a_flag_write_is_kept_only_if_a_successor_may_read_it():
    before = """
        0: a, flag = 1, word.add_overflows(a, b); goto 1
        1: flag = word.add_overflows(a, c); goto 2
        2: flag = 0; if flag goto 3 else 4
        3: flag = 0; jump a
    """
    after = """
        0: a = 1; goto 1
        1: flag = word.add_overflows(a, c); goto 2
        2: if flag goto 3 else 4
        3: flag = 0; jump a
    """
    code = parse_steps(before)
    assert format_steps(eliminate_dead_flag_writes(code, address) for address in range(4)) == split_lines(
        after
    )


@pytest.mark.parametrize("bit", ["word.and(a, 1)", "word.shr(a, 31)"])
@pytest.mark.parametrize("operands", ["b, c", "c, b"])
def test_a_mask_becomes_a_select(bit, operands):
    before = f"""
        0: b = {bit}; goto 1
        1: b = word.sub(0, b); goto 2
        2: d = word.and({operands}); goto 3
    """
    after = [*split_lines(before)[:2], f"2: d = word.select(word.ne({bit}, 0), c, 0); goto 3"]
    assert format_steps(convert_masks_to_selects(parse_steps(before).steps)) == after


@pytest.mark.parametrize(
    ("first_step", "third_step"),
    [
        ("b = word.and(a, 1)", "a = 0"),
        ("b = word.and(a, 1)", "b = c"),
        ("b = word.and(b, 1)", "d = 0"),
        ("b = word.and(a, 3)", "d = 0"),
        ("%0 = load a; b = word.and(%0, 1)", "d = 0"),
    ],
    ids=["source changes", "mask changes", "source is overwritten", "not a bit", "source is a temporary"],
)
def test_a_mask_without_an_available_bit_stays(first_step, third_step):
    text = f"""
        0: {first_step}; goto 1
        1: b = word.sub(0, b); goto 2
        2: {third_step}; goto 3
        3: d = word.and(b, c); goto 4
    """
    assert format_steps(convert_masks_to_selects(parse_steps(text).steps)) == split_lines(text)


@pytest.mark.parametrize(
    ("integers_before", "before", "after", "integers_after"),
    [
        ("i", "guard int.is_int(i); j = i; goto 1", "j = i; goto 1", "ij"),
        ("", "guard int.is_int(i); guard int.is_int(i); goto 1", "guard int.is_int(i); goto 1", "i"),
        ("ij", "j = None; goto 1", "j = None; goto 1", "i"),
        (
            "i",
            "%0 = int.add(i, j) if int.is_int(i), int.is_int(j) else None; k = %0; goto 1",
            "guard int.is_int(j); %0 = int.add(i, j); k = %0; goto 1",
            "ijk",
        ),
        (
            "i",
            "%0 = int.add(i, j) if int.is_int(i), int.is_int(j) else j; k = %0; goto 1",
            "%0 = int.add(i, j) if int.is_int(j) else j; k = %0; goto 1",
            "i",
        ),
        ("", "i = 1 if taken; if flag goto 0 else 1", "i = 1 if taken; if flag goto 0 else 1", ""),
    ],
    ids=["known", "repeated", "overwritten", "constant fallback", "computed fallback", "conditional write"],
)
def test_type_checks(integers_before, before, after, integers_after):
    [step] = parse_steps(f"0: {before}").steps
    new_step, integers = eliminate_type_checks(step, frozenset(map(get_variable, integers_before)))
    assert format_steps([new_step]) == [f"0: {after}"]
    assert integers == set(map(get_variable, integers_after))
