"""The keyboard, the text display and the bitmap display."""

import struct
import zlib

import pytest
from support.system_calls import assemble_calls, run_calls

from tickwork import Bitmap, Debugger, UsageError
from tickwork.runtime.streams import Input
from tickwork.syscalls.bitmap import find_bitmap_settings

# It copies keys to the display until a full stop, and counts its polls in `$s1`.
ECHO = (
    "lui $s0, 0xFFFF; poll: addiu $s1, $s1, 1; lw $t0, ($s0); "
    "andi $t0, $t0, 1; beqz $t0, poll; lw $t1, 4($s0); "
    "wait: lw $t0, 8($s0); andi $t0, $t0, 1; beqz $t0, wait; sw $t1, 12($s0); bne $t1, '.', poll"
)
ECHO_BY_INTERRUPT = (
    "lui $s0, 0xFFFF; li $t0, 2; sw $t0, ($s0); idle: bne $s2, '.', idle; call(10); "
    ".ktext 0x80000180; lw $s2, 4($s0); sw $s2, 12($s0); eret"
)


def create_typed_input(keys):
    """Return an input on which each of `keys` is typed just before every fourth check."""
    remaining_keys = iter(keys)
    checks = iter(range(1, 10**9))
    stream = Input(lambda: next(remaining_keys, ""))
    stream.has_key_pressed = lambda: next(checks) % 4 == 0
    return stream


@pytest.mark.parametrize("source", [ECHO, ECHO_BY_INTERRUPT])
@pytest.mark.parametrize("engine", ["python", "native"])
def test_piped_keys_arrive_in_order(source, engine):
    result = run_calls(source, "añ€.x", engine=engine)
    assert (result.status, result.output) == ("halted", "añ€.")


def test_piped_key_is_ready_at_the_first_poll():
    assert run_calls(ECHO, "ab.").registers["s1"] == 3


def test_polling_stays_in_native_code():
    result = run_calls(ECHO, create_typed_input("ab."), engine="native", max_steps=10**8)
    assert result.output == "ab."
    assert result.native_steps > 0.95 * result.steps > 10**6


def test_typed_keys_replay_at_the_same_steps():
    debugger = Debugger(assemble_calls(ECHO), create_typed_input("ab."), sanitize=False)
    debugger.resume().wait()
    original = debugger.result()
    debugger.goto(5).wait()
    debugger.resume().wait()
    replayed = debugger.result()
    assert (replayed.output, replayed.steps, replayed.registers) == (
        "ab.",
        original.steps,
        original.registers,
    )


def test_display_commands_are_ansi_sequences():
    source = "lui $s0, 0xFFFF; li $t0, 12; sw $t0, 12($s0); li $t0, 0x00300207; sw $t0, 12($s0)"
    assert run_calls(source).output == "\x1b[2J\x1b[H\x1b[3;4H"


def test_bitmap_scales_its_cells():
    result = run_calls("li $t0, 0x112233; sw $t0, 4($gp); li $t0, 0xFF445566; sw $t0, 8($gp)")
    png = result.render_bitmap(Bitmap(0x10008000, width=4, height=2, cell_width=2, cell_height=1))
    assert struct.unpack(">II", png[16:24]) == (4, 2)
    rows = zlib.decompress(png[png.index(b"IDAT") + 4 :])
    assert rows.hex() == "00" + "000000" * 2 + "112233" * 2 + "00" + "445566" * 2 + "000000" * 2


@pytest.mark.parametrize(
    "settings", [{"width": 0}, {"height": 10**6}, {"cell_width": 3}, {"base": 2}, {"base": 2**32 - 4}]
)
def test_invalid_bitmap_is_rejected(settings):
    with pytest.raises(UsageError, match="bitmap"):
        Bitmap(**settings).validate()


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        (
            "# - Unit width in pixels: 8\n# - Unit height in pixels:\t4\n"
            "# - Display width in pixels: 256 (or more)\n"
            "# - Display height in pixels: 512\n# - Base Address for Display: 0x10008000 ($gp)",
            Bitmap(0x10008000, 256, 512, 8, 4),
        ),
        ("# Display Width = 64, Display Height = 32\n# Base address: heap", Bitmap(0x10040000, 64, 32)),
        ("# unit width 8\ndisplay_width: .word 256", None),
        ("# display width 99999\n# display height 8", None),
    ],
)
def test_settings_are_found_in_comments(comment, expected):
    assert find_bitmap_settings(comment) == expected
