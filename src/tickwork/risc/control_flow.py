"""The control-flow graph of a program's instructions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from tickwork.ir.nodes import Branch, IndirectJump, Step
from tickwork.isa.control_flow import ControlFlow
from tickwork.isa.views import InstructionEdges
from tickwork.risc.program import LoadedProgram
from tickwork.risc.successors import resolve_targets


class RiscControlFlow(ControlFlow):
    """Derives the edges of `program` from its steps. A call has its callee, and continues after itself."""

    def __init__(self, program: LoadedProgram, start_index: int) -> None:
        """`start_index` is the first instruction that runs."""
        self._program = program
        self._start_index = start_index

    def list_edges(self) -> list[InstructionEdges]:
        return [self.find_edges(index) for index in range(len(self._program.text))]

    def find_successors(self, indices: Iterable[int]) -> dict[int, Sequence[int]]:
        return {index: self.find_edges(index).targets for index in indices}

    def find_edges(self, index: int) -> InstructionEdges:
        """Return the edges of the instruction `index`. A delay slot has those of the branch before it."""
        if index and (branch := self._find_delayed_branch(index - 1)):
            edges = self._find_step_edges(branch.targets[0])
            if isinstance(branch.terminator, Branch):
                targets = *edges.targets, self._get_index(branch.address + 2)
                return edges._replace(targets=tuple(dict.fromkeys(targets)))
            return edges
        if self._find_delayed_branch(index):
            return InstructionEdges((index + 1,))
        return self._find_step_edges(self._program.text.get_step_address(index))

    def list_functions(self) -> list[tuple[str, range]]:
        """Start a function at each symbol of an executable, or else at each callee and entry point."""
        program = self._program
        text = program.text
        if not text:
            return []
        starts: set[int | None] = {self._start_index, *(block.first_index for block in text.blocks)}
        if program.image.entry is None:
            starts.update(edges.callee for edges in self.list_edges())
        else:
            symbols = (symbol for symbol in program.image.symbols if not symbol.is_temporary)
            starts.update(text.find_index(symbol.address) for symbol in symbols)
        boundaries = sorted({len(text), *(index for index in starts if index is not None)})
        return [(self._get_function_name(start), range(start, end)) for start, end in pairwise(boundaries)]

    def _get_function_name(self, index: int) -> str:
        pc = self._program.text.get_pc(index)
        return self._program.symbols.format_offset(pc) or f"{pc:#010x}"

    @cached_property
    def inferred_call_sites(self) -> Collection[int]:
        return _CallSites(self._program)

    def _find_step_edges(self, address: int) -> InstructionEdges:
        """Return the edges of the step at `address`."""
        step = self._program.get_step(address)
        targets = tuple(map(self._get_index, resolve_targets(self._program, step)))
        if step.return_address is not None:
            return InstructionEdges((self._get_index(step.return_address),), callee=next(iter(targets), None))
        is_computed = isinstance(step.terminator, IndirectJump) and not (targets or step.is_return)
        return InstructionEdges(targets, is_indirect=is_computed)

    def _find_delayed_branch(self, index: int) -> Step | None:
        """Return the step of the instruction `index` if it can lead to the copy of a delay slot."""
        program = self._program
        if not program.steps.has_delay_slots:
            return None
        step = program.get_step(program.text.get_step_address(index))
        return step if step.targets and step.targets[0] >= program.text.step_count else None

    def _get_index(self, address: int) -> int:
        """Return the index for the step at `address`. The end of a block is past all instructions."""
        origin = self._program.steps.find_origin(address)
        return origin.instruction_index if origin else len(self._program.text)


class _CallSites(Collection[int]):
    """The addresses of the calls in `program`. A membership test lifts only the step in question."""

    def __init__(self, program: LoadedProgram) -> None:
        self._program = program

    def __contains__(self, address: object) -> bool:
        return isinstance(address, int) and self._program.get_step(address).return_address is not None

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[int]:
        return filter(self.__contains__, range(self._program.steps.step_count))

    def __len__(self) -> int:
        return sum(1 for _ in self)
