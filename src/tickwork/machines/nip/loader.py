"""The initial state of NIP: the argument of `main`, the heap and the channels."""

from typing import Any

from tickwork.errors import UsageError
from tickwork.isa.host import Host, HostState
from tickwork.isa.lowering import LoweredAssembly, LoweredLoader
from tickwork.machines.nip.lowering import NipLowering
from tickwork.machines.nip.names import ARGUMENT
from tickwork.machines.nip.runtime import NipRuntime
from tickwork.syntax.diagnostics import Diagnostic, quote


class NipLoader(LoweredLoader[NipLowering]):
    """Treats the argument of `main` as the only register of `assembly`."""

    def __init__(self, assembly: LoweredAssembly[NipLowering]) -> None:
        super().__init__(assembly, assembly.lowering)
        self._instructions = assembly.instructions

    def set_register(self, values: list[Any], name: str, value: int) -> str:
        if name.lower() != ARGUMENT:
            raise UsageError(f"only `{ARGUMENT}`, the argument of `main`, can be set, and not {quote(name)}")
        values[self._lowering.transfer_variable.slot] = value
        return ARGUMENT

    def uses_register(self, name: str) -> bool:
        """Return true: `main` returns `arg`, so even a program that never mentions it uses it."""
        return True

    def create_host_state(self, values: list[Any], host: Host) -> HostState:
        warned_indices = set[int]()

        def warn_once(index: int, message: str) -> None:
            if index not in warned_indices:
                warned_indices.add(index)
                host.warn(Diagnostic("warning", message, self._instructions[index].span))

        return NipRuntime(host, values, self._lowering.frames, warn_once)
