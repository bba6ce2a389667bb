"""Breakpoints, stepping in both directions, input, faults and restarts."""

from pathlib import Path

import pytest
from support.project import EXAMPLES_DIRECTORY

LOOP_SOURCE = """\
        .data
total:  .word 0
        .text
main:   li $t0, 0
loop:   addi $t0, $t0, 1
        jal add_up

        blt $t0, 10, loop
        lw $a0, total
        li $v0, 17
        syscall
add_up: lw $t1, total
        add $t1, $t1, $t0
        sw $t1, total
        jr $ra
"""
ECHO_SOURCE = "li $v0, 5\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\n"


@pytest.mark.parametrize(
    "name",
    [
        "ourmips/multiply.ourMIPS",
        "register/multiply.rm",
        "stack/factorial.asm",
        "nip/sum.nip",
        "mips32/quicksort.mips",
        "rv32/fibonacci.rv32",
    ],
)
def test_every_machine_steps_both_ways_and_shows_its_state(name, client):
    path = str(EXAMPLES_DIRECTORY / name)
    assert client.launch_program(path, input="6\n7\n", stopOnEntry=True)["reason"] == "entry"
    assert client.get_frames()[0]["source"]["path"] == path
    history = []
    for _ in range(8):
        history.append((client.get_frames(), client.evaluate_expression("steps")))
        assert client.run_command("stepIn", granularity="instruction")["reason"] == "step"
    for reference in client.get_scopes().values():
        client.get_variables(reference)
    address = client.get_frames()[0]["instructionPointerReference"]
    code = client.send_request(
        "disassemble", memoryReference=address, instructionOffset=-50, instructionCount=60
    )
    assert (len(code["instructions"]), code["instructions"][50]["address"]) == (60, address)
    client.run_command("stepBack", granularity="instruction")
    assert (client.get_frames(), client.evaluate_expression("steps")) == history[-1]
    assert client.run_command("reverseContinue")["reason"] == "entry"
    assert client.run_command("continue") == {"event": "exited", "exitCode": 0}
    client.wait_for_event("terminated")
    assert client.get_output()


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"condition": "$t0 > 8"}, ["9", "10"]),
        ({"hitCondition": "3"}, ["3"]),
        ({"hitCondition": "% 4"}, ["4", "8"]),
    ],
)
def test_conditions_select_the_stops(fields, expected, client, write_file):
    event = client.launch_program(write_file(LOOP_SOURCE, "p.s"), [{"line": 7, **fields}])
    values = []
    while event["event"] == "stopped":
        assert (event["reason"], client.get_line()) == ("breakpoint", 8)
        values.append(client.evaluate_expression("$t0", "hover"))
        event = client.run_command("continue")
    assert (values, event["exitCode"]) == (expected, 55)


def test_log_point_prints_and_does_not_stop(client, write_file):
    point = {"line": 15, "logMessage": "sum {$t1}", "condition": "$t0 < 4"}
    assert client.launch_program(write_file(LOOP_SOURCE, "p.s"), [point])["event"] == "exited"
    assert client.get_output("console") == "sum 1\nsum 3\nsum 6\n"


def test_invalid_breakpoints_are_unverified_and_the_others_work(client, write_file):
    path = write_file(LOOP_SOURCE, "p.s")
    Path("other").mkdir()
    client.launch_program(path, stopOnEntry=True)
    points = [
        {"line": 99},
        {"line": 5, "condition": "nothing"},
        {"line": 5, "hitCondition": "?"},
        {"line": 9},
    ]
    assert [point["verified"] for point in client.set_breakpoints(path, points)] == [
        False,
        False,
        False,
        True,
    ]
    [foreign] = client.set_breakpoints(write_file(LOOP_SOURCE, "other/p.s"), [{"line": 5}])
    assert "not a part of the program" in foreign["message"]
    client.run_command("continue")
    assert client.get_line() == 9


def test_function_breakpoint_and_stepping_through_calls(client, write_file):
    client.launch_program(write_file(LOOP_SOURCE, "p.s"), stopOnEntry=True)
    client.send_request("setFunctionBreakpoints", breakpoints=[{"name": "add_up"}])
    assert client.run_command("continue")["reason"] == "function breakpoint"
    assert [(frame["name"], frame["line"]) for frame in client.get_frames()] == [("add_up", 12), ("main", 6)]
    client.send_request("setFunctionBreakpoints", breakpoints=[])
    lines = []
    for command in ("stepIn", "stepBack", "stepOut", "next", "next", "next", "stepBack"):
        client.run_command(command)
        lines.append(client.get_line())
    assert lines == [13, 12, 8, 5, 6, 8, 15]
    client.send_request(
        "setInstructionBreakpoints", breakpoints=[{"instructionReference": "0x400000", "offset": 4}]
    )
    assert client.run_command("reverseContinue")["reason"] == "instruction breakpoint"
    assert (client.get_line(), client.evaluate_expression("t0")) == (5, "1")


@pytest.mark.parametrize(("access_type", "expected_line"), [("write", 15), ("read", 13), ("readWrite", 13)])
def test_data_breakpoint_stops_after_the_access(access_type, expected_line, client, write_file):
    client.launch_program(write_file(LOOP_SOURCE, "p.s"), stopOnEntry=True)
    info = client.send_request(
        "dataBreakpointInfo", variablesReference=client.get_scopes()["Data"], name="total"
    )
    client.send_request(
        "setDataBreakpoints", breakpoints=[{"dataId": info["dataId"], "accessType": access_type}]
    )
    assert client.run_command("continue")["reason"] == "data breakpoint"
    assert client.get_line() == expected_line
    assert client.send_request("dataBreakpointInfo", name="1 + 1")["dataId"] is None


def test_macro_call_is_a_frame_once_it_has_been_entered(client, write_file):
    source = ".macro twice (%r)\naddi %r, %r, 1\naddi %r, %r, 1\n.end_macro\ntwice ($t0)\ntwice ($t1)\n"
    path = write_file(source, "p.mips")
    client.launch_program(path, stopOnEntry=True)
    assert [frame["line"] for frame in client.get_frames()] == [5]
    client.run_command("stepIn")
    assert [(frame["name"], frame["line"]) for frame in client.get_frames()] == [
        ("twice (macro)", 3),
        ("p.mips", 5),
    ]
    client.set_breakpoints(path, [{"line": 2}])
    client.run_command("continue")
    assert [frame["line"] for frame in client.get_frames()] == [2, 6]


def test_linked_files_have_their_own_breakpoints(client, write_file):
    files = [
        write_file("main: call f\nli a7, 10\necall\n", "a.s"),
        write_file(".globl f\nf: nop\nret\n", "b.s"),
    ]
    client.launch_program(files, stopOnEntry=True)
    client.set_breakpoints("b.s", [{"line": 3}])
    client.run_command("continue")
    assert [(frame["source"]["name"], frame["line"]) for frame in client.get_frames()] == [
        ("b.s", 3),
        ("a.s", 1),
    ]


def test_long_run_accepts_a_pause_and_new_breakpoints(client, write_file):
    path = write_file("li $t0, 1\nloop: mul $t0, $t0, 5\nsw $t0, ($sp)\nbnez $t0, loop\n", "p.mips")
    client.start_program(path)
    assert "pause it first" in client.get_error("stackTrace", threadId=1)
    assert client.run_command("pause")["reason"] == "pause"
    client.send_request("continue", threadId=1)
    client.set_breakpoints(path, [{"line": 3}])
    assert client.wait_for_event("stopped")["reason"] == "breakpoint"


def test_console_supplies_input_which_a_replay_does_not_request_again(client, write_file):
    client.start_program(write_file(ECHO_SOURCE, "p.mips"), [{"line": 5}])
    assert "waits for input" in client.wait_for_event("output")["output"]
    client.evaluate_expression("42", "repl")
    client.wait_for_event("stopped")
    assert client.evaluate_expression("a0", "repl") == "42"
    client.evaluate_expression("why a0", "repl")
    client.wait_for_event("stopped")
    assert client.get_line() == 3
    client.run_command("reverseContinue")
    client.run_command("continue")
    client.run_command("continue")
    assert client.get_output() == "42"


def test_console_can_queue_and_end_the_input(client, write_file):
    client.launch_program(write_file(ECHO_SOURCE * 2, "p.mips"), stopOnEntry=True)
    client.evaluate_expression("input -7", "repl")
    client.evaluate_expression("^D", "repl")
    assert client.run_command("continue")["reason"] == "exception"
    assert client.get_output() == "-7"


def test_fault_pauses_once_and_an_assignment_can_repair_it(client, write_file):
    path = write_file("li $t0, 1\nlw $t1, ($t0)\nli $t0, 1\nlw $t1, ($t0)\n", "p.mips")
    assert client.launch_program(path)["reason"] == "exception"
    assert "0x00000001" in client.send_request("exceptionInfo", threadId=1)["description"]
    client.send_request("setExpression", expression="$t0", value="$gp")
    assert client.run_command("continue")["reason"] == "exception"
    assert client.get_line() == 4
    assert client.run_command("continue")["exitCode"] == 1


def test_run_without_debugging_ignores_breakpoints_and_exits_at_a_limit(client, write_file):
    path = write_file(LOOP_SOURCE, "p.s")
    client.set_breakpoints(path, [{"line": 5}])
    assert client.launch_program(path, noDebug=True, max_steps="10 + 10")["exitCode"] == 4
    assert "limit of 20 steps" in client.get_output("stderr")


def test_stop_on_exit_allows_going_back_from_the_end(client, write_file):
    client.launch_program(write_file(LOOP_SOURCE, "p.s"), stopOnExit=True)
    client.run_command("stepBack")
    assert client.get_line() == 11
    assert client.run_command("continue")["event"] == "stopped"
    assert client.run_command("continue")["exitCode"] == 55


def test_restart_assembles_the_edited_file_and_keeps_the_breakpoints(client, write_file):
    client.launch_program(write_file(LOOP_SOURCE, "p.s"), [{"line": 10}])
    write_file("mistake\n" + LOOP_SOURCE, "p.s")
    assert "p.s:1:1" in client.get_error("restart")
    assert client.evaluate_expression("a0") == "55"
    write_file(LOOP_SOURCE.replace("10, loop", "4, loop"), "p.s")
    client.send_request("restart")
    client.wait_for_event("stopped")
    assert client.evaluate_expression("a0") == "10"


def test_models_and_the_call_checker_are_launch_settings(client, write_file):
    path = write_file(LOOP_SOURCE, "p.s")
    assert client.launch_program(path, check_calls=True, dcache={"size": 64})["reason"] == "exception"
    assert "$t0" in client.get_output("stderr")
    assert client.get_variables(client.get_scopes()["Run"])["dcache.misses"]["value"] == "1"


def test_long_output_arrives_whole_and_in_order(client, write_file):
    source = "loop: move $a0, $t0\nli $v0, 1\nsyscall\naddi $t0, $t0, 1\nblt $t0, 20000, loop\n"
    assert client.launch_program(write_file(source, "p.mips"))["exitCode"] == 0
    assert client.get_output() == "".join(map(str, range(20000)))


def test_pause_omits_the_backlog_of_a_program_that_prints_without_end(client, write_file):
    source = (
        '.data\ns: .asciiz "' + "\\n" * 50_000 + '"\n.text\nloop: la $a0, s\nli $v0, 4\nsyscall\nj loop\n'
    )
    client.start_program(write_file(source, "p.mips"))
    client.wait_for_event("output")
    assert client.run_command("pause")["reason"] == "pause"
    assert "characters of output are not shown" in client.get_output("console")


def test_single_file_is_linked_with_the_file_that_exports_its_missing_label(client, tmp_path):
    main = tmp_path / "main.mips"
    main.write_text("main: jal helper\nli $v0, 10\nsyscall\n")
    library = tmp_path / "library.mips"
    library.write_text(".globl helper\nhelper: jr $ra\n")
    client.launch_program(str(main), stopOnEntry=True)
    client.run_command("stepIn")
    assert client.get_frames()[0]["source"]["path"] == str(library)
