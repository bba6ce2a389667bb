"""The language service supports a plug-in machine that has no editor-specific code."""

import re

import pytest
from support.editing import apply_text_edits, query_at_cursor
from support.project import PROJECT_ROOT

from tickwork import machines
from tickwork.isa.declarations import Instruction, InstructionSet, Kind, Operand
from tickwork.isa.machine import Machine
from tickwork.language import Document, build_reference
from tickwork.machines.nip.lexer import LEXER
from tickwork.syntax.scopes import Case, Definition, Role, Scope

PAGE = (PROJECT_ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
# The global variables of two Python modules on that page, by module name.
GUIDE_MODULES = {}
for name, code in re.findall(
    r"^`extras/(forth|tally)\.py`:\n\n```python\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE
):
    exec(code, GUIDE_MODULES.setdefault(name, {}))


class ScopedMachine(Machine):
    """A machine with one instruction, which defines its labels in a `Scope`."""

    name = "hopper"
    lexer = LEXER
    instructions = InstructionSet()
    instructions.declare("hop", 0b1010_0000, (Operand("to", Kind.LABEL, 0, 4),), "go there")(print)

    def assemble(self, source, options, report):
        scope = Scope()
        lines = list(self.lexer.tokenize_lines(source, report))
        if report.notes:
            report.notes.top = scope
        for line in lines:
            if [token.text for token in line[1:2]] == [":"]:
                scope.operands.define(
                    Definition(Role.LABEL, line[0].text, line[0], scope), Case.CLOSEST, report
                )
                del line[:2]
        [hop] = self.instructions
        for line in lines:
            for token in line[1:]:
                if not scope.find(token.text, Case.CLOSEST):
                    report.error("unknown label", token.span)
        return GUIDE_MODULES["tally"]["TallyAssembly"](
            source, [Instruction(hop, (), line[0].span) for line in lines if line]
        )


@pytest.fixture(autouse=True)
def register_plugin_machines(monkeypatch):
    plugins = {
        "forth": GUIDE_MODULES["forth"]["MACHINE"],
        "tally": GUIDE_MODULES["tally"]["MACHINE"],
        "hopper": ScopedMachine(),
    }
    monkeypatch.setattr(machines, "get_machine", plugins.get)


def get_completion_labels(machine, text):
    return [item["label"] for item in query_at_cursor("completions", machine, text)["items"]]


def test_added_instruction_has_completion_and_hover():
    assert "over" in get_completion_labels("forth", "o‸")
    assert get_completion_labels("forth", "again: loop ‸") == ["again"]
    assert "any any -- any any any" in query_at_cursor("hover", "forth", "o‸ver")["blocks"][-1]["text"]


def test_lexer_and_instruction_set_suffice_for_basic_services():
    assert (
        get_completion_labels("tally", "square s‸")
        == get_completion_labels("tally", "‸")
        == [entry["name"] for entry in build_reference("tally")]
    )
    assert query_at_cursor("hover", "tally", "square sh‸ow ?")["blocks"][1]["text"] == "print a, and stop"
    document = Document("square   shwo", "tally")
    assert [token[3] for token in document.tokens()] == ["instruction", "name"]
    assert apply_text_edits(document.text, document.diagnostics()[0]["fixes"]) == "square   show"
    assert Document("square   show ", "tally").formatted() == "    square show\n"


def test_scope_enables_label_completion_and_rename():
    assert get_completion_labels("hopper", "a: hop b\nb: hop ‸") == ["a", "b"]
    assert get_completion_labels("hopper", "a: hop b\nb: ‸") == ["hop"]
    assert query_at_cursor("hover", "hopper", "h‸op")["blocks"][-1]["text"] == "1010 tttt"
    assert apply_text_edits("a: hop A", query_at_cursor("rename", "hopper", "a: hop ‸A", "b")) == "b: hop b"
    assert Document("a :hop   a", "hopper").formatted() == "a:  hop a\n"
