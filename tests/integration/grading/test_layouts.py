"""How students are told apart in each layout, and which of their files is graded."""

import os
from pathlib import Path

import pytest
from support.downloads import (
    CORRECT_SOURCE,
    DOUBLING_SPEC,
    PDF,
    WRONG_SOURCE,
    create_cp850_zip,
    create_workbook,
    create_zip,
    format_canvas_page,
    format_moodle_page,
    format_receipt,
    write_tree,
)

from tickwork import grading
from tickwork.grading.submissions.classifier import probe_assembly
from tickwork.grading.submissions.discovery import create_store, discover_submissions

MAIN = 'include "{}"\nfunction main\ncnt answer\nend'
LIBRARY = "function answer\nret 42\nend"
NIP_SPEC = 'machine = "nip"\n[[case]]\nresult = 42'


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def discover_rows(tree, keys='machine = "ourmips"', paths=("c",)):
    """Write `tree` to `c`, and return the submissions in `paths` by student."""
    write_tree(tree, "c")
    spec = grading.read_spec(f"{keys}\n{DOUBLING_SPEC}")
    store = create_store(spec)
    submissions = discover_submissions(spec, paths, store, probe_assembly).submissions
    store.close()
    assert len({submission.student for submission in submissions}) == len(submissions)
    return {submission.student: submission for submission in submissions}


def create_tree(names):
    """Return a tree of the space-separated `names`, whose `.ourMIPS` and `.txt` files are programs."""
    return {
        name: f"{CORRECT_SOURCE} # {name}" if name.endswith(("MIPS", ".txt")) else PDF
        for name in names.split()
    }


def grade_tree(tree, spec):
    write_tree({"spec.toml": spec, "c.zip": create_zip(tree)})
    return {graded.student: graded for graded in grading.grade("spec.toml", "c.zip", jobs=1)}


def get_statuses(tree, spec):
    return {student: graded.status for student, graded in grade_tree(tree, spec).items()}


@pytest.mark.parametrize(
    ("names", "file_pattern", "expected_students"),
    [
        ("anna.ourMIPS anna.pdf bob.pdf LICENSE Makefile Feedback_files/x/a.pdf", None, "anna bob"),
        ("gcd.ourMIPS report.pdf LICENSE.md", None, "gcd"),
        ("anna_gcd.ourMIPS anna_report.pdf bob_gcd.ourMIPS carl_gcd.pdf", None, "anna_gcd bob_gcd carl_gcd"),
        ("anna_gcd.ourMIPS anna_lcm.ourMIPS bob_lcm.ourMIPS bob.pdf", "gcd", "anna_gcd bob"),
        ("gcd.ourMIPS lcm.ourMIPS fib.ourMIPS", "gcd", "gcd"),
        ("gcd.ourMIPS gcd[1].ourMIPS gcd(2).ourMIPS", None, "gcd gcd[1] gcd(2)"),
        ("anna/gcd.ourMIPS bob/ carl/.DS_Store feedback/", None, "anna bob carl"),
        ("anna/gcd.ourMIPS", None, "anna"),
        ("anna/task1.ourMIPS anna/task_2.ourMIPS anna/x.pdf bob/task1.ourMIPS", None, "anna bob"),
        ("anna/old/gcd.ourMIPS anna/new/gcd.ourMIPS bob/gcd.ourMIPS bob/gcd_fast.txt", None, "anna bob"),
        ("anna/gcd.ourMIPS anna/lcm.ourMIPS bob/gcd.ourMIPS bob/lcm.ourMIPS", None, "anna bob"),
        ("a/gcd.ourMIPS a/try.ourMIPS b/gcd.ourMIPS b/y.pdf d/gcd.ourMIPS", None, "a b d"),
        (
            "mon/anna.ourMIPS mon/bob.pdf tue/carl.ourMIPS tue/dora.txt",
            None,
            "mon/anna mon/bob tue/carl tue/dora",
        ),
        (
            "mon/anna.ourMIPS mon/bob.ourMIPS tue/anna.ourMIPS tue/dora.txt",
            None,
            "mon/anna mon/bob tue/anna tue/dora",
        ),
        ("week1/al.txt week1/bo.txt week2/al.txt week2/bo.txt", None, "week1/al week1/bo week2/al week2/bo"),
        ("mon/student-1.txt mon/student-2.txt", None, "student-1 student-2"),
        (
            "ws27/mon/al/gcd.txt ws27/mon/bo/ ws27/tue/cy/x.pdf ws27/tue/di/gcd.txt",
            None,
            "mon/al mon/bo tue/cy tue/di",
        ),
        ("a/gcd.txt a/gcd-1.txt a/gcd-2.txt b/gcd(1).txt b/gcd(2).txt d/gcd.txt", None, "a b d"),
        # These resemble the names of Canvas and ILIAS.
        ("ex_1_101_anna.ourMIPS ex_1_102_bob.ourMIPS", None, "ex_1_101_anna ex_1_102_bob"),
        ("anna_2027_1_gcd.ourMIPS bob_2027_1_gcd.ourMIPS", None, "anna_2027_1_gcd bob_2027_1_gcd"),
        ("Intro_to_MIPS_1/anna.ourMIPS Intro_to_MIPS_1/bob.ourMIPS", None, "anna bob"),
        ("Sheet_1/Roth_Al_ar_1/gcd.txt Sheet_1/Lang_Bo_bl_2/gcd.txt", None, "Roth_Al_ar_1 Lang_Bo_bl_2"),
    ],
)
def test_plain_directories(names, file_pattern, expected_students):
    file_key = f'file = "{file_pattern}"' if file_pattern else ""
    rows = discover_rows(create_tree(names), f'machine = "ourmips"\n{file_key}')
    assert sorted(rows) == sorted(expected_students.split())


@pytest.mark.parametrize(
    ("names", "file_pattern", "expected_name"),
    [
        ("ar_101_9_gcd.ourMIPS ar_101_10_gcd-1.ourMIPS", "gcd.ourMIPS", "gcd-1.ourMIPS"),
        ("ar_101_9_gcd-9.txt ar_101_10_gcd-123e4567-e89b-12d3-a456-426614174000.txt", "gcd", "174000.txt"),
        ("ar_101_9_task-1.txt ar_101_10_task-1-1.txt ar_101_11_task-2.txt", "task-1", "task-1-1.txt"),
        ("ar_101_9_Sheet+1.ourMIPS", "sheet 1", "Sheet+1.ourMIPS"),
        ("A/B/Roth_Al_ar_1/Loesung.ourMIPS", "Lösung", "Loesung.ourMIPS"),
    ],
)
def test_renamed_uploads_match_and_the_latest_counts(names, file_pattern, expected_name):
    (row,) = discover_rows(create_tree(names), f'machine = "ourmips"\nfile = "{file_pattern}"').values()
    assert [candidate.file.path.endswith(expected_name) for candidate in row.candidates] == [True]


def test_an_ilias_team_has_one_row_and_its_late_upload_counts():
    rows = discover_rows(
        {
            "A/Remises/Equipe 5/Roth_Anna_a_roth_101/gcd (2).ourMIPS": WRONG_SOURCE,
            "A/Remises/Equipe 5/Lang_Bob_blang_102/En retard - gcd.ourMIPS": CORRECT_SOURCE,
            "A/Remises/Equipe 6/Ulm_Uta_uu_103/": "",
        }
    )
    team = rows["Equipe 5 (Bob Lang, Anna Roth)"]
    assert [(member.id, member.login) for member in team.identity.members] == [
        ("102", "blang"),
        ("101", "a_roth"),
    ]
    assert [Path(candidate.file.path).name for candidate in team.candidates] == ["En retard - gcd.ourMIPS"]
    assert (len(rows), rows["Equipe 6 (Uta Ulm)"].problem) == (2, "the directory is empty")


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_studip_names_in_code_page_850(is_unpacked):
    names = {"Lösung Søren.ourMIPS": "Søren;Ábalos", "Lösung João.ourMIPS": "João;Roth"}
    lines = [f"{name};9;{owner};0;04.01.2027 10:00;{name}" for name, owner in names.items()]
    tree = dict.fromkeys(names, CORRECT_SOURCE) | {"archive_filelist.csv": "\n".join(["Name;Size", *lines])}
    if is_unpacked:
        rows = discover_rows({os.fsdecode(name.encode("cp850")): tree[name] for name in tree})
    else:
        rows = discover_rows({"d.zip": create_cp850_zip(tree)}, paths=["c/d.zip"])
    assert {student: len(row.candidates) for student, row in rows.items()} == {
        "João Roth": 1,
        "Søren Ábalos": 1,
    }


def test_a_translated_receipt_keeps_the_labels_of_its_program():
    program = "jmp start\n\nstart:\nsysterm"
    receipt = f"Name: Al Roth (a_r)\n\nTextfeld:\n{program}\n\nKommentare:\nKeine.\n\nDateien:\nKeine.\n"
    rows = discover_rows({"Blatt 1_a_r_Versuch_2027-01-04-10-00-00.txt": receipt})
    assert rows["Al Roth (a_r)"].candidates[0].file.typed_text == program + "\n"


def test_a_shell_glob_over_a_download_gives_the_same_rows():
    tree = create_tree("ar_101_9_gcd.ourMIPS ar_101_10_gcd-1.ourMIPS bl_102_11_gcd.ourMIPS bl_102_12_x.pdf")
    assert discover_rows(tree, paths=[f"c/{name}" for name in tree]).keys() == {"ar (101)", "bl (102)"}


def test_a_shell_glob_over_a_plain_directory_gives_the_same_rows():
    tree = create_tree("anna.ourMIPS anna.pdf bob.pdf LICENSE carl/gcd.txt")
    paths = [f"c/{name.partition('/')[0]}" for name in tree]
    assert discover_rows(tree, paths=paths).keys() == {"anna", "bob", "carl"}


def test_namesakes_in_different_named_directories_have_separate_rows():
    tree = create_tree("mon/anna/gcd.txt tue/anna/gcd.txt")
    assert discover_rows(tree, paths=["c/mon/anna", "c/tue/anna"]).keys() == tree.keys()


def test_a_platforms_prefix_does_not_match_the_file_pattern():
    tree = create_tree("gcd_anna_attempt_2027-01-04-10-00-00_lcm.ourMIPS")
    assert "no file name matches" in discover_rows(tree, 'file = "gcd*"')["anna"].problem


def test_a_note_beside_a_document_is_no_program():
    page = format_moodle_page("See the PDF")
    tree = {"Al_1_assignsubmission_file/a.pdf": PDF, "Al_1_assignsubmission_onlinetext/onlinetext.html": page}
    assert discover_rows(tree)["Al (1)"].problem == "no file is a program for the machine ourmips"


def test_json_has_the_identifiers_for_the_platform():
    tree = {
        "moodle/Anna Roth_123_assignsubmission_file/a.ourMIPS": CORRECT_SOURCE,
        "moodle/Anna Roth_123_assignsubmission_file/a.pdf": PDF,
        "canvas/langbob_LATE_101_9001_a.ourMIPS": CORRECT_SOURCE,
        "canvas/ulmuta_102_link.html": "<a href='x'>x</a>",
    }
    write_tree({"spec.toml": DOUBLING_SPEC, "c.zip": create_zip(tree)})
    rows = grading.grade("spec.toml", "c.zip", jobs=1).to_json()
    assert [(row["status"], *map(row["identity"].get, ["platform", "id", "prefix"])) for row in rows] == [
        ("passed", "canvas", "101", "langbob_LATE_101_9001"),
        ("unreadable", "canvas", "102", "ulmuta_102"),
        ("passed", "moodle", "123", "Anna Roth_123_assignsubmission_file"),
    ]
    assert rows[2]["ignored"] == [{"path": f"c.zip/{list(tree)[1]}", "reason": "it is not a program"}]


@pytest.mark.parametrize("root", ["c", "c.zip"])
def test_typed_submissions_are_graded_and_can_be_replayed_by_path(root):
    rows = [["Nachname", "Vorname", "Login", "Datum", "Text"]]
    rows += [["Ulm", "Uta", "uu", "2027-01-04 10:00:00", f"# a &amp; b\n{WRONG_SOURCE}"]] * 2
    tree = {
        "m/Anna_1_assignsubmission_onlinetext/onlinetext.html": format_moodle_page(WRONG_SOURCE),
        "v/bob_102_text.html": format_canvas_page(WRONG_SOURCE),
        "v/eve_103_text.html": format_canvas_page(WRONG_SOURCE),
        "b/S_cy_attempt_2027-01-04-10-00-00.txt": format_receipt("Cy", "cy", WRONG_SOURCE),
        "Blatt 1/Blatt 1.xlsx": create_workbook(rows),
    }
    write_tree(tree, "c")
    write_tree({"spec.toml": f'file = "gcd"\n{DOUBLING_SPEC}', "c.zip": create_zip(tree)})
    results = list(grading.grade("spec.toml", root, jobs=1))
    assert [graded.status for graded in results] == ["failed"] * 5
    spec = grading.load_spec("spec.toml")
    for graded in results:
        assert graded.cases[0].replay.startswith("tickwork grade spec.toml ")
        prepared = grading.prepare_submission(spec, graded.submission)
        assert (WRONG_SOURCE in prepared.files[graded.submission].decode(), prepared.warnings) == (True, [])


@pytest.mark.parametrize(
    "prefixes",
    [
        ("Anna_1_assignsubmission_file_", "Anna_1_assignsubmission_file_", "Bob_2_assignsubmission_file_"),
        ("anna_101_9001_", "anna_101_9002_", "bob_102_9003_"),
        ("S_anna_attempt_2027-01-04-10-00-00_",) * 2 + ("S_bob_attempt_2027-01-04-10-00-00_",),
    ],
)
def test_a_flat_download_resolves_includes_among_the_students_own_files(prefixes):
    main_prefix, library_prefix, other_prefix = prefixes
    tree = {
        f"{main_prefix}gcd.nip": MAIN.format("maths.nip"),
        f"{library_prefix}maths.nip": LIBRARY,
        f"{other_prefix}gcd.nip": MAIN.format(f"{library_prefix}maths.nip"),
    }
    assert list(get_statuses(tree, NIP_SPEC).values()) == ["passed", "invalid"]


@pytest.mark.parametrize("library_path", ["dora/task.nip", "dora.nip", "carl_dora.nip"])
@pytest.mark.parametrize("wrapper", ["", "class/"])
def test_the_only_program_of_a_class_cannot_include_a_classmates_file(library_path, wrapper):
    tree = {f"{wrapper}carl.nip": MAIN.format(library_path), wrapper + library_path: LIBRARY}
    assert list(get_statuses(tree, NIP_SPEC).values()) == ["invalid", "invalid"]


def test_a_named_file_includes_the_libraries_of_its_own_directory():
    tree = {
        "task1.nip": MAIN.format("maths.nip"),
        "task2.nip": MAIN.format("maths.nip"),
        "maths.nip": LIBRARY,
    }
    write_tree(tree | {"spec.toml": NIP_SPEC})
    assert grading.grade("spec.toml", "task1.nip").passed


@pytest.mark.parametrize("directory", ["c", "c/anna"])
def test_a_feedback_directory_hides_no_submission(directory, run_cli):
    write_tree(
        {"spec.toml": DOUBLING_SPEC, "c/anna/gcd.ourMIPS": CORRECT_SOURCE, "c/bob.ourMIPS": CORRECT_SOURCE}
    )
    for _ in range(2):
        assert "2 submissions: 2 passed" in run_cli("grade", "spec.toml", "c", "--feedback", directory).stdout


def test_a_report_does_not_replace_the_workbook_of_a_download(run_cli):
    workbook = create_workbook([["Nachname"], ["Ulm", "Uta", "uu", "2027-01-04 10:00:00", CORRECT_SOURCE]])
    write_tree({"spec.toml": DOUBLING_SPEC, "c/A/A.xlsx": workbook})
    assert run_cli("grade", "spec.toml", "c", "--xlsx=c/A/A.xlsx").returncode == 2
    assert Path("c/A/A.xlsx").read_bytes() == workbook
    assert [run_cli("grade", "spec.toml", "c", "--xlsx=c/scores.xlsx").returncode for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "html",
    [
        f"<p>Hello, here is my solution:</p><pre><code>{CORRECT_SOURCE}</code></pre><p>Regards, Anna</p>",
        "<pre>sysin t0\nadd t0 t0 t0</pre><p>sysout t0</p><p>systerm</p>",
    ],
)
@pytest.mark.parametrize("name", ["Anna_1_assignsubmission_onlinetext/onlinetext.html", "anna_1_text.html"])
def test_code_blocks_are_graded_alone_only_if_the_whole_text_does_not_assemble(name, html):
    spec = f'machine = "ourmips"\n{DOUBLING_SPEC}'
    assert list(get_statuses({name: html}, spec).values()) == ["passed"]
    assert [graded.status for graded in grading.grade("spec.toml", f"c.zip/{name}", jobs=1)] == ["passed"]


def test_number_at_the_end_of_a_canvas_group_name_is_not_a_user_id():
    names = "team_2_105_9005_x.ourMIPS team_2_106_9006_x.ourMIPS team_3_LATE_107_9007_x.ourMIPS"
    assert list(discover_rows(create_tree(names))) == ["team_2 (105)", "team_2 (106)", "team_3 (107)"]
