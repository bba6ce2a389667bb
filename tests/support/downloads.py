"""Builds class downloads with the names that each learning platform gives to its files."""

import html
import io
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

import xlsxwriter

# File contents by relative path. A path that ends in a slash is an empty directory.
type Tree = dict[str, str | bytes]

CORRECT_SOURCE = "sysin t0\nadd t0 t0 t0\nsysout t0\nsysterm"
WRONG_SOURCE = "sysin t0\nsysout t0\nsysterm"
DOUBLING_SPEC = '[[case]]\nname = "double"\ninput = "21"\noutput = "42\\n"\npoints = 2\n'
PDF = b"%PDF-1.7\n\x00\x81\xff"

_FIRST_NAMES = "Anna", "Jörg", "Zoë", "Mehmet", "Anna Lena", "Søren", "Bo", "Li", "João", "Max"
_LAST_NAMES = "Roth", "Müller", "Weiß", "Özdemir", "von Berg", "Lang-Kurz", "Nguyen", "Ábalos"
_TO_ASCII = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "Ö": "Oe", "ß": "ss", "ë": "e", "ø": "o", "ã": "a", "Á": "A"}
)


def create_zip(tree: Tree, compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    """Return a zip file with the files in `tree`, compressed by the method `compression`."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in tree.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def create_cp850_zip(tree: Tree) -> bytes:
    """Return a zip file whose names are in code page 850, with no flag for their encoding."""
    placeholders = {name: f"{index:03}".ljust(len(name), "#") for index, name in enumerate(tree)}
    data = create_zip({placeholders[name]: content for name, content in tree.items()})
    for name, placeholder in placeholders.items():
        data = data.replace(placeholder.encode(), name.encode("cp850"))
    return data


def write_tree(tree: Tree, root: str | os.PathLike[str] = ".") -> None:
    """Write `tree` below the directory `root`."""
    for name, content in tree.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            path.mkdir(exist_ok=True)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def create_workbook(rows: list[list[str]]) -> bytes:
    """Return an Excel workbook with `rows`."""
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    return buffer.getvalue()


def format_paragraphs(text: str) -> str:
    """Return `text` as a rich text editor stores it."""
    lines = (html.escape(line).replace("  ", "&nbsp; ") for line in text.split("\n"))
    return "\n".join(f'<p dir="ltr">{line or "<br>"}</p>' for line in lines)


def format_moodle_page(text: str) -> str:
    """Return the page that Moodle makes of the online text `text`."""
    return f'<!DOCTYPE html><html><meta charset="UTF-8"><body>{format_paragraphs(text)}</body></html>'


def format_canvas_page(text: str) -> str:
    """Return the page that Canvas makes of the text entry `text`."""
    return (
        "<!DOCTYPE html>\n<html>\n<head>\n  <title>Sheet 1: A student</title>\n</head>\n<body>\n"
        f'<h1>Sheet 1: A student</h1>\n<div style="width: 600px">\n  {format_paragraphs(text)}\n</div>\n'
        "</body>\n</html>\n"
    )


def format_receipt(name: str, login: str, text: str | None = None) -> str:
    """Return Blackboard's receipt for an attempt, with the typed `text`."""
    field = (
        format_paragraphs(text) if text else "There is no student submission text data for this assignment."
    )
    return (
        f"Name: {name} ({login})\nAssignment: Sheet 1\nDate Submitted: Monday, 4 January 2027\n\n"
        f"Submission Field:\n{field}\n\nComments:\nPlease be kind.\n\nFiles:\n\tFilename: a.pdf\n"
    ).replace("\n", "\r\n")


class Student(NamedTuple):
    index: int
    first_name: str
    last_name: str
    # In the order of uploading. A name may repeat.
    uploads: list[tuple[str, str | bytes]]
    typed_text: str | None
    is_late: bool
    # The source that must be graded, or None if the student has no program.
    expected_source: str | None

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}"

    @property
    def login(self) -> str:
        return f"user{self.index}"

    @property
    def id(self) -> int:
        return 101 + self.index


def generate_students(random: Random, count: int, platform: Platform, has_file_key: bool) -> list[Student]:
    """Return `count` students. With `has_file_key`, some also submit another exercise."""
    names = random.sample([(first, last) for first in _FIRST_NAMES for last in _LAST_NAMES], count)
    kinds = ["file", "zip", "notepad", "resubmission", "document", *platform.extra_kinds]
    students = []
    for index, (first_name, last_name) in enumerate(names):
        source = (
            f"# {first_name} <{last_name}> &  {index}\n\n{random.choice([CORRECT_SOURCE, WRONG_SOURCE])}\n"
        )
        kind = "file" if index == 0 else random.choice(kinds)
        uploads: list[tuple[str, str | bytes]] = []
        match kind:
            case "file":
                uploads.append(("gcd.ourMIPS", source))
            case "zip":
                members: Tree = {"Lösung/gcd.ourMIPS": source, "__MACOSX/Lösung/._gcd.ourMIPS": PDF}
                uploads.append(("Abgabe.zip", create_zip(members)))
            case "notepad":
                uploads.append(("GCD.ourMIPS.txt", source))
            case "resubmission":
                uploads += [("gcd.ourMIPS", f"{CORRECT_SOURCE} # {n}") for n in range(random.randint(1, 11))]
                uploads.append(("gcd.ourMIPS", source))
            case "document":
                uploads.append(("Übung.pdf", PDF))
        extras: list[tuple[str, str | bytes]] = [
            ("Erklärung.pdf", PDF),
            ("LICENSE", "MIT"),
            ("notes.txt", "Hi!"),
        ]
        if has_file_key:
            extras.append(("lcm.ourMIPS", CORRECT_SOURCE))
        if kind not in ("typed", "document", "empty"):
            uploads += random.sample(extras, random.randint(0, 2))
        typed_text = source if kind == "typed" else None
        expected_source = None if kind in ("document", "empty") else source
        students.append(
            Student(index, first_name, last_name, uploads, typed_text, random.random() < 0.3, expected_source)
        )
    return students


def _rename_uploads(student: Student, suffix: str, first_number: int, counts: dict[str, int]) -> Tree:
    """Return the uploads of `student`. A name that occurs in `counts` gets `suffix` with the next number."""
    tree: Tree = {}
    for name, content in student.uploads:
        count = counts.get(name, 0)
        counts[name] = count + 1
        stem, extension = os.path.splitext(name)  # noqa: PTH122
        tree[stem + suffix.format(first_number + count - 1) + extension if count else name] = content
    return tree


def build_moodle(students: list[Student], random: Random) -> tuple[Tree, list[str]]:
    """Return a download in one of Moodle's three layouts, and the row name of each student."""
    separator = random.choice(["/", "_/", "_"])
    page_name = random.choice(["onlinetext.html", "Texteingabe.html"])
    tree: Tree = {}
    row_names = []
    for student in students:
        is_default_group = student.index == 1
        prefix = "Standard-Gruppe" if is_default_group else f"{student.name}_{student.id}"
        row_names.append(prefix if is_default_group else f"{student.name} ({student.id})")
        for name, content in _rename_uploads(student, " ({})", 1, {}).items():
            tree[f"{prefix}_assignsubmission_file{separator}{name}"] = content
        if student.typed_text or (student.expected_source and random.random() < 0.5):
            page = format_moodle_page(student.typed_text or "See the file.")
            tree[f"{prefix}_assignsubmission_onlinetext{separator}{page_name}"] = page
    return tree, row_names


def build_canvas(students: list[Student], random: Random) -> tuple[Tree, list[str]]:
    """Return a Canvas download, anonymous or not, and the row name of each student."""
    is_anonymous = random.random() < 0.3
    tree: Tree = {}
    row_names = []
    for student in students:
        name = "".join(filter(str.isalnum, student.last_name + student.first_name)).lower()
        late = "LATE_" if student.is_late else ""
        prefix = f"{late}anon_Xy{student.id}" if is_anonymous else f"{name}_{late}{student.id}"
        row_names.append(f"anon (Xy{student.id})" if is_anonymous else f"{name} ({student.id})")
        for file_name, content in _rename_uploads(student, "-{}", 1, {}).items():
            tree[f"{prefix}_{9990 + len(tree)}_{file_name}"] = content
        if student.typed_text:
            tree[f"{prefix}_text.html"] = format_canvas_page(student.typed_text)
    return tree, row_names


def build_ilias(students: list[Student], random: Random) -> tuple[Tree, list[str]]:
    """Return an ILIAS download with peer reviews, with teams or not, and the row name of each student."""
    title = random.choice(["Blatt 1", "Intro_to_MIPS_1", "GCD"])
    submissions = random.choice(["Abgaben", "Submissions", "Remises"])
    has_teams = random.random() < 0.3
    tree: Tree = {
        f"{title}/{title}.xlsx": create_workbook([["Nachname"]]),
        f"{title}/Feedback_files/to_Roth_Eva_er_7/from_Lang_Ben_bl_8/gcd.ourMIPS": CORRECT_SOURCE,
    }
    row_names = []
    for student in students:
        directory = f"{student.last_name}_{student.first_name}_{student.login}_{student.id}".translate(
            _TO_ASCII
        )
        parent = f"{title}/{submissions}"
        row_names.append(directory)
        if has_teams:
            parent += f"/Team {student.index}"
            tree[f"{parent}/zz_Partner_p{student.index}_{student.id + 500}/"] = ""
            row_names[-1] = f"Team {student.index} ({student.name.translate(_TO_ASCII)}, Partner zz)"
        tree[f"{parent}/{directory}/"] = ""
        label = "verspaetet - " if student.is_late else ""
        for name, content in _rename_uploads(student, " ({})", 2, {}).items():
            tree[f"{parent}/{directory}/{label}{name.translate(_TO_ASCII)}"] = content
    return tree, row_names


def build_studip(students: list[Student], random: Random) -> tuple[Tree, list[str]]:
    """Return a Stud.IP download, and the row name of each student."""
    directory = random.choice(["", "Übung 1/"])
    lines = ["\ufeffName;Größe;Vorname;Nachname;Downloads;Datum;Pfad"]
    tree: Tree = {}
    counts: dict[str, int] = {}
    for student in students:
        for index, (name, content) in enumerate(_rename_uploads(student, "[{}]", 1, counts).items()):
            tree[directory + name] = content
            owner = f'"{student.first_name}";"{student.last_name}"'
            lines.append(f"{name};{len(content)};{owner};0;04.01.2027 10:{index // 3:02};{directory}{name}")
    tree["archive_filelist.csv"] = "\r\n".join(lines)
    return tree, [student.name for student in students]


def build_blackboard(students: list[Student], random: Random) -> tuple[Tree, list[str]]:
    """Return a Blackboard download, in which a repeated name starts an attempt, and the row names."""
    title = random.choice(["Sheet 1", "CS_101_gcd"])
    tree: Tree = {}
    for student in students:
        attempts: list[Tree] = [{}]
        for name, content in student.uploads:
            if name in attempts[-1]:
                attempts.append({})
            attempts[-1][name] = content
        for index, attempt in enumerate(attempts):
            prefix = f"{title}_{student.login}_attempt_2027-01-04-10-{index:02}-00"
            tree[f"{prefix}.txt"] = format_receipt(student.name, student.login, student.typed_text)
            tree |= {f"{prefix}_{name}": content for name, content in attempt.items()}
    return tree, [f"{student.name} ({student.login})" for student in students]


def build_github(students: list[Student], random: Random) -> tuple[Tree, list[str]]:
    """Return the clones of a GitHub Classroom assignment, and the row name of each student."""
    tree: Tree = {}
    for student in students:
        files: Tree = {".git/HEAD": "ref: main", "README.md": "# GCD", "Makefile": "all:", "docs/": ""}
        directory = random.choice(["", "src/"])
        files |= {
            directory + name: content for name, content in _rename_uploads(student, " ({})", 1, {}).items()
        }
        tree |= {f"gcd-submissions/gcd-{student.login}/{name}": content for name, content in files.items()}
    return tree, [f"gcd-{student.login}" for student in students]


def build_plain(students: list[Student], random: Random) -> tuple[Tree, list[str]]:
    """Return a directory for each student, in tutorial groups or not, and the row name of each student."""
    wrapper = random.choice(["", "class/", "Blatt 1/Abgaben/"])
    has_groups = len(students) >= 4 and random.random() < 0.5
    tree: Tree = {f"{wrapper}LICENSE": "MIT", f"{wrapper}Blatt 1.pdf": PDF}
    row_names = []
    for student in students:
        name = f"{student.last_name} {student.login}"
        row_names.append(f"{('mon', 'tue')[student.index % 2]}/{name}" if has_groups else name)
        files = {"": "", **_rename_uploads(student, " ({})", 1, {})}
        tree |= {f"{wrapper}{row_names[-1]}/{file_name}": content for file_name, content in files.items()}
    return tree, row_names


class Platform(NamedTuple):
    build_download: Callable[[list[Student], Random], tuple[Tree, list[str]]]
    # The kinds of submission that not every platform has.
    extra_kinds: tuple[str, ...] = ()


PLATFORMS = {
    "moodle": Platform(build_moodle, ("typed",)),
    "canvas": Platform(build_canvas, ("typed",)),
    "ilias": Platform(build_ilias, ("empty",)),
    "studip": Platform(build_studip),
    "blackboard": Platform(build_blackboard, ("typed",)),
    "github": Platform(build_github, ("empty",)),
    "plain": Platform(build_plain, ("empty",)),
}
