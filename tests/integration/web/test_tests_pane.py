"""The Tests pane gives the score that the grader gives."""

import pytest

from tickwork import grading
from tickwork.web.page import files, grader

CASE = '[[case]]\noutput = "7"\n'
MIPS_PROGRAM = "addi zero t0 7\nsysout t0\nsysterm\n"
NIP_MAIN = 'function main\n    apply print_line, "7", arg\nend\n'

pytestmark = pytest.mark.usefixtures("page_workspace")


def score_in_pane(name: str, machine: str) -> float:
    descriptor: files.ProgramDescriptor = {"name": name, "machine": machine, "assemblerOptions": {}}
    if grader.prepare_submission("spec.toml", descriptor)["rejectionReason"]:
        return 0
    return sum(outcome["points"] for outcome in grader.grade_cases(0))


@pytest.mark.parametrize("header", ["", 'machine = "ourmips"\n', 'machine = "stack"\n'])
def test_an_unknown_extension_scores_as_in_the_grader(header: str) -> None:
    files.write_files({"spec.toml": header + CASE, "answer.s": MIPS_PROGRAM})
    [graded] = grading.grade("spec.toml", "answer.s", jobs=1)
    assert score_in_pane("answer.s", "ourmips") == graded.points


def test_a_program_cannot_include_the_reference() -> None:
    files.write_files(
        {
            "spec.toml": 'reference = "solution.nip"\n' + CASE,
            "solution.nip": "include standard\n" + NIP_MAIN,
            "answer.nip": 'include "solution.nip"\n',
        }
    )
    assert (
        files.load_program({"name": "answer.nip", "machine": "nip", "assemblerOptions": {}}).run().output
        == "7\n"
    )
    assert score_in_pane("answer.nip", "nip") == 0


def test_an_unrelated_program_does_not_prevent_an_include() -> None:
    files.write_files(
        {
            "spec.toml": CASE,
            "library.nip": "include standard\n",
            "answer.nip": 'include "library.nip"\n' + NIP_MAIN,
            "unrelated.nip": "include standard\n" + NIP_MAIN,
        }
    )
    assert score_in_pane("answer.nip", "nip") == 1
