"""The Lambek/Minsky register machine, as the Cambridge and Imperial computability courses teach it."""

__lazy_modules__ = [
    "tickwork.isa.editing",
    "tickwork.machines.register.editing",
    "tickwork.machines.register.numbering",
    "tickwork.isa.goedel",
]


from tickwork.isa.assembly import Assembly
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.editing import Editing
from tickwork.isa.goedel import GoedelNumbering
from tickwork.isa.machine import Machine
from tickwork.isa.uses import GADGETS
from tickwork.machines import BUILT_IN_CAPABILITIES
from tickwork.machines.register.assembler import assemble
from tickwork.machines.register.editing import RegisterEditing
from tickwork.machines.register.instructions import INSTRUCTIONS
from tickwork.machines.register.lexer import LEXER
from tickwork.machines.register.numbering import RegisterNumbering
from tickwork.support.integers import SIZE_LIMIT_DESCRIPTION, IntegerTooLargeError
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.source import Source, Span


class RegisterMachine(Machine):
    """The machine's entry point, which connects its assembler, editor support and Goedel numbering."""

    name = "register"
    capabilities = BUILT_IN_CAPABILITIES[name]
    lexer = LEXER
    instructions = INSTRUCTIONS
    use_groups = (GADGETS,)

    def assemble(self, source: Source, options: ResolvedOptions, report: Report) -> Assembly | None:
        try:
            return assemble(source, report)
        except IntegerTooLargeError:
            report.error(f"a name or a target has a number {SIZE_LIMIT_DESCRIPTION}", Span(source, 0, 0))
            return None

    def editing(self) -> type[Editing]:
        return RegisterEditing

    @property
    def goedel_numbering(self) -> GoedelNumbering:
        return RegisterNumbering()


MACHINE = RegisterMachine()
