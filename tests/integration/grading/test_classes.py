"""Whole classes: directories and zip files as platforms make them, the reports, and replay commands."""

import csv
import json
import os
import re
import subprocess
import xml.etree.ElementTree as ElementTree
import zipfile
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support.downloads import CORRECT_SOURCE, DOUBLING_SPEC, PDF, WRONG_SOURCE, create_zip, write_tree
from support.project import PROJECT_ROOT, TICKWORK_COMMAND

import tickwork
from tickwork import grading, limits
from tickwork.grading.run_options import create_run_options

EXAMPLE_DIRECTORY = PROJECT_ROOT / "exercise"
COMMAND_DIRECTORY = Path(TICKWORK_COMMAND).parent


@pytest.fixture
def write_class(write_file):
    def write_class(files, spec=DOUBLING_SPEC):
        write_tree({"spec.toml": spec, **files})

    return write_class


@pytest.fixture(params=["directory", "zip"])
def get_statuses(request, write_class):
    """Grades the same files from a directory or from a zip file."""

    def get_statuses(files, spec=DOUBLING_SPEC):
        is_zip = request.param == "zip"
        write_class(
            {"c.zip": create_zip(files)} if is_zip else {f"c/{name}": files[name] for name in files}, spec
        )
        report = grading.grade("spec.toml", "c.zip" if is_zip else "c", jobs=1)
        return {graded.student: graded.status for graded in report}

    return get_statuses


def test_the_worked_example(run_cli):
    completed = run_cli("grade", EXAMPLE_DIRECTORY / "spec.toml", EXAMPLE_DIRECTORY / "class", "--json")
    scores = {
        Path(row["submission"]).stem: (row["points"], row["possible"]) for row in json.loads(completed.stdout)
    }
    points = {"endless": 1, "forbidden": 0, "lucky": 1, "mistyped": 0, "right": 6, "wrong": 1}
    assert (completed.returncode, scores) == (1, {name: (points[name], 6) for name in points})
    single = run_cli("grade", EXAMPLE_DIRECTORY / "spec.toml", EXAMPLE_DIRECTORY / "class" / "right.ourMIPS")
    assert (single.returncode, "6 / 6 points" in single.stdout) == (0, True)


def test_a_moodle_download(get_statuses):
    assert get_statuses(
        {
            "Anna Müller_101_assignsubmission_file_/a.ourMIPS": CORRECT_SOURCE,
            "Anna Müller_101_assignsubmission_file_/notes.pdf": PDF,
            "Anna Müller_101_assignsubmission_onlinetext_/onlinetext.html": "<p>Hi</p>",
            "Anna Müller_102_assignsubmission_file/work.zip": create_zip(
                {"x/a.OURMIPS": WRONG_SOURCE, "__MACOSX/x/._a.ourMIPS": PDF}
            ),
            "Bo_103_assignsubmission_file_a.ourMIPS": CORRECT_SOURCE,
            "Bo_103_assignsubmission_file_a.pdf": PDF,
            "Cy_104_assignsubmission_file_/scan.pdf": PDF,
            "Di_105_assignsubmission_file_/work.zip": b"PK broken",
            "Ed_106_assignsubmission_file_/old.ourMIPS": WRONG_SOURCE,
            "Ed_106_assignsubmission_file_/new.ourMIPS": CORRECT_SOURCE,
        }
    ) == {
        "Anna Müller (101)": "passed",
        "Anna Müller (102)": "failed",
        "Bo (103)": "passed",
        "Cy (104)": "unreadable",
        "Di (105)": "unreadable",
        "Ed (106)": "passed",
    }


def test_a_directory_per_student_inside_wrappers_with_a_spreadsheet(get_statuses):
    files = {
        "Blatt 1/Blatt 1.xlsx": PDF,
        "Blatt 1/Abgaben/Roth_Eva_er_7/task1.ourMIPS": WRONG_SOURCE,
        "Blatt 1/Abgaben/Roth_Eva_er_7/task2.ourMIPS": CORRECT_SOURCE,
        "Blatt 1/Abgaben/Sand_Tim_ts_8/Task2.ourMIPS.txt": CORRECT_SOURCE.encode("utf-16"),
        "Blatt 1/Abgaben/Ulm_Uta_uu_9/task1.ourMIPS": CORRECT_SOURCE,
        "Blatt 1/Abgaben/.DS_Store": PDF,
    }
    assert get_statuses(files, f'machine = "ourmips"\nfile = "task2*"\n{DOUBLING_SPEC}') == {
        "Roth_Eva_er_7": "passed",
        "Sand_Tim_ts_8": "passed",
        "Ulm_Uta_uu_9": "unreadable",
    }


@pytest.mark.parametrize("directory_format", ["{}/", "{}_7_assignsubmission_file/"])
def test_a_program_counts_whatever_its_extension(get_statuses, directory_format):
    files = {
        "An": {"a.ourmip": CORRECT_SOURCE},
        "Bo": {"Aufgabe 3.1": CORRECT_SOURCE, "scan.pdf": PDF},
        "Cy": {"a.ourMIPS (1)": WRONG_SOURCE},
        "Di": {"a.txt": CORRECT_SOURCE, "notes.txt": "I worked with Tim."},
        "Ed": {"a.md": CORRECT_SOURCE},
        "Fe": {"a.ourMIPS": WRONG_SOURCE, "a.ourMIPS.bak": CORRECT_SOURCE},
        "Gus": {"a.txt": "sysin t0 t0"},
        "Hal": {"sorry.eml": "I was ill."},
    }
    tree = {
        directory_format.format(student) + name: text
        for student in files
        for name, text in files[student].items()
    }
    statuses = get_statuses(tree, f'machine = "ourmips"\n{DOUBLING_SPEC}')
    assert {name.removesuffix(" (7)"): statuses[name] for name in statuses} == dict.fromkeys(
        files, "passed"
    ) | {
        "Cy": "failed",
        "Fe": "failed",
        "Gus": "invalid",
        "Hal": "unreadable",
    }


def test_any_extension_counts_in_a_flat_directory(get_statuses):
    files = {
        "an.ourmip": CORRECT_SOURCE,
        "bo.md": CORRECT_SOURCE,
        "cy.ourMIPS.txt": CORRECT_SOURCE,
        "cy.bak": WRONG_SOURCE,
        "README.md": "Hi!",
    }
    assert get_statuses(files, f'machine = "ourmips"\n{DOUBLING_SPEC}') == dict.fromkeys(
        ["an", "bo", "cy"], "passed"
    )


def test_a_students_copies_and_blank_files_get_no_row_but_a_classmates_do(get_statuses):
    files = {
        "An_1_assignsubmission_file/a.ourMIPS": CORRECT_SOURCE,
        "An_1_assignsubmission_file/a.zip": create_zip({"a.ourMIPS": CORRECT_SOURCE}),
        "Bo_2_assignsubmission_file/new.ourMIPS": "\r\n".encode("utf-16"),
        "Bo_2_assignsubmission_file/a.ourMIPS.txt": CORRECT_SOURCE,
        "group/cy.ourMIPS": CORRECT_SOURCE,
        "group/di.ourMIPS": CORRECT_SOURCE,
        "group/ed.ourMIPS": "",
    }
    passed = dict.fromkeys(["An (1)", "Bo (2)", "group/cy", "group/di"], "passed")
    assert get_statuses(files, f'machine = "ourmips"\n{DOUBLING_SPEC}') == passed | {"group/ed": "failed"}


def test_the_best_of_a_students_programs_counts(get_statuses):
    files = {
        "An_1_assignsubmission_file/old/a.ourMIPS": WRONG_SOURCE,
        "An_1_assignsubmission_file/new/a.ourMIPS": CORRECT_SOURCE,
        "bo.ourMIPS": CORRECT_SOURCE,
        "bo.zip": create_zip({"a.ourMIPS": WRONG_SOURCE}),
    }
    assert get_statuses(files) == {"An (1)": "passed", "bo": "passed"}


def test_remarks_name_the_irregularities(write_class, run_cli):
    write_class(
        {
            "c/an/1.ourMIPS": CORRECT_SOURCE,
            "c/an/2.ourMIPS": WRONG_SOURCE,
            "c/bo/a.rar": PDF,
            "c/bo/a.pdf": PDF,
        }
    )
    write_class(
        {
            "c/di/task1.ourMIPS": CORRECT_SOURCE,
            "c/di/task2.ourMIPS": WRONG_SOURCE,
            "c/ed.ourMIPS": CORRECT_SOURCE,
        }
    )
    write_class({"out/cy.feedback.txt": "From last week"})
    completed = run_cli("grade", "spec.toml", "c", "--feedback=out")
    assert "unpack the .rar file" in completed.stdout
    assert completed.stderr.splitlines() == [
        "Ignored 2 files (-v gives the reasons): c/bo/a.pdf, c/di/task2.ourMIPS",
        "Several programs, of which the highest score counts; `file` in the spec selects one: di",
        "Directories that were read as several students: an",
        "Feedback that is left from an earlier run: cy.feedback.txt",
    ]
    assert Path("out/cy.feedback.txt").read_text() == "From last week"


def test_a_workbook_has_scores_as_numbers_and_names_as_text(write_class, run_cli):
    write_class(
        {"c/007.ourMIPS": CORRECT_SOURCE, "c/=1+1.ourMIPS": WRONG_SOURCE},
        DOUBLING_SPEC.replace("points = 2", "points = 1.5"),
    )
    run_cli("grade", "spec.toml", "c", "--xlsx=m.xlsx")
    with zipfile.ZipFile("m.xlsx") as book:
        sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
    cells = {cell.get("r"): (cell.get("t"), "".join(cell.itertext())) for cell in sheet.findall(".//{*}c")}
    assert [cells[name] for name in ("A2", "C2", "A3", "C3")] == [
        ("inlineStr", "007"),
        (None, "1.5"),
        ("inlineStr", "=1+1"),
        (None, "0"),
    ]


def test_the_file_pattern_matches_renamed_files(get_statuses):
    files = {
        "an/Lo\u0308sung2.ourMIPS": CORRECT_SOURCE,
        "bo/lösung2.ourMIPS.txt": CORRECT_SOURCE,
        "cy/lösung2 (1).ourMIPS": CORRECT_SOURCE,
        "cy/lösung1.ourMIPS": WRONG_SOURCE,
        "di/lösung22.ourMIPS": CORRECT_SOURCE,
    }
    statuses = get_statuses(files, f'machine = "ourmips"\nfile = "Lösung2.ourMIPS"\n{DOUBLING_SPEC}')
    assert statuses == dict.fromkeys(["an", "bo", "cy"], "passed") | {"di": "unreadable"}


def test_a_link_to_itself_and_too_many_jobs_do_no_harm(write_class, run_cli):
    write_class({"a.ourMIPS": CORRECT_SOURCE})
    Path("round.csv").symlink_to("round.csv")
    completed = run_cli("grade", "spec.toml", "a.ourMIPS", "--csv", "round.csv", "-j", 10**9)
    assert (completed.returncode, "cannot write round.csv" in completed.stderr) == (2, True)


def test_a_student_may_try_a_file_of_any_name(write_class):
    write_class({"mine.log": CORRECT_SOURCE}, f'machine = "ourmips"\nfile = "task2*"\n{DOUBLING_SPEC}')
    assert grading.grade("spec.toml", "mine.log").passed


def test_named_files_with_one_name_are_told_apart(write_class):
    write_class({"a/p.ourMIPS": CORRECT_SOURCE, "b/p.ourMIPS": WRONG_SOURCE, "c.zip": b"PK"})
    report = grading.grade("spec.toml", "a/p.ourMIPS", "b/p.ourMIPS", "a/p.ourMIPS", "c.zip")
    assert [(graded.student, graded.points) for graded in report] == [
        ("a/p.ourMIPS", 2),
        ("b/p.ourMIPS", 0),
        ("c", 0),
    ]


def test_a_flat_directory_drops_nobody(get_statuses):
    files = {
        "archive_filelist.csv": "name;file",
        "Thumbs.db": PDF,
        "right.ourMIPS": CORRECT_SOURCE,
        "right.ourMIPS~": WRONG_SOURCE,
        "empty.ourMIPS": "",
        "binary.ourMIPS": b"\x81\x00\xff\x90\x8d",
        "essay.docx": PDF,
        "huge.ourMIPS": CORRECT_SOURCE + " " * limits.MAX_SUBMISSION_BYTES,
        "nothing.zip": create_zip({}),
        "nested.zip": create_zip({"deeper.zip": create_zip({"a.ourMIPS": CORRECT_SOURCE})}),
        "many.zip": create_zip({f"{number}.ourMIPS": "" for number in range(limits.MAX_STUDENT_FILES + 1)}),
    }
    unreadable = dict.fromkeys(["binary", "essay", "huge", "nothing", "nested", "many"], "unreadable")
    assert get_statuses(files) == {"right": "passed", "empty": "failed", **unreadable}


def test_a_program_includes_only_its_own_files(get_statuses):
    main, part = 'include "{}"\nfunction main\ncnt answer\nend', "function answer\nret 42\nend"
    files = {
        "anna/main.nip": main.format("lib/part.nip"),
        "anna/lib/part.nip": part,
        "bert.nip": "function main\nret 42\nend",
        "copies_a_program.nip": 'include "bert.nip"',
        "copies_a_part.nip": main.format("anna/lib/part.nip"),
        "copies_a_stray.nip": main.format("stray.nip"),
        "stray.nip": part,
        "climbs/main.nip": main.format("../anna/lib/part.nip"),
    }
    statuses = get_statuses(files, "[[case]]\nresult = 42")
    assert [name for name in statuses if statuses[name] != "invalid"] == ["anna", "bert"]
    assert len(statuses) == 7


def test_naming_a_file_gives_it_no_more_than_its_class_does(write_class):
    main, part = 'include "part.nip"\nfunction main\ncnt answer\nend', "function answer\nret 42\nend"
    files = {"own/main.nip": main, "own/part.nip": part, "c/a.nip": main, "c/b.nip": main, "c/part.nip": part}
    files |= {"r.nip": "function main\nret 42\nend", "cheat.nip": 'include "r.nip"'}
    write_class(files, 'reference = "r.nip"\n[[case]]')
    report = grading.grade("spec.toml", ["own/main.nip", "c/a.nip", "cheat.nip", "r.nip"], jobs=1)
    assert [graded.status for graded in report] == ["passed", "invalid", "invalid", "passed"]
    assert [graded.status for graded in grading.grade("spec.toml", "c/../own")] == ["passed"]


def test_bytecode_includes_its_string_table(get_statuses, write_file):
    tickwork.assemble('sysout "42"\nsysterm', "ourmips").save("p.bytecode")
    code, strings = Path("p.bytecode").read_bytes(), Path("p.strings").read_bytes()
    files = {
        "a.bytecode": code,
        "a.strings": strings,
        "b.bytecode": code,
        "c/p.bytecode": code,
        "c/p.strings": strings,
    }
    assert get_statuses(files) == {"a": "passed", "b": "invalid", "c": "passed"}
    assert grading.grade("spec.toml", "p.bytecode").passed


@pytest.mark.skipif(os.name == "nt", reason="links and pipes")
def test_the_graders_files_links_and_pipes_are_not_run(write_class):
    write_class(
        {"solution.ourMIPS": CORRECT_SOURCE, "a.ourMIPS": WRONG_SOURCE},
        f'reference = "solution.ourMIPS"\n{DOUBLING_SPEC}',
    )
    Path("link.ourMIPS").symlink_to("solution.ourMIPS")
    os.mkfifo("pipe.ourMIPS")
    report = grading.grade("spec.toml", ".")
    assert {graded.student: graded.status for graded in report} == {
        "a": "failed",
        "link": "unreadable",
        "pipe": "unreadable",
    }


@pytest.mark.skipif(os.name == "nt", reason="it needs sh")
@pytest.mark.parametrize(
    ("name", "source", "reference", "case"),
    [
        ("A b/it's.ourMIPS", "ldd zero t0 9\nsysout t0\nsysout a0\nsysterm", "sysout a0\nsysterm",
         'generate = 1\nmemory = { 8 = "3 of -99..99" }\nset = { a0 = "-9..-1" }\nmax_steps = 3'),
        ('$(touch x) `y` "z"!/p.txt', "r1+\nhalt", "halt", 'set = { r1 = "10^30" }\ncheck = "r1"'),
        ("tab\tand\nline/p.nip", "include standard\nfunction main\napply read_line, 0, arg\ncnt print\nend",
         'function main\nret 1\nend', 'input = "-ä \\"$HOME\\" \\\\n 100% “x”!\\nrest"'),
        ("clock/p.nip", "function main\ntime arg\nget arg, 1, arg\nend", "function main\nend", ""),
    ],
)  # fmt: skip
def test_a_pasted_replay_repeats_the_run(write_class, name, source, reference, case):
    solution = "r" + Path(name).suffix.replace("txt", "rm")
    spec = f'reference = "{solution}"\n[[case]]\n{case}'
    write_class(
        {"-my class.zip": create_zip({"in.zip": create_zip({name: source})}), solution: reference}, spec
    )
    report = grading.grade("spec.toml", "-my class.zip", jobs=1)
    (graded,) = report
    replayed = json.loads(run_in_shell(graded.cases[0].replay + " --json").stdout)
    program = tickwork.load(graded.submission, report.spec.machine)
    direct = program.run(**create_run_options(report.spec.cases[0], program)).to_json()
    assert replayed | {"diagnostics": []} == direct | {"diagnostics": []}
    assert replayed["steps"] == graded.cases[0].steps and not Path("x").exists()


def run_in_shell(command):
    path = f"{COMMAND_DIRECTORY}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
    )


def test_a_replay_opens_in_the_debugger_too(write_class):
    write_class({"c.zip": create_zip({"A b/p.ourMIPS": "sysin t0\nsysout t0\nsysout t1"})})
    replay = next(iter(grading.grade("spec.toml", "c.zip"))).cases[0].replay
    completed = run_in_shell("echo continue | " + replay.replace(" run ", " debug "))
    assert "21" in completed.stdout and "`t1` was never written" in completed.stdout + completed.stderr


def test_a_case_too_long_for_a_command_is_replayed_by_name(write_class):
    spec = f'{DOUBLING_SPEC}[[case]]\nname = "long one"\ngenerate = 1\ninput = "21 9000 of 1..9"\noutput = 42'
    write_class({"c.zip": create_zip({"A b/p.ourMIPS": WRONG_SOURCE, "z.ourMIPS": CORRECT_SOURCE})}, spec)
    completed = run_in_shell(next(iter(grading.grade("spec.toml", "c.zip"))).cases[1].replay)
    assert (completed.returncode, "long one #1" in completed.stdout, "double" in completed.stdout) == (
        1,
        True,
        False,
    )


class PageParser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.links = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}
        self.links += [value for name, value in attributes if name == "href"]

    def handle_data(self, data):
        self.text += data


def test_names_and_output_stay_text_in_every_report(write_class, run_cli):
    markup = "<img src=x onerror=alert(1)>\x1b[2J\uffff]]>"
    names = ["=1+1", "@x;=2", "<script>[red]", "A", "a", "con"]
    write_class(
        {
            "c.zip": create_zip(
                {f"{name}.ourMIPS": f'sysout "{markup}"\nsysterm' for name in names}
                | {"ok.ourMIPS": CORRECT_SOURCE}
            )
        }
    )
    completed = run_cli(
        "grade", "spec.toml", "c.zip", "--csv=m.csv", "--junit=j.xml", "--html=r.html", "--feedback=out", "-v"
    )
    assert (completed.returncode, "\x1b" in completed.stdout, "<script>[red]" in completed.stdout) == (
        1,
        False,
        True,
    )

    rows = list(csv.DictReader(Path("m.csv").read_text("utf-8-sig").splitlines()))
    scores = {row["student"]: (row["points"], row["possible"], row["double"]) for row in rows}
    assert scores["'=1+1"] == scores["'@x;'=2"] == ("0", "2", "0") and scores["ok"] == ("2", "2", "2")

    suites = ElementTree.parse("j.xml").getroot()
    assert {suite.get("name"): suite.get("failures") for suite in suites} == dict.fromkeys(names, "1") | {
        "ok": "0"
    }
    assert "<img src=x" in suites.find(".//failure").text

    page = PageParser(Path("r.html").read_text("utf-8"))
    assert page.tags.isdisjoint({"script", "img", "src", "link"}) and "<img src=x" in page.text
    assert page.links
    assert all(re.fullmatch(r"http://127\.0\.0\.1:8425/#v1=[\w-]+&debug", link) for link in page.links)

    feedback = {path.name.lower(): path.read_text("utf-8") for path in Path("out").iterdir()}
    assert len(feedback) == 7 and "_con.feedback.txt" in feedback
    assert "replay: tickwork run" in feedback["=1+1.feedback.txt"]


def test_reports_inside_the_class_are_not_graded_the_next_time(write_class, run_cli):
    write_class({"a.ourMIPS": CORRECT_SOURCE, "b.ourMIPS": CORRECT_SOURCE})
    first, second = (run_cli("grade", "spec.toml", ".", "--html=r.html", "--feedback=out") for _ in range(2))
    assert (first.returncode, second.returncode, second.stdout) == (0, 0, first.stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("spec.toml", "Name what to grade"),
        ("gone.toml a.ourMIPS", "cannot read gone.toml"),
        ("spec.toml gone", "cannot find gone"),
        ("spec.toml empty", "there are no submissions in empty"),
        ("spec.toml a.ourMIPS --case doubel", "did you mean `double`?"),
        ("spec.toml --export spec.toml", "would overwrite"),
        ("spec.toml . --csv a.ourMIPS", "would overwrite"),
        ("spec.toml . --cluster nonsense://127.0.0.1:1", "unknown address scheme"),
        ("spec.toml . --timeout 0", "above 0"),
        ("spec.toml . --machine stack --dialect philos", "unknown dialect"),
        ("typo.toml .", "typo.toml: `forbid`"),
    ],
)
def test_wrong_usage(write_class, run_cli, arguments, message):
    write_class(
        {
            "a.ourMIPS": CORRECT_SOURCE,
            "empty/.DS_Store": "",
            "typo.toml": f'forbid = ["stoo"]\n{DOUBLING_SPEC}',
        }
    )
    completed = run_cli("grade", *arguments.split())
    assert (completed.returncode, message in completed.stderr) == (2, True)
    assert Path("spec.toml").read_text() == DOUBLING_SPEC
