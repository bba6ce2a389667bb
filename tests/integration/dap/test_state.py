"""Variables, memory, and the sources of executables."""

from base64 import b64decode, b64encode

from support.project import EXAMPLES_DIRECTORY
from support.rv32 import compile_source

DATA_SOURCE = '.data\narray: .word 1, 2, 3\ntext: .string "hi"\n.text\nlw a0, array\nli a7, 93\necall\n'
C_SOURCE = """\
int total;
int square(int n) {
    return n * n;
}
void _start(void) {
    total = square(3);
    total += square(4);
    __asm__ volatile("mv a0, %0; li a7, 93; ecall" : : "r"(total));
}
"""


def read_memory(client, reference, count, offset=0):
    body = client.send_request("readMemory", memoryReference=reference, count=count, offset=offset)
    return b64decode(body["data"]), body["unreadableBytes"]


def write_memory(client, reference, data, offset=0):
    client.send_request(
        "writeMemory", memoryReference=reference, data=b64encode(data).decode(), offset=offset
    )


def test_data_symbols_have_elements_and_bytes_that_can_be_changed(client, write_file):
    client.launch_program(write_file(DATA_SOURCE, "p.rv32"), stopOnEntry=True)
    array = client.get_variables(client.get_scopes()["Data"])["array"]
    elements = array["variablesReference"]
    assert [element["value"] for element in client.get_variables(elements).values()] == ["1", "2", "3"]
    assert (
        client.send_request("setVariable", variablesReference=elements, name="[1]", value="-2")["value"]
        == "-2"
    )
    assert read_memory(client, array["memoryReference"], 10, 4) == (b"\xfe\xff\xff\xff\3\0\0\0hi", 0)
    assert read_memory(client, "0x0", 8) == (b"", 8)
    assert "0x00000000" in client.get_error("writeMemory", memoryReference="0x0", data="AA==")
    write_memory(client, array["memoryReference"], b"\x2a")
    assert client.evaluate_expression("[array]", format={"hex": True}) == "0x2a"
    assert '"hi"' in client.evaluate_expression("x/s text", "repl")
    assert client.run_command("continue")["exitCode"] == 42


def test_word_addressed_memory_has_four_bytes_for_each_address(client, write_file):
    client.launch_program(write_file("systerm\n"), stopOnEntry=True, words={"0x10": 0x04030201, "17": "-1"})
    assert read_memory(client, "0x10", 4, 2) == (b"\3\4\xff\xff", 0)
    write_memory(client, "0x10", b"\0\0", 3)
    assert [client.evaluate_expression(word) for word in ("[16]", "[17]")] == [str(0x030201), "-256"]


def test_stack_entries_can_be_set(client, write_file):
    client.launch_program(write_file("push 6\npush 7\nmul\n", "p.stack"), [{"line": 3}])
    stack = client.get_scopes()["Stack"]
    top_name, _ = client.get_variables(stack)
    client.send_request("setVariable", variablesReference=stack, name=top_name, value="10^30")
    client.run_command("continue")
    assert str(6 * 10**30) in client.get_output()


def test_each_frame_has_its_own_locals(client):
    client.launch_program(str(EXAMPLES_DIRECTORY / "nip/sum.nip"), [{"line": 20}], input="9\n")
    assert [frame["name"] for frame in client.get_frames()] == ["sum", "main"]
    assert client.get_variables(client.get_scopes(1)["Locals"])["n"]["value"] == "9"
    caller_id = client.get_frames()[1]["id"]
    assert client.evaluate_expression("n", frameId=caller_id) == "9"
    assert "not a local of this caller" in client.get_error("evaluate", expression="total", frameId=caller_id)


def test_executable_steps_by_lines_of_c_and_has_a_listing_without_them(client, tmp_path):
    source_path = tmp_path / "p.c"
    path = compile_source(source_path, C_SOURCE, "-g", "-nostdlib", "-mno-relax")
    client.launch_program(str(path), stopOnEntry=True)
    client.set_breakpoints(source_path, [{"line": 3}])
    client.run_command("continue")
    frames = [(frame["name"], frame["source"]["path"], frame["line"]) for frame in client.get_frames()]
    assert frames == [("square", str(source_path), 3), ("_start", str(source_path), 6)]
    client.set_breakpoints(source_path, [])
    for command in ("stepOut", "next", "next"):
        client.run_command(command)
    assert client.get_line() == 8
    assert client.get_variables(client.get_scopes()["Data"])["total"]["value"] == "25"

    source_path.unlink()
    client.send_request("restart")
    client.wait_for_event("stopped")
    [frame] = client.get_frames()
    listing = client.send_request("source", sourceReference=frame["source"]["sourceReference"])["content"]
    assert "_start" in listing.splitlines()[frame["line"] - 1]
    client.send_request("setBreakpoints", source=frame["source"], breakpoints=[{"line": frame["line"] + 2}])
    client.run_command("continue")
    assert client.get_line() == frame["line"] + 2
