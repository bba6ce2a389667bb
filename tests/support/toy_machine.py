"""A machine whose programs are lists of semantics functions, for tests of the IR and the tiers."""

from tickwork import Program
from tickwork.ir.nodes import Status, StopReason, Var
from tickwork.ir.operations import INT, OBJECT, WORD
from tickwork.isa.assembly import Assembly
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Instruction
from tickwork.isa.loader import Loader
from tickwork.isa.values import Value
from tickwork.syntax.source import Source, Span

TYPES = {"a": INT, "b": INT, "n": INT, "log": OBJECT, "w": WORD, "x": WORD}
VARIABLES = tuple(Var(name, slot, type) for slot, (name, type) in enumerate(TYPES.items()))
A, B, N, LOG, W, X = map(Value, VARIABLES)


class ToyLoader(Loader):
    def create_values(self, random_words):
        return [0, 1, 0, (), 0, 0]


class Toy(Assembly):
    """An assembly with one instruction for each semantics function."""

    variables = VARIABLES

    def __init__(self, *semantics):
        source = Source("toy")
        super().__init__(source, [Instruction(function, (), Span(source, 0, 3)) for function in semantics])

    def lift(self, address):
        cpu = Cpu(address)
        self.instructions[address].declaration(cpu)
        return cpu.finish()

    @property
    def loader(self):
        return ToyLoader(self)

    def get_exit_reason(self, last, address):
        return StopReason(Status.HALTED, f"left from {last}")


def run_toy(*semantics, **options):
    """Run a program of the `semantics` functions, with the keyword `options` of `Program.run`."""
    return Program("toy", Toy(*semantics), []).run(**options)
