"""Creates the initial state of a run."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tickwork.errors import UsageError, parse_choice
from tickwork.ir.nodes import Code, Var
from tickwork.ir.operations import WORD, convert_user_word
from tickwork.isa.host import Host, HostState
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.source import Source

# Returns the words of a memory file by address. The string selects one of the file's environments.
type MemoryFileReader = Callable[[Source, str | None, Report], dict[int, int]]


class Loader:
    """Initializes a run of `code`. By default every variable is a settable register that starts at 0."""

    # Whether the seed can change what a run does.
    uses_seed = False
    # The registers whose initial value is undefined. The sanitizer is off if there are none.
    uninitialized_registers: Sequence[Var] = ()
    # The registers that receive the command-line arguments, if a run has any.
    argument_registers: Sequence[Var] = ()

    def __init__(self, code: Code, registers: Sequence[Var] | None = None) -> None:
        """`registers` are the variables that `set_register` accepts, if not all of them."""
        self._code = code
        self._registers = code.variables if registers is None else registers

    def create_values(self, random_words: Sequence[int]) -> list[object]:
        """Return the initial value of each variable. `random_words` has one seeded word for each."""
        return [0] * len(self._code.variables)

    def create_unseeded_values(self) -> list[object]:
        """Return initial values without a seed, for validating the arguments of `set_register`."""
        return self.create_values([0] * len(self._code.variables))

    def set_register(self, values: list[Any], name: str, value: int) -> str:
        """Store `value` in `values` as the initial value of the register `name`, or raise `UsageError`.

        Return the canonical name of the register, as in `Diagnostic.uninitialized_variable`.
        """
        if not self._registers:
            raise UsageError("this machine has no registers to set; a program reads numbers from its input")
        registers = {register.name: register for register in self._registers}
        register = registers[parse_choice("register", name, registers)]
        if register.type is WORD:
            value = convert_user_word(value, f"the value of {name}")
        values[register.slot] = value
        return register.name

    def uses_register(self, name: str) -> bool:
        """Return whether any instruction reads or writes the register with the canonical `name`."""
        steps = map(self._code.get_step, range(len(self._code)))
        return any(variable.name == name for step in steps for variable in step.get_used_variables())

    def get_initial_memory(self) -> Iterable[tuple[int, bytes]]:
        """Return the address and the content of each part of a byte-addressed memory that is not all 0."""
        return ()

    def create_host_state(self, values: list[Any], host: Host) -> HostState:
        """Return the heap and channels, on `host`, of the run whose variables are `values`."""
        return HostState()

    @property
    def memory_file_reader(self) -> MemoryFileReader | None:
        """The parser for the files of `--memory`, if the machine has such files."""
        return None
