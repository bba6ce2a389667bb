"""The options `--profile` and `--sanitize`, and the input options that are used with them."""

import json

NESTED_LOOPS_SOURCE = """macro down r
    subi r r 1
endmacro
    addi zero t0 3
outer: addi zero t1 10
inner: down t1
    bgt t1 zero inner
    down t0
    bgt t0 zero outer
    systerm
    sysout t0
    systerm
"""


def test_profile_reports_lines_loops_and_unreached_code(run_cli, write_file):
    profile = json.loads(run_cli("run", write_file(NESTED_LOOPS_SOURCE), "--profile", "--json").stdout)[
        "profile"
    ]
    counts = {line["line"]: line["steps"] for line in profile["lines"]}
    assert counts == {2: 33, 4: 1, 5: 3, 6: 30, 7: 30, 8: 3, 9: 3, 10: 1, 11: 0, 12: 0}
    assert [list(loop.values())[1:] for loop in profile["loops"]] == [[5, 9, 69], [6, 7, 60]]
    process = run_cli("run", "p.ourMIPS", "--profile")
    assert not process.stdout
    assert "   30   42.3%     7      bgt t1 zero inner\n" in process.stderr
    assert "84.5%  lines 6 to 7: 60 steps\n" in process.stderr
    assert process.stderr.endswith("Never reached: lines 11 to 12\n")
    dot = run_cli("graph", "p.ourMIPS", "--profile").stdout
    assert all(text in dot for text in ("60 steps", "never reached", "#f87171"))


def test_sanitize_input_words_and_clock_options_reach_the_run(run_cli, write_file):
    process = run_cli(
        "run", write_file("sysin t0\nldd t0 t1 1\nsysout t1\nsysterm"), "--sanitize", "--input-text", "7\\n"
    )
    assert process.returncode == 1
    assert "p.ourMIPS:3:1: error: the word at address 8 (0x8) was never written" in process.stderr
    input_path = write_file("7".encode("utf-16"), "in.txt")
    assert (
        run_cli("run", "p.ourMIPS", "--sanitize", "--input", input_path, "--words", "7=1,-2").stdout == "-2\n"
    )
    assert "cannot read nothing.txt" in run_cli("run", "p.ourMIPS", "--input", "nothing.txt").stderr
    clock_program = write_file("function main\nslot t\ntime t\nget t, 1, t\nret t\nend", "p.nip")
    assert (
        json.loads(run_cli("run", clock_program, "--clock", "1999-12-31", "--json").stdout)["result"] == 1999
    )
