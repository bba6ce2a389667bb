"""Malformed messages, the order of requests, and the client's conventions."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.dap import validate_message
from support.project import PROJECT_ROOT, TICKWORK_COMMAND

COUNT_SOURCE = "init R1 3\nL0: R1- -> L1, L2\nL1: R0+ -> L0\nL2: HALT\n"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff\xfe",
        b"[1]",
        b"[" * 200_000,
        b'{"seq": ' + b"9" * 5000 + b"}",
        b'{"seq": 1, "type": "request"}',
        b'{"seq": "1", "type": "request", "command": "threads"}',
        b'{"seq": 1, "type": "event", "command": "threads"}',
        b'{"seq": 1, "type": "request", "command": ["threads"]}',
        b'{"seq": 1, "type": "request", "command": "launch", "arguments": 5}',
    ],
    ids=lambda body: repr(body[:60]),
)
def test_malformed_body_gets_an_error_and_the_adapter_continues(body, client):
    client.send_body(body)
    assert client.receive_response()["success"] is False
    assert client.send_request("initialize", adapterID="tickwork")["supportsStepBack"]


@pytest.mark.parametrize(
    "data",
    [
        b"Content-Length: many\r\n\r\n{}",
        b"Content-Length: -5\r\n\r\n",
        b"Content-Length: 99999999999999\r\n\r\n",
        b"Content-Type: text\r\n\r\n{}",
        b'Content-Length: 4\r\n\r\n{"seq": 1}',
    ],
)
def test_malformed_header_gets_an_error_and_the_adapter_finds_the_next_message(data, client):
    client.send_bytes(data)
    assert client.receive_response()["success"] is False
    assert client.send_request("threads")["threads"]


@pytest.mark.parametrize(
    ("command", "arguments", "expected"),
    [
        ("dance", {}, "not supported"),
        ("launch", {"program": "p.rm"}, "launched already"),
        ("variables", {}, "missing required field `variablesReference`"),
        ("variables", {"variablesReference": 99}, "no variable has the reference 99"),
        ("scopes", {"frameId": -1}, "no frame"),
        ("stackTrace", {"startFrame": -1}, "startFrame"),
        ("setBreakpoints", {"source": {}}, "needs a `path`"),
        ("setBreakpoints", {"source": {"path": "p.rm"}, "breakpoints": [{"line": "2"}]}, "line"),
        ("evaluate", {"expression": "1 +"}, "expected"),
        ("evaluate", {"expression": "nothing"}, "not defined"),
        ("setExpression", {"expression": "r1", "value": "-1"}, "r1"),
        ("readMemory", {"memoryReference": "0", "count": 4}, "no memory"),
        ("writeMemory", {"memoryReference": "0", "data": "!"}, "base64"),
        ("source", {"sourceReference": 7}, "no source"),
        ("stepOut", {"threadId": 1}, "nothing to step out of"),
    ],
)
def test_invalid_request_leaves_the_run_intact(command, arguments, expected, client, write_file):
    client.launch_program(write_file(COUNT_SOURCE, "p.rm"), stopOnEntry=True)
    assert expected in client.get_error(command, **arguments)
    assert client.run_command("continue") == {"event": "exited", "exitCode": 0}
    assert "r0 = 3" in client.get_output()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "missing required field `program`"),
        ({"program": "missing.rm"}, "cannot read"),
        ({"program": "p\0.rm"}, "cannot read"),
        ({"program": "p.rm", "max_steps": 1.5}, "max_steps"),
        ({"program": "p.rm", "max_steps": -1}, "0 or more"),
        ({"program": "p.rm", "engine": "fast"}, "auto"),
        ({"program": "bad.rm"}, "bad.rm:1:"),
    ],
)
def test_failed_launch_can_be_repeated(arguments, expected, client, write_file):
    write_file("r1+ -> nowhere", "bad.rm")
    path = write_file(COUNT_SOURCE, "p.rm")
    assert expected in client.get_error("launch", **arguments)
    assert "no program" in client.get_error("continue", threadId=1)
    assert client.launch_program(path)["exitCode"] == 0


def test_breakpoints_may_precede_the_launch_and_follow_the_clients_conventions(client, write_file):
    uri = Path(write_file(COUNT_SOURCE, "a b.rm")).absolute().as_uri()
    client.send_request(
        "initialize", adapterID="", linesStartAt1=False, columnsStartAt1=False, pathFormat="uri"
    )
    [pending] = client.send_request("setBreakpoints", source={"path": uri}, breakpoints=[{"line": 2}])[
        "breakpoints"
    ]
    assert not pending["verified"]
    client.send_request("configurationDone")
    client.send_request("launch", program="a b.rm")
    verified = client.wait_for_event("breakpoint")["breakpoint"]
    assert (verified["id"], verified["verified"], verified["line"]) == (pending["id"], True, 2)
    assert client.wait_for_event("stopped")["hitBreakpointIds"] == [pending["id"]]
    [frame] = client.get_frames()
    assert (frame["source"]["path"], frame["line"], frame["column"]) == (uri, 2, 4)


def test_misspelled_launch_argument_is_reported(client, write_file):
    client.launch_program(write_file(COUNT_SOURCE, "p.rm"), maxSteps=1, preLaunchTask="", __sessionId="")
    assert client.get_output("stderr").count("warning") == 1
    assert "did you mean `max_steps`" in client.get_output("stderr")


def test_microsofts_test_client_debugs_a_program_through_the_command():
    script = Path(__file__).with_name("test-client.cjs")
    program = PROJECT_ROOT / "examples/nip/sum.nip"
    command = [shutil.which("node"), script, PROJECT_ROOT / "editors/vscode", TICKWORK_COMMAND, program]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (process.returncode, process.stderr) == (0, "")
    messages = json.loads(process.stdout)
    for message in messages:
        validate_message(message)
    assert {"event": "exited", "body": {"exitCode": 0}}.items() <= messages[-3].items()
