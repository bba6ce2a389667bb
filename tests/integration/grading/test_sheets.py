"""Sheets of several exercises, overrides, rosters, and the groups of students who fail in the same way."""

import json
from pathlib import Path

import pytest
from support.downloads import create_workbook, write_tree

import tickwork
from tickwork.grading.reports.failure_groups import find_failure_groups

DOUBLE = "sysin t0\nadd t0 t0 t0\nsysout t0\nsysterm"
ECHO = "sysin t0\nsysout t0\nsysterm"
FILES = {
    "sheet.toml": 'title = "Sheet 1"\nexercises = ["double.toml", "echo.toml"]',
    "double.toml": 'machine = "ourmips"\nfile = "double*"\n[[case]]\ninput = "2"\noutput = "4"\npoints = 2',
    "echo.toml": 'machine = "ourmips"\nfile = "echo*"\n[[case]]\ninput = "2"\noutput = "2"',
    "class/Anna Roth_1_assignsubmission_file/double.ourMIPS": DOUBLE,
    "class/Anna Roth_1_assignsubmission_file/echo.ourMIPS": ECHO,
    "class/Ben Ay_2_assignsubmission_file/double.ourMIPS": ECHO,
    "class/Ben Ay_2_assignsubmission_file/task2.ourMIPS": ECHO,
    "class/Jörg Lutz_3_assignsubmission_file/double.ourMIPS": "# mine\n" + ECHO,
    "class/Jörg Lutz_3_assignsubmission_file/echo.ourMIPS": "sysinn t0",
}


@pytest.fixture(autouse=True)
def write_class(write_file):
    write_tree(FILES)


def get_points(report):
    return {graded.student: graded.points for graded in report}


def test_sheet_has_one_row_for_each_student(run_cli):
    options = "--json", "--similarity", "--html", "r.html", "--feedback", "feedback", "--csv", "s.csv"
    rows = json.loads(run_cli("grade", "sheet.toml", "class", *options).stdout)
    assert [(row["points"], row["possible"], row["similar"]) for row in rows] == [
        (3, 3, []),
        (0, 3, []),
        (0, 3, []),
    ]
    assert [[Path(file["path"]).name for file in row["ignored"]] for row in rows] == [
        [],
        ["task2.ourMIPS"],
        [],
    ]
    assert "double: case 1,echo: case 1" in Path("s.csv").read_text()
    feedback = Path("feedback/Jörg Lutz (3).feedback.txt").read_text()
    assert "sysinn" in feedback
    assert "replay: tickwork " in feedback


def test_overrides_choose_a_file_and_set_scores(write_file):
    overrides = """
    override = [
        { student = "Ben Ay (2)", exercise = "echo", file = "task2.ourMIPS" },
        { student = "Jörg Lutz (3)", exercise = "echo", points = 0.5, note = "only a typo" },
        { student = "Anna Roth (1)", points = 2 },
        { student = "Nobody", points = 1 },
    ]
    """
    path = write_file(overrides, "overrides.toml")
    report = tickwork.grade("sheet.toml", "class", overrides=path)
    assert get_points(report) == {"Anna Roth (1)": 2, "Ben Ay (2)": 1, "Jörg Lutz (3)": 0.5}
    assert [row.get("override") for row in report.to_json()] == ["", None, "only a typo"]
    assert "Overrides that match no student: Nobody" in report.remarks
    assert get_points(tickwork.grade("echo.toml", "class", overrides=path))["Ben Ay (2)"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'override = [{ student = "Ben Ay (2)", file = "task2.ourMIPS" }]',
            "needs one of these as its `exercise`",
        ),
        ('override = [{ student = "Ben Ay (2)", exercise = "echo", file = "x" }]', "has no file `x`"),
        ('override = [{ student = "A", points = nan }]', "`points` must be a number"),
        ('override = [{ student = "A" }]', "it needs `student`, and"),
        ('override = [{ student = "A", points = 1 }, { student = "A", points = 2 }]', "already has one"),
        ('student = "A"', "there is no key `student`"),
        ("version = 2", "update Tickwork"),
    ],
)
def test_invalid_override_is_refused(text, message, write_file):
    with pytest.raises(tickwork.UsageError, match=message):
        tickwork.grade("sheet.toml", "class", overrides=write_file(text, "overrides.toml"))


def test_sheet_needs_a_file_pattern_for_each_exercise(write_file):
    write_file(FILES["echo.toml"].replace('file = "echo*"', ""), "echo.toml")
    with pytest.raises(tickwork.UsageError, match="needs `file`"):
        tickwork.grade("sheet.toml", "class")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.txt", "Roth, Anna\nJÖRG LUTZ\n\nEve Fox\n"),
        ("r.csv", "Nachname;Vorname\r\nRoth;Anna\r\nLutz;Jörg\r\nEve;Fox\r\n;\r\n".encode("cp1252")),
        (
            "r.xlsx",
            create_workbook([["Name", "Id"], ["Anna Roth", "2"], ["Jörg Lutz", "7"], ["Eve Fox", ""]]),
        ),
    ],
    ids=["lines", "csv", "workbook"],
)
def test_roster_lists_who_is_on_one_side_only(name, content, write_file):
    remarks = tickwork.grade("double.toml", "class", roster=write_file(content, name)).remarks
    assert remarks[-2:] == [
        "On the roster, but handed in nothing: Eve Fox",
        "Handed in, but not on the roster: Ben Ay (2)",
    ]


def test_students_with_the_same_wrong_answer_are_grouped():
    report = tickwork.grade("double.toml", "class")
    assert [group.students for group in find_failure_groups(report)] == [["Ben Ay (2)", "Jörg Lutz (3)"]]
    report.save_html("r.html")
    assert "2 students" in Path("r.html").read_text()
