"""Runs the example notebook and single cells in a real kernel, and checks the HTML representations."""

import re
import subprocess
import sys

import nbformat
import pytest
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient
from support.project import EXAMPLES_DIRECTORY

import tickwork

TOUR_PATH = EXAMPLES_DIRECTORY / "tour.ipynb"


def get_output_text(output):
    """Return the text of the richest MIME type of the cell output `output`."""
    data = output.get("data", {})
    rich = data.get("image/svg+xml") or data.get("text/html") or data.get("text/plain")
    return rich or output.get("text") or "\n".join(output.get("traceback", ()))


def execute_cell(kernel, code, stdin_hook=None, on_output=lambda: None):
    """Execute `code` in `kernel`, call `on_output` after each output, and return the status and the text."""
    texts = []

    def record_output(message):
        if message["msg_type"] != "execute_input" and (text := get_output_text(message["content"])):
            texts.append(text)
            on_output()

    reply = kernel.execute_interactive(
        code, output_hook=record_output, stdin_hook=stdin_hook, allow_stdin=bool(stdin_hook), timeout=60
    )
    return reply["content"]["status"], "".join(texts)


@pytest.fixture(scope="module")
def kernel():
    with run_kernel() as client:
        assert execute_cell(client, "%load_ext tickwork") == ("ok", "")
        yield client


def test_example_notebook_produces_the_expected_outputs():
    notebook = NotebookClient(nbformat.read(TOUR_PATH, 4), timeout=120).execute()
    cells = [
        "".join(map(get_output_text, cell.outputs)) for cell in notebook.cells if cell.cell_type == "code"
    ]
    expected_substrings = [
        [],
        ["<svg", "R1&#45;", ">42<", "after 86 steps"],
        [">1000000000000000000000000000001<"],
        ["55\n", "halted"],
        ["ourmips program", ">addi</span>", "Listing"],
        ["<svg", "sysout total"],
        ["line 3", "&lt;cell&gt;:4:1: error: division by zero"],
        ["Hello, Ada\n"],
        ["'Ada'"],
        ["<svg", "comment"],
    ]
    for cell, substrings in zip(cells, expected_substrings, strict=True):
        assert [substring for substring in substrings if substring not in cell] == []


@pytest.mark.parametrize(
    ("cell", "expected_status", "substring"),
    [
        ("%%tickwork ourmips\nsysuot t0", "error", "<cell>:2:1: error: unknown instruction `sysuot`"),
        ("%%tickwork z80\nhalt", "error", "unknown machine `z80`"),
        ("%%tickwork\nhalt", "error", "required: MACHINE"),
        ("%%tickwork register --set r1\nhalt", "error", "write NAME=VALUE"),
        ('%%tickwork stack --input "1\nhalt', "error", "closing quote"),
        ("%%tickwork stack\nint 1", "ok", "input"),
        ("%%tickwork ourmips --sanitize\nldd zero t0 9\nsysout t0\nsysterm", "ok", "never written"),
        ("%%tickwork stack --input -3 4\nint 1\nint 1\nmul", "ok", ">-12<"),
        ("%%tickwork register --max-steps 10^3\na+ -> +0", "ok", "after 1,000 steps"),
        ("%%tickwork stack --no-run\nhcf", "ok", "stack program"),
        ('%%tickwork ourmips\na: sysout "again"\njmp a', "ok", "prints more than 1,000,000 characters"),
    ],
)
def test_cell_magic_reports_results_and_errors_without_a_traceback(kernel, cell, expected_status, substring):
    status, text = execute_cell(kernel, cell)
    assert status == expected_status
    assert substring in text
    assert "Traceback" not in text


def test_cell_magic_prompts_again_after_invalid_input(kernel):
    answers = iter(["six", "6"])
    _, text = execute_cell(
        kernel, "%%tickwork stack\nint 1\ndup\nmul", lambda message: kernel.input(next(answers))
    )
    assert "`six` is not an integer" in text and ">36<" in text


def test_kernel_interrupt_gives_an_interrupted_result(kernel):
    pending_interrupts = [kernel.parent.interrupt_kernel]

    def interrupt_once():
        if pending_interrupts:
            pending_interrupts.pop()()

    status, text = execute_cell(kernel, "%%tickwork stack\npush 1\nint 0\nhcf", on_output=interrupt_once)
    assert (status, "interrupted" in text) == ("ok", True)


def test_html_representation_escapes_program_text():
    markup = "<script>x</script>"
    program = tickwork.assemble(
        f'// {markup}\ntrace halt "{markup}"\nr+ -> 9 // {markup}', "register", name=f"a{markup}"
    )
    printer = tickwork.assemble(f'push "{markup}"\ninspect', "stack")
    for html in (value._repr_html_() for value in (program, program.run(), printer.run())):
        assert "&lt;script&gt;" in html and "<script" not in html


def test_large_representations_are_truncated():
    program = tickwork.assemble("push 1\ninspect\n" * 5000, "stack")
    assert len(program._repr_html_()) < 100_000
    assert re.search(r"more characters.*and 4,936 more", program.run()._repr_html_(), re.DOTALL)
    assert tickwork.assemble("r+\n" * 4000, "register").graph()._repr_svg_() is None


def test_plain_run_imports_no_notebook_or_editor_module():
    code = "import sys, tickwork; tickwork.assemble('halt', 'register').run(); print(*sys.modules)"
    module_names = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert not re.search(r"IPython|notebook|editing|tickwork\.language|notes", module_names)
