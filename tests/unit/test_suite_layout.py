"""Rules for the layout of this test suite."""

import ast

from support.project import PROJECT_ROOT

TESTS_DIRECTORY = PROJECT_ROOT / "tests"


def find_imported_names(path):
    """Yield each component of each dotted name in the import statements of the file at `path`."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module or "").split(".")
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                yield from alias.name.split(".")


def test_no_module_imports_a_test_module_or_conftest():
    """Shared code belongs in tests/support."""
    violations = [
        f"{path.relative_to(PROJECT_ROOT)} imports {name}"
        for path in sorted(TESTS_DIRECTORY.rglob("*.py"))
        for name in find_imported_names(path)
        if name == "conftest" or name.startswith("test_")
    ]
    assert violations == []


def test_every_test_module_is_in_a_subdirectory():
    assert [path.name for path in TESTS_DIRECTORY.glob("*.py")] == ["conftest.py"]
