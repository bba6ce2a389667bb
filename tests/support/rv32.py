"""Builds RV32 executables with the GNU tools, and runs them under QEMU."""

import subprocess

from support.project import EXAMPLES_DIRECTORY

COMPILER = "riscv64-unknown-elf-gcc"
TARGET_OPTIONS = ["-march=rv32imfd", "-mabi=ilp32d"]
C_DIRECTORY = EXAMPLES_DIRECTORY / "rv32/c"
# With these options, the compiler command is that of the manual.
LIBRARY_OPTIONS = ["--specs=picolibc.specs", "-nostartfiles", C_DIRECTORY / "runtime.c"]
# Without relaxation, a program need not set the global pointer.
FREESTANDING_OPTIONS = ["-nostdlib", "-mno-relax"]


def compile_source(source_path, text, *options, output_suffix=".elf"):
    """Write `text` to `source_path`, compile it with `options`, and return the path of the output."""
    source_path.write_text(text, encoding="utf-8")
    output_path = source_path.with_suffix(output_suffix)
    command = [COMPILER, *TARGET_OPTIONS, "-o", output_path.name, source_path.name, *options]
    subprocess.run(command, cwd=source_path.parent, check=True)
    return output_path


def run_qemu(path, input_text=""):
    """Run the executable at `path` with `input_text`, and return its output and its exit code."""
    process = subprocess.run(
        ["qemu-riscv32", path], input=input_text, stdout=subprocess.PIPE, text=True, timeout=60, check=False
    )
    return process.stdout, process.returncode
