"""Tests which modules the command line imports for a short run."""

import subprocess
import sys

import pytest

from tickwork.cli.lazy_imports import defer_library_imports

LIST_MODULES = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import tickwork.__main__"
UNNEEDED_PREFIXES = (
    "elftools",
    "traceback",
    "wasmtime",
    "zipfile",
    "tickwork.backends.python",
    "tickwork.backends.wasm",
    "tickwork.debugger",
    "tickwork.grading",
    "tickwork.language",
)
TWO_LINE_PROGRAMS = {
    "p.ourMIPS": "sysout zero\nsysterm",
    "p.rm": "r0+\nhalt",
    "p.stack": "push 7\ninspect",
    "p.nip": "function main\nend",
    "mips32.s": "li $v0, 10\nsyscall",
    "rv32.s": "li a7, 10\necall",
}


@pytest.mark.parametrize(("name", "source"), TWO_LINE_PROGRAMS.items(), ids=list(TWO_LINE_PROGRAMS))
def test_a_short_run_imports_no_unneeded_package(write_file, name, source):
    command = [sys.executable, "-c", LIST_MODULES, "run", write_file(source, name)]
    modules = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert "tickwork.engine.executor" in modules
    assert [module for module in modules if module.startswith(UNNEEDED_PREFIXES)] == []


def test_the_elf_library_imports_no_debugger():
    code = """
import sys
from tickwork.cli.lazy_imports import defer_library_imports
with defer_library_imports():
    import tickwork.risc.elf.reader
print(*sys.modules)
"""
    modules = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert {"elftools.elf.elffile", "pdb", "asyncio"}.intersection(modules.split()) == {
        "elftools.elf.elffile"
    }


def test_other_packages_import_eagerly(tmp_path, monkeypatch):
    (tmp_path / "plugin_machine.py").write_text("import plugin_instructions")
    (tmp_path / "plugin_instructions.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    with defer_library_imports():
        import plugin_machine  # noqa: F401
    assert "plugin_instructions" in sys.modules
    assert (sys.get_lazy_imports(), sys.get_lazy_imports_filter()) == ("normal", None)


@pytest.mark.parametrize("name", ["p.stack", "p.nip", "mips32.s", "rv32.s"])
def test_a_run_without_uninitialized_values_does_not_load_openssl(write_file, name):
    command = [sys.executable, "-c", LIST_MODULES, "run", write_file(TWO_LINE_PROGRAMS[name], name)]
    modules = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert "tickwork.engine.executor" in modules
    assert "hashlib" not in modules


def test_importing_a_machine_does_not_import_the_assembler():
    code = "import sys, tickwork.machines.rv32; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert "tickwork.risc.machine" in modules.split()
    assert "tickwork.assembler.program" not in modules.split()
