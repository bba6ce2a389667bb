"""What a machine declares about its system calls, and what a service is."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tickwork.ir.operations import INT, WORD, declare_host_operation
from tickwork.isa.cpu import Cpu
from tickwork.isa.values import Value
from tickwork.syscalls.variables import SystemVariables

_GET_WORD = declare_host_operation("get_word", WORD, "{a}[{b}]")
_GET_INTEGER = declare_host_operation("get_integer", INT, "{a}[{b}]")


class CallRegisters(NamedTuple):
    """The registers through which services get their arguments and return their results.

    A single is the bit pattern in a word, and a double the bit pattern in an integer.
    """

    number: Value
    # The first four arguments, or five for Linux. Some services also return results in the first two.
    arguments: tuple[Value, ...]
    result: Value
    stack_pointer: Value
    single_argument: Value
    double_argument: Value
    write_single: Callable[[Cpu, Value], None]
    write_double: Callable[[Cpu, Value], None]
    # The single that a message dialog shows, if that is not `single_argument`.
    message_single: Value | None = None


class HostResults(NamedTuple):
    """The tuple that a host function has returned."""

    value: Value

    def get_word(self, index: int = 0) -> Value:
        """Return the element at `index`, which is a signed word."""
        return self.value.apply_host_operation(_GET_WORD, index)

    def get_integer(self, index: int = 0) -> Value:
        """Return the element at `index`, which is a signed integer of 64 bits."""
        return self.value.apply_host_operation(_GET_INTEGER, index)


class Call(NamedTuple):
    """One system call, which a service records on `cpu`."""

    cpu: Cpu
    registers: CallRegisters
    variables: SystemVariables

    @property
    def arguments(self) -> tuple[Value, ...]:
        """The argument registers."""
        return self.registers.arguments

    def set_result(self, value: Value | int) -> None:
        """Write `value` to the result register."""
        self.cpu[self.registers.result] = value

    def call_host(self, function: Callable[..., object], *arguments: Value) -> HostResults:
        """Return the results of `function`, which gets the run's `Process` and then `arguments`."""
        return HostResults(self.cpu.call_host(INT, function, Value(self.variables.process), *arguments))


class FastPath(NamedTuple):
    """A case of a service that needs no host function, and so runs in native code."""

    # Returns the boolean under which `emit` is equivalent to the service. It must record nothing.
    get_condition: Callable[[Call], Value]
    emit: Callable[[Call], None]


class Service(NamedTuple):
    """A system call service, independent of its number and of the machine's registers."""

    name: str
    # A template, in which `{0}` to `{4}` and the fields of `descriptions.RegisterNames` stand for registers.
    description: str
    emit: Callable[[Call], None]
    fast_path: FastPath | None = None


def declare_service(
    name: str, description: str, fast_path: FastPath | None = None
) -> Callable[[Callable[[Call], None]], Service]:
    """Return a decorator that turns an `emit` function into a service with the other fields of `Service`."""
    return lambda emit: Service(name, description, emit, fast_path)


class ServiceTable(dict[int, Service]):
    """The services by number."""

    def __init__(self, services: Mapping[int, Service], unknown_service: Service) -> None:
        """Hold `services`. Every other number selects `unknown_service`."""
        super().__init__(sorted(services.items()))
        self.unknown_service = unknown_service


class Convention(NamedTuple):
    """The system calls of one program."""

    services: ServiceTable
    registers: CallRegisters
    # Whether the program starts with Linux's arguments, environment and auxiliary vector on its stack.
    uses_linux_stack: bool = False
