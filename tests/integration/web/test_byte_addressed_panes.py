"""What the page's panes show of a byte-addressed machine, and how its programs interact with the page."""

import time

import pytest
from support.page import (
    RUN_ID,
    create_descriptor,
    execute_command,
    get_console_text,
    start_run,
    wait_for_stop,
)
from support.project import EXAMPLES_DIRECTORY

from tickwork.web.page import debugger, display, files, interaction, memory, views
from tickwork.web.page.runs import get_run

DATA_PROGRAM = """
        .data
count:  .word -2
text:   .asciiz "Hi\\n"
half:   .double 0.5
        .text
        l.d $f2, half
        sw $t1, count
"""

pytestmark = pytest.mark.usefixtures("page_workspace")


def read_blocks(memory_format, segment="", address=""):
    """Return the cells of each block of a memory page in `memory_format`, by label."""
    query = {
        "segment": segment,
        "address": address,
        "pageOffset": 0,
        "format": memory_format,
        "base": "decimal",
    }
    return {block["label"]: block["cells"] for block in memory.read_page(RUN_ID, query)["blocks"]}


def test_memory_is_divided_at_labels_in_each_format():
    start_run({"a.s": DATA_PROGRAM})
    assert read_blocks("words")["count"][0]["text"] == "-2"
    assert read_blocks("bytes")["text"][0]["text"] == "48 69 0a 00"
    assert read_blocks("text")["text"][0]["text"] == '"Hi\\n·"'
    assert read_blocks("doubles", address="half")["half"][0]["text"] == "0.5"
    assert read_blocks("words", segment="stack")[None][0]["name"] == "0x7fffeffc"


def test_memory_marks_the_word_that_a_command_changed():
    start_run({"a.s": DATA_PROGRAM})
    read_blocks("words")
    execute_command("resume")
    assert [label for label, cells in read_blocks("words").items() if cells[0]["isChanged"]] == ["count"]


def test_registers_are_grouped_and_floats_are_shown_as_floats():
    start_run({"a.s": DATA_PROGRAM})
    execute_command("resume")
    groups = {group["title"]: group for group in debugger.get_value_groups(RUN_ID, "decimal")}
    assert groups["Double precision"]["values"][1]["text"] == "0.5"
    assert groups["Condition flags"]["isUnused"]


def test_listing_shows_a_pseudo_instruction_above_its_expansion():
    files.write_files({"a.s": "li $t0, 0x12345678\nadd $t0, $t0, $t0"})
    rows = views.get_listing(create_descriptor("a.s"), 0, 10)["rows"]
    assert [(row["fields"], row["depth"], row["calls"]) for row in rows] == [
        (["3c011234"], 1, [{"text": "li $t0, 0x12345678", "depth": 0}]),
        (["34285678"], 1, []),
        (["01084020"], 0, []),
    ]


def test_sanitizer_only_warns():
    start_run({"a.s": "move $a0, $t3\nli $v0, 1\nsyscall"})
    view = execute_command("resume")
    assert (view["status"], get_console_text(view)) == ("halted", "0")
    assert "never written" in get_console_text(view, "note")


def test_arguments_are_split_as_in_a_shell():
    start_run({"a.s": "lw $a0, 4($a1)\nli $v0, 4\nsyscall"}, arguments="one 'two words'")
    assert get_console_text(execute_command("resume")) == "two words"


def test_dialog_is_answered_once_and_replayed():
    source = '.data\nq: .asciiz "Age?"\n.text\nla $a0, q\nli $v0, 51\nsyscall\nli $v0, 1\nsyscall'
    start_run({"a.s": source})
    assert execute_command("resume")["dialog"] == {"kind": "input", "title": "Input", "message": "Age?"}
    assert execute_command("back")["dialog"] is None
    execute_command("resume")
    assert get_console_text(wait_for_stop(debugger.answer_dialog(RUN_ID, "17"))) == "17"
    execute_command("goto", expression="0")
    assert get_console_text(execute_command("resume")) == "17"


def test_tone_is_reported_once_and_a_sleep_does_not_block():
    start_run({"a.s": "li $a0, 69\nli $a1, 20000\nli $a2, 80\nli $a3, 127\nli $v0, 33\nsyscall"})
    slices = [debugger.start_command(RUN_ID, {"kind": "resume"})]
    while len(slices) < 2 or not slices[-2]["delaySeconds"]:
        slices.append(debugger.advance_command(RUN_ID))
    tones = [tone for view in slices for tone in view["tones"]]
    assert tones == [{"hertz": 440, "seconds": 20, "waveform": "square", "volume": 1}]
    assert debugger.interrupt_command(RUN_ID)["status"] == "paused"


@pytest.mark.parametrize("speed", [1, 100, 100_000])
def test_speed_holds_a_run_to_its_rate(speed, monkeypatch):
    start_run({"a.s": "loop: mul $t0, $t0, $t0\nj loop"}, sanitize=False)
    now = 0.0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    debugger.set_speed(RUN_ID, speed)
    view = debugger.start_command(RUN_ID, {"kind": "resume"})
    while now < 3:
        now += view["delaySeconds"]
        view = debugger.advance_command(RUN_ID)
    assert get_run(RUN_ID).debugger.steps == pytest.approx(3 * speed, rel=0.01, abs=1)
    assert (view["location"] is not None) == (speed <= 100)


def test_pacer_does_not_catch_up_after_a_stall(monkeypatch):
    pacer = interaction.Pacer(1000, step=0)
    later = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert pacer.get_delay(1000) == pytest.approx(0.95)


def test_text_display_follows_its_commands_and_the_timeline():
    stores = "".join(
        f"li $t1, {value}\nsw $t1, 12($t0)\n" for value in (65, 12, 66, 3 << 20 | 1 << 8 | 7, 67)
    )
    start_run({"a.s": f"lui $t0, 0xffff\n{stores}"})
    view = execute_command("resume")
    assert (display.read_display_text(RUN_ID), get_console_text(view)) == ("B\n   C", "ABC")
    execute_command("goto", expression="3")
    assert display.read_display_text(RUN_ID) == "A"


def test_frame_buffers_of_fpgrars_have_8_bit_pixels():
    source = (
        "li t0, 0xff100001\nli t1, 7\nsb t1, (t0)\nli t0, 0xff200604\nli t1, 1\nsw t1, (t0)\nli a7, 10\necall"
    )
    start_run({"a.s": source})
    assert "fpgrars" in execute_command("resume")["hint"]
    start_run({"a.s": source}, {"dialect": "fpgrars"})
    execute_command("resume")
    settings = display.resolve_bitmap(create_descriptor("a.s", dialect="fpgrars"), "")["settings"]
    frame = display.read_frame(RUN_ID, settings, False)
    assert (len(frame), frame[:8].hex()) == (4 * 320 * 240, "000000ffff0000ff")
    expression = display.get_cell_expression(RUN_ID, settings, 1, 0)
    assert execute_command("seek_last_write", expression=expression)["location"]["range"][0] == 2


@pytest.mark.parametrize(
    "overrides",
    ["width=500,cell=8", "base=3", "cell_bytes=2", "width=0", "size=1", "width=4096,height=4096", "base"],
)
def test_invalid_bitmap_settings_are_explained(overrides):
    files.write_files({"a.s": "li $t0, 1"})
    assert "bitmap" in display.resolve_bitmap(create_descriptor("a.s"), overrides)["error"]


def test_played_game_replays_with_the_same_pictures():
    source = (EXAMPLES_DIRECTORY / "mips32" / "breakout.mips").read_text()
    start_run({"game.s": source.replace("subu $a0, $a0, $t0", "li $a0, 0")}, {"dialect": "mars"})
    settings = display.resolve_bitmap(create_descriptor("game.s"), "")["settings"]
    frames = {}
    for step, key in ((600_000, " "), (700_000, "ArrowLeft"), (750_000, "s"), (800_000, "q")):
        execute_command("goto", expression=str(step))
        frames[step] = display.read_frame(RUN_ID, settings, False)
        display.press_key(RUN_ID, key, False)
    assert get_console_text(execute_command("resume")) == "Game over. Your score is 1"
    assert len(set(frames.values())) == len(frames)
    for step, frame in reversed(frames.items()):
        execute_command("goto", expression=str(step))
        assert display.read_frame(RUN_ID, settings, False) == frame
    assert display.read_frame(RUN_ID, settings, True) == b""
