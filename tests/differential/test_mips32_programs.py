"""Random MIPS32 programs give the same results in QEMU, and on every engine."""

import struct
import subprocess

import pytest
from support.generators.mips32 import STATE_BYTES, generate_program
from support.random_runs import get_program_count

import tickwork

SEEDS = range(get_program_count(default=3))
ITERATION_COUNT = 60
TEXT_ADDRESS = 0x0040_0000
DATA_ADDRESS = 0x1001_0000
PAGE_BYTES = 4096
# Linux's `write(1, state, STATE_BYTES)` and `exit(0)`.
LINUX_EPILOGUE = f"""
    li $v0, 4004; li $a0, 1; la $a1, state; li $a2, {STATE_BYTES}; syscall
    li $v0, 4001; li $a0, 0; syscall
"""


def assemble_source(source, delayed_branches="on"):
    """Return the program for `source`, with the given setting of the rule `delayed-branches`."""
    return tickwork.assemble(source, machine="mips32", rules={"delayed-branches": delayed_branches})


def build_executable(text):
    """Return an o32 ELF file with the machine code `text`, and one page of zeros at `DATA_ADDRESS`."""
    identification = b"\x7fELF\1\1\1"
    # An executable for MIPS, with three program headers and the flags of MIPS32 Release 2 and o32.
    fields = 2, 8, 1, TEXT_ADDRESS, 52, 0, 0x7000_1000, 52, 32, 3, 0, 0, 0
    headers = struct.pack("<16s2H5I6H", identification, *fields)
    headers += struct.pack("<8I", 1, PAGE_BYTES, TEXT_ADDRESS, 0, len(text), len(text), 0b101, PAGE_BYTES)
    headers += struct.pack("<8I", 1, 0, DATA_ADDRESS, 0, 0, PAGE_BYTES, 0b110, PAGE_BYTES)
    # Without these ABI flags, QEMU would have 64-bit floating-point registers instead of pairs.
    abi_flags = struct.pack("<H6B4I", 0, 32, 2, 1, 1, 0, 1, 0, 0, 0, 0)
    headers += struct.pack(
        "<8I", 0x7000_0003, len(headers) + 32, 0, 0, len(abi_flags), len(abi_flags), 0b100, 4
    )
    headers += abi_flags
    return headers.ljust(PAGE_BYTES, b"\0") + text


def run_in_qemu(source, path):
    """Return the state words that `source` leaves in QEMU. The executable is written to `path`."""
    words = assemble_source(source + LINUX_EPILOGUE).show("hex").split()
    path.write_bytes(build_executable(b"".join(int(word, 16).to_bytes(4, "little") for word in words)))
    path.chmod(0o700)
    process = subprocess.run(["qemu-mipsel", path], capture_output=True, check=True, timeout=60)
    return [word for (word,) in struct.iter_unpack("<i", process.stdout)]


def read_state(result):
    """Return the state words in the memory of `result`."""
    return [result.memory[DATA_ADDRESS + offset] for offset in range(0, STATE_BYTES, 4)]


@pytest.mark.parametrize("seed", SEEDS)
def test_each_tier_agrees_with_qemu(seed, tmp_path):
    source = generate_program(seed, ITERATION_COUNT)
    expected = run_in_qemu(source, tmp_path / "program")
    for engine in "python", "native":
        result = assemble_source(source).run(engine=engine)
        assert (result.status, read_state(result)) == ("halted", expected), engine


@pytest.mark.parametrize("seed", SEEDS)
def test_tiers_agree_at_a_step_limit_without_delay_slots(seed):
    source = generate_program(seed, iteration_count=10**6)
    max_steps = 20_000 + 37 * seed
    python, native = (
        assemble_source(source, "off").run(engine=engine, max_steps=max_steps)
        for engine in ("python", "native")
    )
    assert (python.status, python.steps) == (native.status, native.steps) == ("limit", max_steps)
    assert (python.registers, read_state(python)) == (native.registers, read_state(native))
