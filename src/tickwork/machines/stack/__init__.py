"""The stack machine, in Lennart Fridén's bytecode lists and Robert Gawron's line assembly."""

__lazy_modules__ = ["tickwork.isa.editing", "tickwork.machines.stack.editing"]

from collections.abc import Callable, Sequence

from tickwork.isa.assembly import Assembly
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.editing import Editing
from tickwork.isa.machine import Machine
from tickwork.isa.stacks.effects import StackInstructions
from tickwork.machines import BUILT_IN_CAPABILITIES
from tickwork.machines.stack.assembler import assemble_source
from tickwork.machines.stack.editing import StackEditing
from tickwork.machines.stack.instructions import INSTRUCTIONS
from tickwork.machines.stack.lexer import LINE_LEXER, LIST_LEXER, is_list
from tickwork.machines.stack.parser import CALL, CALL_TO, MNEMONIC_BY_LIST_SPELLING
from tickwork.machines.stack.python_lists import format_python_list
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.lexer import Lexer
from tickwork.syntax.source import Source


class StackMachine(Machine):
    """The stack machine, which accepts list notation and line assembly.

    To define a machine with more instructions, subclass it and set `name` and `instructions`. Both notations,
    the JIT compiler, the debugger and the editor support then work with the new instructions.
    """

    name = "stack"
    capabilities = BUILT_IN_CAPABILITIES[name]
    lexer = LINE_LEXER
    instructions: StackInstructions = INSTRUCTIONS

    def assemble(self, source: Source, options: ResolvedOptions, report: Report) -> Assembly | None:
        return assemble_source(source, self.instructions, report)

    def editing(self) -> type[Editing]:
        return StackEditing

    def expand_mnemonic(self, spelling: str) -> Sequence[str]:
        """Accept both notations. `int` stands for `int 0` and `int 1`, and `call` also for `call_to`."""
        name = " ".join(spelling.removeprefix(":").replace(",", " ").split())
        name = MNEMONIC_BY_LIST_SPELLING.get(name, name)
        if name == CALL:
            return [CALL, CALL_TO]
        return [mnemonic for mnemonic in self.instructions if name in (mnemonic, mnemonic.split()[0])]

    def select_lexer(self, source: Source) -> Lexer:
        return LIST_LEXER if is_list(source.text) else LINE_LEXER

    @property
    def list_converter(self) -> Callable[[Sequence[object]], str]:
        return lambda cells: format_python_list(cells, self.instructions)


MACHINE = StackMachine()
