"""Label and jump behaviour that every machine shares."""

import pytest
from support.samples import SAMPLES

import tickwork
from tickwork.language import Document


def test_long_forward_jump_reaches_its_target():
    """OurMIPS has a 16-bit offset instead, which ourmips/test_source_files.py tests."""
    for machine, source in {
        "register": "r0+ -> far\n" + "r1+\n" * 2**15 + "far: halt",
        "stack": "jmp far\n" + "dup\n" * 2**15 + "far: halt",
        "nip": "function main\ncnt far\n" + "dict arg\n" * 2**15 + "far: store 1, arg\nend",
    }.items():
        result = tickwork.assemble(source, machine).run()
        assert (result.status, result.steps <= 2) == ("halted", True)


@pytest.mark.parametrize("extension", SAMPLES)
def test_consecutive_labels_have_one_address_in_every_tool(extension):
    machine, source, _ = SAMPLES[extension]
    document = Document(source, machine)
    symbols = [symbol for parent in document.symbols() for symbol in (parent, *parent["children"])]
    assert {"one", "two"} <= {symbol["name"].lstrip(":") for symbol in symbols}
    program = tickwork.assemble(source, machine)
    for equivalent_source in (document.formatted(), program.disassemble()):
        assert tickwork.assemble(equivalent_source, machine).run(seed=1).steps == program.run(seed=1).steps
    debugger = tickwork.Debugger(program)
    assert debugger.add_breakpoint("one").addresses == debugger.add_breakpoint("two").addresses
