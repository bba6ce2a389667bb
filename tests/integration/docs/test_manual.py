"""Runs the examples of the manual, and checks its links.

A code block with `title="NAME"` is saved as the file NAME. A `console` block shows the complete output of its
commands.
"""

import doctest
import re
import runpy
import subprocess
import tomllib
from pathlib import Path

import pytest
from support.project import PROJECT_ROOT, copy_examples, create_command_environment

import tickwork
from tickwork import grading, machines

PAGES = [PROJECT_ROOT / "README.md", *sorted((PROJECT_ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
DEBUGGER_PROMPT = "(tickwork) "
# These commands install software or need a cluster.
SKIPPED_COMMAND = re.compile(r"(pip|make|cd|npm|code|dask) |.* --cluster ")
regenerate_page = runpy.run_path(str(PROJECT_ROOT / "docs" / "generate.py"))["regenerate_sections"]
parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read_code_blocks(page):
    """Return the language, title and text of each code block of `page`.

    A `console` block that does not start with a command is merged into the previous block.
    """
    blocks = []
    for language, title, text in CODE_BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "console" and not text.startswith("$ "):
            text = blocks.pop()[2] + text
        blocks.append((language, title, text))
    return blocks


def start_shell(command):
    """Start `command` in a shell, with standard error merged into standard output."""
    return subprocess.Popen(
        ["sh", "-c", command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=create_command_environment(),
    )


def assert_command_succeeds(command):
    """Run `command`, a line of an `sh` block, and assert that it succeeds."""
    if SKIPPED_COMMAND.match(command):
        return
    assert "tickwork " in command
    if command.startswith("tickwork serve"):
        with start_shell("exec " + command.replace("serve", "serve --no-browser --port 0", 1)) as server:
            output = server.stdout.readline()
            server.kill()
        assert "http://127.0.0.1:" in output
        return
    with start_shell(command) as process:
        output, _ = process.communicate("", timeout=60)
    # Some submissions of the example class fail, so `grade` may exit with 1.
    assert process.returncode in ((0, 1) if " grade " in command else (0,)), output
    assert "Traceback" not in output


def assert_transcript_matches(transcript):
    """Run each command of `transcript`, the text of a `console` block, and compare its output."""
    for session in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, *lines = session.splitlines(keepends=True)
        stdin = "".join(
            line.removeprefix(DEBUGGER_PROMPT) for line in lines if line.startswith(DEBUGGER_PROMPT)
        )
        with start_shell(command) as process:
            output, _ = process.communicate(stdin, timeout=60)
        assert output == "".join(line for line in lines if not line.startswith(DEBUGGER_PROMPT))


@parametrize_pages
def test_generated_sections_are_current_and_doctests_pass(page, monkeypatch):
    monkeypatch.chdir(PROJECT_ROOT)
    text = page.read_text(encoding="utf-8")
    assert regenerate_page(text) == text, "run `make docs`"
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed


@parametrize_pages
def test_programs_specs_and_commands_in_code_blocks_work(page, tmp_path, monkeypatch):
    copy_examples(tmp_path)
    monkeypatch.chdir(tmp_path)
    for language, title, text in read_code_blocks(page):
        if title:
            Path(title).parent.mkdir(exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        elif language in machines.BUILT_IN_CAPABILITIES:
            result = tickwork.assemble(text, language).run("3")
            assert (result.status, result.diagnostics) == ("halted", [])
        elif language == "toml" and "case" in tomllib.loads(text):
            assert grading.read_spec(text).cases
        elif language == "sh":
            for line in text.splitlines():
                assert_command_succeeds(line)
        # The commands in extending.md need its plug-in package, which test_extension_guide.py installs.
        elif language == "console" and page.name != "extending.md":
            assert_transcript_matches(text)


@parametrize_pages
def test_relative_links_and_anchors_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", CODE_BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", target.read_text("utf-8")), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in anchors, path


def test_readme_links_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_package_docstring_doctest_passes():
    assert doctest.testmod(tickwork) == (0, 3)


def test_architecture_table_lists_every_package_and_only_existing_files():
    package = PROJECT_ROOT / "src" / "tickwork"
    table = (PROJECT_ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("| Start at |")[1]
    rows = [row.split("|") for row in table.split("\n\n")[0].splitlines()[2:]]
    entry_files = {
        name: re.findall(r"`(.+?)`", row[3]) for row in rows for name in re.findall(r"\w+", row[1])
    }
    assert set(entry_files) == {
        path.stem for path in package.iterdir() if not path.name.startswith(("_", "py."))
    }
    assert [
        file for name in entry_files for file in entry_files[name] if not (package / name / file).exists()
    ] == []
