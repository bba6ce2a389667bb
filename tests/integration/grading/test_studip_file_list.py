"""A Stud.IP file list that has been edited must not silently lose the owners of the files."""

import pytest
from support.downloads import CORRECT_SOURCE, DOUBLING_SPEC, write_tree

from tickwork import grading
from tickwork.errors import UsageError

FILE_LIST = "Name;Size;First name;Last name;Downloads;Date;Path\na.ourMIPS;9;Eva;Au;0;-;a.ourMIPS\n"


def grade_download(file_list):
    write_tree({"spec.toml": DOUBLING_SPEC})
    write_tree({"a.ourMIPS": CORRECT_SOURCE, "archive_filelist.csv": file_list}, "class")
    return [graded.student for graded in grading.grade("spec.toml", "class", jobs=1)]


@pytest.mark.parametrize("file_list", [FILE_LIST.replace(";", ","), FILE_LIST.replace(";", "\t"), ""])
def test_file_list_without_owners_is_an_error(file_list, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="names the owner of no file"):
        grade_download(file_list)


def test_spaces_around_cells_are_ignored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert grade_download(FILE_LIST.replace(";", " ; ")) == ["Eva Au"]
