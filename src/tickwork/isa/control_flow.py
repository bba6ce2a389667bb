"""The control-flow graph of a program's instructions, for graphs, the profiler and the debugger."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from tickwork.analysis.calls import find_call_sites, infer_return_targets, list_local_successors
from tickwork.ir.nodes import Code, IndirectJump
from tickwork.isa.views import InstructionEdges


class ControlFlow(ABC):
    """The control-flow graph of a program. Its nodes are instruction indices.

    A machine with call instructions implements `list_edges`. Any other uses `InferredControlFlow`.
    """

    @abstractmethod
    def list_edges(self) -> list[InstructionEdges]:
        """Return the outgoing edges of each instruction."""

    def list_successors(self) -> list[Sequence[int]]:
        """Return the successors of each instruction within its function: for a call, its return site."""
        return [edges.targets for edges in self.list_edges()]

    def find_successors(self, indices: Iterable[int]) -> dict[int, Sequence[int]]:
        """Map each of `indices` to its entry in `list_successors`, without decoding more than necessary."""
        successors = self.list_successors()
        return {index: successors[index] for index in indices}

    def list_functions(self) -> list[tuple[str, range]]:
        """Return the name and the instruction indices of each function, if symbols or calls delimit them."""
        return []

    def is_tail_call(self, index: int) -> bool:
        """Return whether the instruction `index` is a call that reuses the caller's frame."""
        return False

    @cached_property
    def inferred_call_sites(self) -> Collection[int]:
        """The addresses of the steps with a call hint, on a machine without call frames."""
        return ()


class InferredControlFlow(ControlFlow):
    """Derives the edges from the IR, and finds calls and returns by their hints."""

    def __init__(self, code: Code, sample_addresses: Iterable[int]) -> None:
        """Search for calls only if a step at one of `sample_addresses` calls or reads the program counter."""
        self._code = code
        self._sample_addresses = sample_addresses

    def list_edges(self) -> list[InstructionEdges]:
        steps = {address: self._code.get_step(address) for address in range(len(self._code))}
        return_targets = infer_return_targets(steps)
        return [
            InstructionEdges(tuple(return_targets.get(address, ())), is_indirect=True)
            if isinstance(step.terminator, IndirectJump)
            else InstructionEdges(step.targets)
            for address, step in steps.items()
        ]

    def list_successors(self) -> list[Sequence[int]]:
        steps = map(self._code.get_step, range(len(self._code)))
        return [
            list_local_successors(step) if step.address in self.inferred_call_sites else step.targets
            for step in steps
        ]

    @cached_property
    def inferred_call_sites(self) -> Collection[int]:
        samples = map(self._code.get_step, self._sample_addresses)
        may_call = any(step.reads_pc or step.return_address is not None for step in samples)
        return find_call_sites(self._code) if may_call else ()
