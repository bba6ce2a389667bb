"""The capabilities of a machine agree with its behaviour, and a plug-in gets defaults."""

from pathlib import Path

import pytest

import tickwork
from tickwork import machines
from tickwork.isa.capabilities import MachineCapabilities
from tickwork.isa.machine import Machine
from tickwork.machines.stack import StackMachine


class Derived(StackMachine):
    name = "derived"


class Declared(StackMachine):
    name = "declared"
    capabilities = StackMachine.capabilities._replace(title="Declared machine", file_extensions=(".dcl",))


DECLARED_MACHINE = Declared()


@pytest.fixture
def install_plugins(monkeypatch):
    plugins = {"declared": f"{__name__}:DECLARED_MACHINE", "broken": "no_such_package:MACHINE"}
    monkeypatch.setattr(machines, "_find_plugins", lambda: plugins)


@pytest.mark.parametrize("name", machines.BUILT_IN_CAPABILITIES)
def test_capabilities_agree_with_the_machine(name):
    machine = machines.get_machine(name)
    capabilities = machine.capabilities
    assert capabilities == machines.get_capabilities(name)
    assert capabilities.has_goedel_numbers == (machine.goedel_numbering is not None)
    tickwork.assemble(capabilities.empty_program, name)

    program = tickwork.assemble(capabilities.starter_program, name)
    assert capabilities.has_models == (program.assembly.dependence_analysis is not None)
    result = program.run()
    assert result.status == "halted"
    assert tuple(result.state) == capabilities.result_fields
    answer = program.assembly.final_state.format_answer(result.state, brief=True)
    assert capabilities.prints_final_state == (answer is not None)
    assert set(capabilities.format_extensions) <= set(program.assembly.disassembler.format_names)


def test_a_new_machine_gets_its_title_and_extension_from_its_name():
    class Plain(Machine):
        name = "plain"

    assert Plain.capabilities == MachineCapabilities(title="plain", file_extensions=(".plain",))


def test_a_derived_machine_inherits_behaviour_but_not_its_identity():
    expected = StackMachine.capabilities._replace(title="derived", summary="", file_extensions=(".derived",))
    assert Derived.capabilities == expected


@pytest.mark.usefixtures("install_plugins")
@pytest.mark.parametrize("file_name", ["a.dcl", "a.DCL", "a.declared"])
def test_every_extension_of_a_plugin_selects_it(file_name):
    assert machines.get_machine(machines.detect_machine(Path(file_name), bytes)) is DECLARED_MACHINE


@pytest.mark.usefixtures("install_plugins")
def test_a_broken_plugin_does_not_hide_the_list_of_extensions():
    with pytest.raises(tickwork.UsageError, match=r"\.dcl or \.declared for declared; \.broken for broken"):
        machines.detect_machine(Path("a.unknown"), bytes)
