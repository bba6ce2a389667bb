"""Starts a run at one function of a program, with the calling convention of the machine's ABI."""

from collections.abc import Sequence
from copy import copy

from tickwork.assembler.image import ProgramImage
from tickwork.ir.nodes import Var
from tickwork.ir.operations import WORD_MASK, to_word
from tickwork.isa.assembly import Assembly
from tickwork.isa.functions import Call, CallContext, CallingConvention, find_function
from tickwork.isa.register_calls import CallTarget, RegisterCall
from tickwork.risc.abi import Abi
from tickwork.risc.program import LoadedProgram

_DATA_ALIGNMENT = 16


def select_function(program: LoadedProgram, name: str) -> ProgramImage:
    """Return the image of `program` with its start at the label `name`, or raise `UsageError`."""
    symbols = {
        symbol.name: symbol
        for symbol in sorted(program.image.symbols, key=lambda symbol: symbol.is_global)
        if not symbol.is_temporary and program.text.find_index(symbol.address) is not None
    }
    image = copy(program.image)
    image.called_function = find_function(name, symbols, ignores_case=False)
    return image


def start_function_call(
    assembly: Assembly, program: LoadedProgram, heap_break: Var, call: Call, context: CallContext
) -> RegisterCall:
    """Start `call` in the run `context` of `assembly`, which has `program`.

    Strings and lists are allocated on the heap, whose end is in the variable `heap_break`.
    """
    values = context.state.values
    image = program.image
    assert image.called_function
    # The start-up code of an executable, which sets the global pointer, does not run.
    if global_pointer := image.find_symbol("__global_pointer$"):
        values[program.abi.global_pointer.slot] = to_word(global_pointer.address)
    heap_end = values[heap_break.slot] & WORD_MASK
    target = CallTarget(
        assembly,
        image.called_function.name,
        _create_convention(program.abi),
        program.text.blocks[-1].first_pc,
        heap_end + -heap_end % _DATA_ALIGNMENT,
        image.string_encoding,
    )
    active_call = RegisterCall(target, call, context)
    values[heap_break.slot] = to_word(active_call.data_end)
    return active_call


def _create_convention(abi: Abi) -> CallingConvention:
    general_registers = next(iter(abi.groups.values()))

    def list_names(registers: Sequence[Var], is_general: bool) -> list[str]:
        return [register.name for register in registers if (register in general_registers) == is_general]

    return CallingConvention(
        args=list_names(abi.arguments, is_general=True),
        result=abi.results[0].name,
        return_address=abi.return_address.name,
        stack_pointer=abi.stack_pointer.name,
        saved=[register.name for register in (*abi.callee_saved, abi.global_pointer)],
        float_args=list_names(abi.float_arguments or abi.arguments, is_general=False),
        float_result=list_names(abi.results, is_general=False)[0],
        stack_offset=abi.argument_home_bytes,
    )
