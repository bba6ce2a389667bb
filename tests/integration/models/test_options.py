"""The options of the models, their output, and sweeps."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork
from tickwork import limits

MATRIX_PATH = EXAMPLES_DIRECTORY / "mips32" / "matrix.mips"
# It reads a count, and loads that many consecutive words.
LOAD_WORDS = "li $v0, 5\nsyscall\nnext: lw $t0, ($gp)\naddiu $gp, $gp, 4\naddiu $v0, $v0, -1\nbnez $v0, next"


def run_mips(source, **settings):
    return tickwork.assemble(source, "mips32").run(**settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dcache": "size=1000"}, "dcache: `size` must be a power of two"),
        ({"dcache": "block=2"}, "dcache: `block` must be a number from 4"),
        ({"icache": "size=16,block=32"}, "icache: `block` is 32 bytes"),
        ({"dcache": "size=64,ways=8"}, "dcache: `ways` must be a number from 1 to 4"),
        ({"dcache": "ways=3"}, "dcache: `ways` must be a power of two"),
        ({"dcache": "size=64MiB"}, "dcache: `size` gives 4,194,304 blocks"),
        ({"dcache": "size=" + "9" * 5000}, "dcache: `size` must be a number"),
        ({"dcache": "sets=4"}, "dcache has no key `sets`"),
        ({"dcache": "size=64,size=64"}, "dcache: `size` is given twice"),
        ({"dcache": "1KiB"}, "dcache takes `key=value` pairs"),
        ({"dcache": 1024}, "dcache must be `key=value` pairs"),
        ({"dcache": {"penalty": -1}}, "dcache: `penalty` must be a number from 0"),
        ({"l2": True}, "needs one of them"),
        ({"dcache": "block=32", "l2": True}, "l2: `block` must be at least that of dcache"),
        ({"predictor": "3bit"}, "predictor: `kind` must be one of"),
        ({"predictor": "2bit,entries=0"}, "predictor: `entries` must be a number from 1"),
        ({"pipeline": "branch=wb"}, "pipeline: `branch` must be one of id, ex, mem"),
    ],
)
def test_invalid_setting_is_a_usage_error_that_names_the_key(settings, message):
    with pytest.raises(tickwork.UsageError, match=message):
        run_mips("nop", **settings)


def test_spellings_of_a_setting_are_equivalent():
    program = tickwork.load(MATRIX_PATH)
    expected = program.run(dcache="size=2048,ways=full", pipeline="forwarding=off").models
    assert program.run(dcache=" Size = 2 KiB, WAYS=128,", pipeline={"forwarding": False}).models == expected
    assert program.run(dcache=False, pipeline=None).models == {}


def test_machine_without_models_refuses_them():
    with pytest.raises(tickwork.UsageError, match="has no cache"):
        tickwork.assemble("push 1", "stack").run(pipeline=True)


def test_system_calls_and_devices_bypass_the_cache(engine):
    source = """
    .data
    text: .asciiz "x"
    .text
    li $s0, 50
    next: la $a0, text
    li $v0, 4
    syscall
    lw $t0, ($gp)
    lw $t1, 0xffff0008
    sw $s0, 0xffff000c
    addiu $s0, $s0, -1
    bnez $s0, next
    """
    counts = run_mips(source, dcache=True, engine=engine).models["dcache"]
    assert (counts["reads"], counts["writes"], counts["misses"], counts["writebacks"]) == (50, 0, 1, 0)


@pytest.mark.parametrize(
    ("source", "stall_count"),
    [
        ("mult $t0, $t1\nmflo $t2", 2),
        ("mult $t0, $t1\ndiv $t2, $t3", 0),
        ("add.s $f0, $f2, $f4\nmfc1 $t0, $f0", 2),
        ("mtc1 $t0, $f3\nadd.d $f0, $f2, $f4", 2),
        ("c.eq.s $f0, $f2\nbc1t next\nnext: nop", 2),
        ("c.eq.s $f0, $f2\nc.lt.s 1, $f0, $f2", 0),
        ("li $v0, 1\nnop\nnop\nli $a0, 7\nsyscall", 2),
        ("li $t0, 1\nxor $t1, $t0, $t0", 2),
        ("addu $zero, $t0, $t0\naddu $t1, $zero, $zero", 0),
    ],
)
def test_implicit_registers_cause_hazards(source, stall_count):
    assert run_mips(source, pipeline="forwarding=off").models["pipeline"]["data_stalls"] == stall_count


def test_faulting_access_is_not_counted(engine):
    result = run_mips("lw $t0, ($gp)\nlw $t0, 1($gp)", dcache=True, icache=True, engine=engine)
    assert (result.status, result.models["dcache"]["reads"], result.models["icache"]["reads"]) == (
        "fault",
        1,
        1,
    )


def test_a_device_bypasses_the_cache_even_if_its_block_is_cached(engine):
    source = "li $s0, 100\nnext: lw $t0, 0x7ef0\nlw $t0, 0x7f08\naddiu $s0, $s0, -1\nbnez $s0, next"
    program = tickwork.assemble(source, "mips32", rules={"memory": "data-at-zero"})
    result = program.run(dcache="size=1KiB,block=1KiB", engine=engine)
    assert (result.status, result.models["dcache"]["reads"]) == ("halted", 100)


def test_run_stops_when_the_record_of_seen_blocks_is_full(monkeypatch, engine):
    monkeypatch.setattr(limits, "MAX_BLOCK_SET_ELEMENTS", 100_000)
    source = "addi zero t0 0\nnext: ldd t0 t1 0\naddi t0 t0 4096\njmp next"
    result = tickwork.assemble(source, "ourmips").run(dcache=True, engine=engine)
    assert (result.status, result.steps) == ("limit", 3 * result.models["dcache"]["compulsory"])
    assert "cannot hold more than 100,000" in result.reason


def test_breakpoint_condition_can_test_a_counter(engine):
    debugger = tickwork.Debugger(tickwork.assemble(LOAD_WORDS, "mips32"), "1000", dcache=True, engine=engine)
    debugger.add_breakpoint(4, "dcache.misses == 100")
    debugger.resume().wait()
    assert debugger.evaluate("dcache.reads") == 99 * 4 + 1


def test_option_without_pairs_can_precede_the_file(run_cli):
    process = run_cli("run", "--pipeline", "--dcache", MATRIX_PATH, "--json", "--profile")
    fields = json.loads(process.stdout)
    assert fields["models"]["dcache"]["misses"] == 5120
    misses_by_line = [line["models"]["dcache"]["misses"] for line in fields["profile"]["lines"]]
    assert [count for count in misses_by_line if count] == [1024, 4096]


def test_sweep_gives_each_run_the_same_piped_input(run_cli, write_file):
    path = write_file(LOAD_WORDS, "p.mips")
    process = run_cli(
        "sweep", path, "--vary", "dcache.block=4..16", "-o", "t.csv", "-o", "t.svg", stdin="64\n"
    )
    assert process.returncode == 0
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [(row["dcache.block"], row["misses"]) for row in rows] == [("4", "64"), ("8", "32"), ("16", "16")]
    assert {"100.00", "50.00", "25.00"} <= set(ElementTree.parse("t.svg").getroot().itertext())


def test_sweep_reports_a_fault(run_cli, write_file):
    process = run_cli("sweep", write_file("lw $t0, 0", "p.mips"), "--vary", "pipeline.branch=id,ex", "--json")
    assert process.returncode == 1
    assert [run["status"] for run in json.loads(process.stdout)["runs"]] == ["fault", "fault"]


@pytest.mark.parametrize(
    ("setting", "values", "message"),
    [
        ("block", "4..8", "write MODEL.KEY"),
        ("dcache.block", "8..4", "is not a range"),
        ("dcache.block", "0..4", "is not a range"),
        ("dcache.block", "", "at least one value"),
        ("dcache.block", "4..4096", "`block` is 2048 bytes"),
        ("dcache.penalty", "0..999999", "at most 100 values"),
    ],
)
def test_invalid_sweep_is_refused(setting, values, message):
    with pytest.raises(tickwork.UsageError, match=message):
        tickwork.sweep(tickwork.assemble("nop", "mips32"), setting, values)
