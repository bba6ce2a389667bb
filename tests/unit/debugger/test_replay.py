"""Reverse execution restores the state, and repeats no side effect."""

import pytest
from support.debugging import debug_example, debug_source

import tickwork
from tickwork.runtime.streams import Input

FILE_COPY_SOURCE = """function main
    slot file
    slot buffer
    slot now
    slot n
    start "file", "data", file
    string 2, buffer
    in file, buffer, n
    time now
    in file, buffer, n
    out file, buffer
    finish file
    ret buffer
end"""


def test_replay_does_not_access_files_or_the_clock(tmp_path, monkeypatch):
    (data := tmp_path / "data").write_text("abcd")
    ticks = iter(range(99))
    monkeypatch.setattr("time.localtime", lambda: (next(ticks), 1, 1, 0, 0, 0))
    debugger = debug_source("nip", FILE_COPY_SOURCE, allow_dir=tmp_path)
    debugger.resume().wait()
    assert data.read_text() == "abcdcd"
    data.write_text("wxyz")
    debugger.goto(4).wait()
    assert (debugger.evaluate("buffer"), debugger.evaluate("now[1]")) == (b"ab", 0)
    debugger.resume().wait()
    assert (debugger.result().result, data.read_text()) == ("cd", "wxyz")
    # After an edit, execution continues at the file offset of that step, although the file was closed later.
    debugger.goto(3).wait()
    debugger.set("n", 0)
    debugger.resume().wait()
    assert (debugger.result().result, data.read_text(), next(ticks)) == ("yz", "wxyzyz", 2)
    debugger.close()


def test_snapshots_restore_the_nip_heap():
    debugger = debug_example("nip/lighthouse.nip", "look\nnorth\ntake all\nnorth\ninventory\n" * 9)
    debugger.resume().wait()
    expected_output = debugger.output.text
    end = debugger.steps
    for steps in (end // 2, end // 7, end - 9, 1):
        debugger.goto(steps).wait()
        debugger._engine.history.add_snapshot(debugger._engine._take_snapshot())
    for steps in (end - 8, end // 7 + 1, end // 2 + 1):
        debugger.goto(steps).wait()
        debugger.resume().wait()
        assert (debugger.output.text, debugger.steps) == (expected_output, end)


def test_command_blocks_for_input_and_replay_does_not_read_it_again():
    pending_lines = []
    input_errors = []
    output_chunks = []
    stream = Input(lambda: pending_lines.pop(0) if pending_lines else None, input_errors.append)
    debugger = debug_example("ourmips/multiply.ourMIPS", stream, output=output_chunks.append)
    command = debugger.resume()
    while not (stop_event := command.advance()):
        pass
    assert (stop_event.reason, command.stop_event) == ("waiting", None)
    pending_lines += "six\n", "6 7\n"
    command.wait()
    debugger.reverse().wait()
    assert debugger.output.text == ""
    assert debugger.resume().wait().reason == "halted"
    assert ("".join(output_chunks), len(input_errors)) == ("Two numbers?\n42\n", 1)


@pytest.mark.parametrize(
    ("machine", "source"),
    [
        ("ourmips", "ldpc ra\naddi ra ra 3\njmp f\nldpc ra\naddi ra ra 3\njmp f\nsysterm\nf: stpc ra"),
        ("stack", "push f\ncall\npush g\ncall\npush f\ncall\nhalt\nf: push 1\nret\ng: push 2\nret"),
        (
            "nip",
            "function main\nslot to = a\ngo: cnt to\nb: store c, to\ncnt go\na: store b, to\ncnt go\nc:\nend",
        ),
    ],
)
def test_stepping_back_retraces_indirect_jumps(machine, source, engine):
    debugger = tickwork.Debugger(tickwork.assemble(source, machine), engine=engine)

    def get_state():
        return debugger.frames(1)[0].span.line, debugger.values(), debugger.stack()

    states = []
    while not debugger.has_ended:
        states.append(get_state())
        debugger.step().wait()
    assert len(states) > 6
    for expected in reversed(states):
        debugger.back().wait()
        assert get_state() == expected
