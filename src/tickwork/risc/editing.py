"""Adds the roles of a machine's registers to the editor support of the shared assembler."""

from functools import cache

from tickwork.assembler.editing import AssemblerEditing
from tickwork.risc.abi import Abi
from tickwork.risc.assembly import RiscAssembly


def describe_register_role(abi: Abi, name: str) -> str:
    """Return a sentence on the role of the register `name` in `abi`, or "" if it has none."""
    register = abi.find_register(name)
    roles = (
        ([abi.zero], "It always reads as 0."),
        ([abi.return_address], "A call stores its return address here."),
        ([abi.stack_pointer], "It is the stack pointer, and the stack grows downward."),
        ([abi.global_pointer], "It points to the global variables."),
        ([abi.frame_pointer], "It can serve as the frame pointer."),
        (abi.arguments, "It passes an argument to a function."),
        (abi.results, "It returns a result from a function."),
        (abi.callee_saved, "A function must restore it before it returns."),
        (abi.temporaries, "A call may overwrite it."),
    )
    return " ".join(sentence for registers, sentence in roles if register in registers)


@cache
def create_editing_class(assembly_class: type[RiscAssembly]) -> type[AssemblerEditing]:
    """Return the editor support for the machine whose programs are of `assembly_class`."""

    class RiscEditing(AssemblerEditing):
        def describe_register(self, name: str) -> str:
            return describe_register_role(assembly_class.abi, name)

    return RiscEditing
