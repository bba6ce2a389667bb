"""The stage diagram in the library, on the command line, in the debugger and in the cell magic."""

import re
from xml.etree import ElementTree

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork
from tickwork import limits
from tickwork.cli.cell_options import parse_cell_options
from tickwork.cli.commands.run import run as run_command

LOAD_USE = "lw $t0, 0($gp)\naddu $t1, $t0, $t0\nbeq $t1, $t1, end\nori $t2, $zero, 1\nend: sw $t1, 4($gp)"
LOAD_USE_DIAGRAM = """\
step               cycle  1    2    3    4    5    6    7    8    9    10   11
   1  lw $t0, 0($gp)      IF   ID   EX   MEM  WB
   2  addu $t1, $t0, $t0       IF  (ID)  ID  >EX   MEM  WB
   3  beq $t1, $t1, end            (IF)  IF   ID  >EX   MEM  WB
      ori $t2, $zero, 1                       IF   ID   --   --   --
      sw $t1, 4($gp)                               IF   --   --   --   --
   4  sw $t1, 4($gp)                                    IF   ID   EX   MEM  WB
"""


def list_notes(source, machine="mips32", rules=None, **settings):
    return tickwork.assemble(source, machine, rules=rules).run(diagram="1..50", **settings).diagram.notes


def list_svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_diagram_shows_a_stall_forwarding_and_a_flush():
    diagram = tickwork.assemble(LOAD_USE, "mips32").run(diagram="1..4").diagram
    assert str(diagram).startswith(LOAD_USE_DIAGRAM)
    load = "`lw $t0, 0($gp)` (line 1)"
    addition = "`addu $t1, $t0, $t0` (line 2)"
    branch = "`beq $t1, $t1, end` (line 3)"
    assert diagram.notes == [
        f"Cycle 3: {addition} stalls in ID, waiting for $t0 from {load}.",
        f"Cycle 5: $t0 is forwarded from {load} in MEM/WB to {addition} in EX.",
        f"Cycle 6: $t1 is forwarded from {addition} in EX/MEM to {branch} in EX.",
        f"Cycle 6: {branch} is taken, but was predicted not taken, which flushes 2 instructions.",
    ]


def test_wrong_path_of_a_branch_that_is_predicted_taken_starts_at_its_target():
    program = tickwork.assemble("bne $t0, $t0, far\nori $t1, $zero, 1\nfar: ori $t2, $zero, 2", "mips32")
    rows = program.run(diagram="1..2", predictor="taken").diagram.layout.rows
    assert [row.label.text for row in rows if not row.step] == ["ori $t2, $zero, 2", "(no instruction)"]


def test_delay_slot_is_not_flushed():
    program = tickwork.assemble(LOAD_USE, "mips32", rules={"delayed-branches": "on"})
    rows = program.run(diagram="3..5").diagram.layout.rows
    expected_rows = [("beq", True), ("ori", True), ("sw", False), ("sw", True)]
    assert [(row.label.text.split()[0], bool(row.step)) for row in rows] == expected_rows


def test_each_miss_stalls_in_the_stage_that_causes_it():
    notes = list_notes("lw $t0, 0($gp)", icache="penalty=2", dcache="penalty=3", l2="penalty=100")
    assert [re.sub("`.*line 1. ", "", note) for note in notes] == [
        "Cycles 1 to 102: misses in the instruction cache and the L2 cache, which costs 102 cycles.",
        "Cycles 106 to 208: misses in the data cache and the L2 cache, which costs 103 cycles.",
    ]


def test_replay_neither_reads_nor_prints_again():
    result = tickwork.assemble("sysin t0\nsysout t0\nsysterm", "ourmips").run(iter([7]), diagram="1")
    assert (result.output, result.diagram.cycles) == ("7\n", range(1, 8))


def test_late_range_of_a_long_run_has_absolute_cycles():
    program = tickwork.load(EXAMPLES_DIRECTORY / "mips32" / "matrix.mips")
    last_step = program.run().steps
    result = program.run(diagram=range(last_step - 5, last_step + 9), dcache="penalty=20")
    assert result.diagram.cycles[-1] == result.models["pipeline"]["cycles"]
    assert "No instruction" in str(program.run(diagram=str(last_step + 1)).diagram)


@pytest.mark.parametrize("steps", ["", "0..3", "5..4", "a", "-1", "1..2..3", range(1, 9, 2), 5, "1..1000"])
def test_invalid_range_is_a_usage_error(steps):
    with pytest.raises(tickwork.UsageError, match="diagram"):
        tickwork.assemble(LOAD_USE, "mips32").run(diagram=steps)


def test_longest_diagram_is_split_into_blocks():
    program = tickwork.assemble("a: j a", "mips32")
    diagram = program.run(max_steps=999, diagram=range(1, limits.MAX_DIAGRAM_STEPS + 1)).diagram
    assert max(len(line) for line in diagram.format_text(80).splitlines() if "IF" in line) <= 80


def test_program_text_stays_text_in_svg():
    result = tickwork.assemble(LOAD_USE, "mips32").run(diagram="1")
    rows = result.diagram.layout.rows
    rows[0] = rows[0]._replace(label=rows[0].label._replace(text='<a href="x">&\x00\uffff'))
    assert '<a href="x">&\ufffd\ufffd' in list_svg_texts(result.diagram.to_svg())


def test_rich_display_has_the_summary_and_the_picture():
    html = tickwork.assemble(LOAD_USE, "mips32").run(diagram="1", dcache=True)._repr_html_()
    assert all(text in html for text in ("Data cache: 1 KiB", "CPI 2.75", "<svg"))


def test_run_prints_or_saves_the_diagram(run_cli, write_file, tmp_path):
    path = write_file(LOAD_USE, "a.mips")
    process = run_cli("run", path, "--diagram", "1..4")
    assert (process.returncode, process.stdout) == (0, "")
    assert LOAD_USE_DIAGRAM in process.stderr
    assert run_cli("run", path, "--diagram-svg", tmp_path / "a.svg").returncode == 0
    assert "addu $t1, $t0, $t0" in list_svg_texts((tmp_path / "a.svg").read_text(encoding="utf-8"))
    process = run_cli("run", path, "--diagram-svg", path)
    assert (process.returncode, "must end in .svg" in process.stderr) == (2, True)


def test_debugger_shows_the_steps_around_the_current_one(run_cli, write_file, tmp_path):
    script = f"pipeline\nstep 4\nback 2\npipeline\npipeline 1..2 {tmp_path / 'b.svg'}\nprint steps"
    process = run_cli("debug", write_file(LOAD_USE, "a.mips"), "--pipeline", stdin=script.encode())
    assert process.stdout.startswith("No instruction has been executed")
    assert LOAD_USE_DIAGRAM.replace("   2  addu", "=> 2  addu") in process.stdout
    assert process.stdout.endswith("\n2\n")
    assert "MEM" in list_svg_texts((tmp_path / "b.svg").read_text(encoding="utf-8"))


def test_diagram_follows_an_assignment_and_a_change_of_the_models():
    program = tickwork.assemble("beq $t0, $zero, end\nnop\nend: nop\nnop", "mips32")
    debugger = tickwork.Debugger(program, sanitize=False)
    debugger.step(2).wait()
    with pytest.raises(tickwork.UsageError, match="`branch` must be one of"):
        debugger.set_models(pipeline="branch=wb")
    debugger.set_models(pipeline=True).wait()
    assert (debugger.steps, len(debugger.create_pipeline_diagram().notes)) == (2, 1)
    debugger.goto(0).wait()
    debugger.set("t0", 1)
    debugger.step(2).wait()
    assert debugger.create_pipeline_diagram().notes == []


def test_cell_magic_has_every_setting_of_the_run_command():
    parameters = parse_cell_options(["mips32", "--input", "-3", "4", "--dcache", "size=64", "--pipeline"])
    assert (parameters["input_text"], parameters["dcache"], parameters["pipeline"]) == (
        "-3\n4\n",
        "size=64",
        "",
    )
    settings = tickwork.api.initial_state.Settings.__optional_keys__
    assert settings & {parameter.name for parameter in run_command.params} <= parameters.keys()
