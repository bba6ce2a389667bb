"""Converts between the index of a NIP instruction and its position in a function."""

from functools import cached_property

from tickwork.machines.nip.module import Module


class InstructionIndices:
    """Numbers the instructions of all functions of `module` consecutively."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._start_indices = module.start_indices

    @cached_property
    def positions(self) -> list[tuple[int, int]]:
        """For each index, the index of the function and the position in its body."""
        bodies = enumerate(self._module.bodies)
        return [
            (function_index, position)
            for function_index, body in bodies
            for position in range(len(body.instructions))
        ]

    def get_index(self, function_index: int, position: int) -> int:
        """Return the index of the instruction at `position` in the function `function_index`.

        The end of each function gets its own index, past the last instruction of the program.
        """
        index = self._start_indices[function_index] + position
        return (
            index
            if index < self._start_indices[function_index + 1]
            else self._start_indices[-1] + function_index
        )
