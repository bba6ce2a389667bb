"""On generated downloads of every platform, each student has one row, and every file is accounted for."""

import csv
import io
import json
import os
import xml.etree.ElementTree as ElementTree
import zipfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import openpyxl
import pytest
from support.downloads import (
    CORRECT_SOURCE,
    DOUBLING_SPEC,
    PLATFORMS,
    create_zip,
    generate_students,
    write_tree,
)

from tickwork import grading
from tickwork.grading.submissions.classifier import probe_assembly
from tickwork.grading.submissions.discovery import create_store, discover_submissions

SEED_COUNT = 12


def list_paths(root, tree):
    """Return the path of every file in `tree`, with the members of zip files in place of those."""
    paths = []
    for name, content in tree.items():
        if name.endswith(".zip"):
            paths += [f"{root}/{name}/{member}" for member in zipfile.ZipFile(io.BytesIO(content)).namelist()]
        elif not name.endswith("/"):
            paths.append(f"{root}/{name}")
    return paths


@pytest.mark.parametrize("platform_name", PLATFORMS)
def test_every_student_has_one_row_and_every_file_is_accounted_for(platform_name, tmp_path):
    platform = PLATFORMS[platform_name]
    for seed in range(SEED_COUNT):
        random = Random(f"{platform_name} {seed}")
        file_key = random.choice(["", 'file = "gcd"\n', 'file = "gcd.ourMIPS"\n', 'file = "gcd*"\n'])
        spec = grading.read_spec(random.choice(["", 'machine = "ourmips"\n']) + file_key + DOUBLING_SPEC)
        students = generate_students(random, random.randint(2, 12), platform, bool(file_key))
        tree, row_names = platform.build_download(students, random)
        root = tmp_path / (f"{seed}.zip" if seed % 2 else f"{seed}")
        if seed % 2:
            root.write_bytes(create_zip(tree))
        else:
            write_tree(tree, root)

        with closing(create_store(spec)) as store:
            discovery = discover_submissions(spec, [root], store, probe_assembly)
            actual_sources = [
                (row.student, [store.read_file(candidate.file).decode() for candidate in row.candidates])
                for row in discovery.submissions
            ]
        expected_sources = [
            (row_name, [student.expected_source] if student.expected_source else [])
            for row_name, student in zip(row_names, students, strict=True)
        ]
        assert sorted(actual_sources) == sorted(expected_sources), f"seed {seed}"

        ignored_files = discovery.unowned_files + [
            file for row in discovery.submissions for file in row.ignored_files
        ]
        assert all(file.reason for file in ignored_files)
        counts = Counter(file.path for file in (*ignored_files, *discovery.submissions))
        for path in list_paths(root.as_posix(), tree):
            system_directories = [
                parent for parent in Path(path).parents if parent.name in (".git", "__MACOSX")
            ]
            assert counts[system_directories[0].as_posix() if system_directories else path] == 1, (seed, path)


@pytest.mark.parametrize("platform_name", ["moodle", "canvas", "ilias"])
def test_every_report_has_one_row_per_student(platform_name, write_file, run_cli):
    random = Random(platform_name)
    students = generate_students(random, 20, PLATFORMS[platform_name], has_file_key=True)
    tree, row_names = PLATFORMS[platform_name].build_download(students, random)
    write_tree({"spec.toml": f'file = "gcd"\n{DOUBLING_SPEC}', "class.zip": create_zip(tree)})
    expected_points = {
        row_name: 2 if CORRECT_SOURCE in (student.expected_source or "") else 0
        for row_name, student in zip(row_names, students, strict=True)
    }
    outputs = "--csv=s.csv", "--xlsx=s.xlsx", "--junit=s.xml", "--html=s.html", "--feedback=out", "--json"
    completed = run_cli("grade", "spec.toml", "class.zip", *outputs)

    tables = [
        [(row["student"], row["points"]) for row in json.loads(completed.stdout)],
        [
            (row[0], int(row[2]))
            for row in list(csv.reader(Path("s.csv").read_text("utf-8").splitlines()))[1:]
        ],
        [(row[0], row[2]) for row in openpyxl.load_workbook("s.xlsx").active.iter_rows(2, values_only=True)],
        [
            (suite.get("name"), 2 - 2 * int(suite.get("failures")))
            for suite in ElementTree.parse("s.xml").getroot()
        ],
    ]
    for table in tables:
        assert sorted(table) == sorted(expected_points.items())
    assert sorted(os.listdir("out")) == sorted(f"{row_name}.feedback.txt" for row_name in row_names)  # noqa: PTH208
    assert Path("s.html").read_text("utf-8").partition("<h2>Submissions")[2].count("<details") == len(
        students
    )
