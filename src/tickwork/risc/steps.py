"""Assigns a step address to every form in which an instruction can run.

The text's own steps come first. After them comes one range of addresses for each other form that the program
needs, with one address for each instruction. Steps are lifted lazily, so unused addresses cost nothing.
"""

from typing import NamedTuple

from tickwork.risc.text import Text


class StepOrigin(NamedTuple):
    """The instruction that a step belongs to, and the form in which it runs."""

    instruction_index: int
    # Whether it is the copy that runs after the preceding branch has been taken.
    is_in_delay_slot: bool = False
    # Whether it enters the exception handler in place of running the instruction.
    is_exception_entry: bool = False


class StepMap:
    """Maps between step addresses and their origins in `text`."""

    def __init__(self, text: Text, has_delay_slots: bool, has_exceptions: bool) -> None:
        """Allocate delay-slot copies if `has_delay_slots`, and exception entries if `has_exceptions`."""
        self.text = text
        self.has_delay_slots = has_delay_slots
        self.has_exceptions = has_exceptions
        # The fields of `StepOrigin` after the index, for each range of addresses.
        self._forms = [(True, False)] if has_delay_slots else []
        if has_exceptions:
            self._forms += [(False, True), (True, True)] if has_delay_slots else [(False, True)]
        self.step_count = text.step_count + len(self._forms) * len(text)

    def get_address(self, origin: StepOrigin) -> int:
        """Return the address of the step for `origin`."""
        form = origin.is_in_delay_slot, origin.is_exception_entry
        if not any(form):
            return self.text.get_step_address(origin.instruction_index)
        return self.text.step_count + self._forms.index(form) * len(self.text) + origin.instruction_index

    def find_origin(self, address: int) -> StepOrigin | None:
        """Return the origin of the step at `address`, or None if that is the end of a block of text."""
        text = self.text
        if address >= text.step_count:
            form_index, instruction_index = divmod(address - text.step_count, len(text))
            return StepOrigin(instruction_index, *self._forms[form_index])
        block = text.get_block_of_step(address)
        if address == block.end_step_address:
            return None
        return StepOrigin(block.first_index + address - block.first_step_address)

    def get_instruction_index(self, address: int) -> int:
        """Return the index for the step at `address`. The end of a block belongs to its last instruction."""
        if origin := self.find_origin(address):
            return origin.instruction_index
        block = self.text.get_block_of_step(address)
        return block.first_index + block.instruction_count - 1

    def get_pc(self, address: int) -> int:
        """Return the program counter before the step at `address`."""
        if origin := self.find_origin(address):
            return self.text.get_pc(origin.instruction_index)
        return self.text.get_block_of_step(address).end_pc
