"""No code outside `tickwork.machines` knows a machine by its name or by a file extension."""

import ast
import re
from pathlib import Path

import pytest

import tickwork
from tickwork import machines

PACKAGE_DIRECTORY = Path(tickwork.__file__).parent
MACHINE_NAMES = set(machines.BUILT_IN_CAPABILITIES)
EXTENSIONS = {extension.lower() for name in MACHINE_NAMES for extension in machines.get_extensions(name)}
# These are also general terms, so they count only in an expression that selects a machine.
AMBIGUOUS_NAMES = {"register", "stack"}
MACHINE_SELECTION = re.compile(r"machine|\b(assemble|Document)\(", re.IGNORECASE)


def split_identifier(identifier):
    """Return every run of consecutive words in `identifier`, joined and in lower case."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", identifier)]
    return {"".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}


def find_machine_references(source):
    """Return the machines that identifiers and one-word strings in `source` name. Prose is ignored."""
    references = set()
    for parent in ast.walk(ast.parse(source)):
        for node in ast.iter_child_nodes(parent):
            for _, value in ast.iter_fields(node):
                if not isinstance(value, str):
                    continue
                text = value.lower()
                if not isinstance(node, ast.Constant):
                    references |= split_identifier(value) & (MACHINE_NAMES - AMBIGUOUS_NAMES)
                elif text in AMBIGUOUS_NAMES:
                    references |= {text} if MACHINE_SELECTION.search(ast.unparse(parent)) else set()
                elif text in MACHINE_NAMES | EXTENSIONS:
                    references.add(text)
    return references


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('if machine != "register": pass', {"register"}),
        ('assemble(text, "stack")', {"stack"}),
        ('DEFAULTS = {"nip": 1}', {"nip"}),
        ('path.suffix == ".rm"', {".rm"}),
        ("is_nip = isinstance(value, OurMipsAssembly)", {"nip", "ourmips"}),
        ('snippet = state["stack"]', set()),
        ('help = "Stop the clock of NIP."', set()),
    ],
)
def test_the_scanner_finds_references(source, expected):
    assert find_machine_references(source) == expected


def test_no_module_outside_the_machines_names_one():
    paths = [path.relative_to(PACKAGE_DIRECTORY) for path in PACKAGE_DIRECTORY.rglob("*.py")]
    references = {
        path.as_posix(): find_machine_references((PACKAGE_DIRECTORY / path).read_text(encoding="utf-8"))
        for path in paths
        if path.parts[0] != "machines"
    }
    assert len(references) > 100
    assert {path: names for path, names in references.items() if names} == {}
