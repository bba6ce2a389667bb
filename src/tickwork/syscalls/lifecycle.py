"""The services that end the program, and the one for a number that has no service."""

from tickwork.isa.values import Value
from tickwork.syscalls.convention import Call, declare_service
from tickwork.syscalls.process import Process, create_fault, host_function


@declare_service("exit", "Ends the program.")
def exit_service(call: Call) -> None:
    call.cpu.halt("the program exited")


@declare_service("exit_with_code", "Ends the program with the exit code in {0}.")
def exit_with_code_service(call: Call) -> None:
    call.cpu[Value(call.variables.exit_code)] = call.arguments[0]
    call.cpu.halt("the program exited")


@host_function
def reject_number(process: Process, number: int) -> None:
    """Fault in `process`, because no service has `number`."""
    hint = "load the service's number just before the call: an earlier call may have left its result there"
    raise create_fault(f"there is no system call with the number {number}", hint)


@declare_service("unknown", "Faults.")
def unknown_service(call: Call) -> None:
    call.call_host(reject_number, call.registers.number)
