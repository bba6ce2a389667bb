"""A spec without `machine` takes the class's machine, and a self-check warns of what a class rejects."""

import pytest
from support.downloads import CORRECT_SOURCE, DOUBLING_SPEC, write_tree

from tickwork import UsageError, grading

STACK_SOURCE = "int 1\ndup\nadd\nint 0"


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade_class(tree, spec=DOUBLING_SPEC):
    write_tree({"spec.toml": spec} | {f"c/{name}": source for name, source in tree.items()})
    return grading.grade("spec.toml", "c", jobs=1)


def test_the_majority_decides_and_the_exception_is_refused():
    report = grade_class({"al.ourMIPS": CORRECT_SOURCE, "bo.asm": CORRECT_SOURCE, "cy.asm": STACK_SOURCE})
    assert [graded.status for graded in report] == ["passed", "passed", "refused"]
    assert "for the machine stack, but this exercise is for ourmips" in list(report)[2].problem
    assert report.remarks == [
        "The spec names no machine, so ourmips was inferred; refused for another machine: cy"
    ]


def test_the_spec_overrules_the_majority():
    tree = {"al.ourMIPS": CORRECT_SOURCE, "bo.ourMIPS": CORRECT_SOURCE, "cy.asm": "push 36"}
    report = grade_class(tree, "[[case]]\nstack = [36]")
    assert [graded.status for graded in report] == ["refused", "refused", "passed"]


def test_a_student_with_many_files_has_one_vote():
    tree = {f"cy/task{number}.asm": f"{STACK_SOURCE} ; {number}" for number in range(5)}
    report = grade_class(tree | {"al/gcd.txt": CORRECT_SOURCE, "bo/gcd.s": CORRECT_SOURCE})
    assert [(graded.student, graded.points) for graded in report] == [("al", 2), ("bo", 2), ("cy", 0)]


def test_a_tie_is_an_error():
    with pytest.raises(UsageError, match="equally many submissions are for ourmips and stack"):
        grade_class({"al.ourMIPS": CORRECT_SOURCE, "cy.asm": STACK_SOURCE})


@pytest.mark.parametrize(
    ("name", "is_warned"),
    [("mine.ourMIPS", True), ("task3.ourMIPS.bak", True), ("Task3 (1).ourMIPS", False), ("task3.s", False)],
)
def test_a_self_check_warns_exactly_if_the_class_gives_no_points(name, is_warned):
    tree = {f"al/{name}": CORRECT_SOURCE, "bo/task3.ourMIPS": CORRECT_SOURCE}
    assert grade_class(tree, f'file = "task3*"\n{DOUBLING_SPEC}').passed != is_warned
    self_check = grading.grade("spec.toml", f"c/al/{name}")
    assert (self_check.passed, "would get no points" in str(self_check.remarks)) == (True, is_warned)


def test_a_second_spec_is_an_error_but_a_repeated_one_is_not():
    write_tree({"a.toml": DOUBLING_SPEC, "b.toml": DOUBLING_SPEC, "p.ourMIPS": CORRECT_SOURCE})
    with pytest.raises(UsageError, match=r"b\.toml is a second spec"):
        grading.grade("a.toml", "b.toml", "p.ourMIPS")
    assert grading.grade("a.toml", "a.toml", "p.ourMIPS").passed
