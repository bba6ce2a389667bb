"""The services that give the sequences of `java.util.Random`, a linear congruential generator of 48 bits.

The generator that was used last is in variables, so drawing from it is native code. The host swaps in that
of another stream. All unseeded streams share one generator, because programs often leave the previous result
in the register of the stream number.
"""

__lazy_modules__ = ["tickwork.isa.floats"]

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from tickwork import limits
from tickwork.ir.nodes import Const, Status, StopReason
from tickwork.ir.operations import INT, WORD, WORD_MASK, WORD_MAX, to_word
from tickwork.isa.floats import DOUBLE, SINGLE
from tickwork.isa.values import Value
from tickwork.syscalls.convention import Call, FastPath, Service, declare_service
from tickwork.syscalls.process import Process, ServiceError, create_fault, host_function
from tickwork.syscalls.variables import SystemVariables

_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 11
_STATE_MASK = 2**48 - 1
# An odd constant that spreads the bits of a run's seed, so that nearby seeds start with unrelated numbers.
_SEED_SCRAMBLER = 0x9E3779B97F4A7C15


class _State(NamedTuple):
    """The two words of a generator. Only the low 16 bits of `high` are significant."""

    low: Value
    high: Value

    def advance(self) -> _State:
        """Return the next state."""
        low = self.low * to_word(_MULTIPLIER) + _INCREMENT
        carry = low.is_less_unsigned(_INCREMENT).as_word()
        high = (
            self.low.multiply_high(to_word(_MULTIPLIER), is_signed=False)
            + self.low * (_MULTIPLIER >> 32)
            + self.high * to_word(_MULTIPLIER)
            + carry
        )
        return _State(low, high)

    def get_top_bits(self, bit_count: int) -> Value:
        """Return the `bit_count` most significant bits, of which there may be up to 32."""
        return ((self.high << 16) | (self.low >> 16)) >> (32 - bit_count)


def _split_state(state: int) -> tuple[int, int]:
    """Return the low and high words of `state`."""
    return to_word(state), state >> 32


def initialize_generator(process: Process, variables: SystemVariables, values: list[Any]) -> None:
    """Store the unseeded generator of `process`, which follows from the run's seed, in `values`."""
    state = (process.host.seed + 1) * _SEED_SCRAMBLER >> 16 & _STATE_MASK
    values[variables.random_low.slot], values[variables.random_high.slot] = _split_state(state)


def _save_generator(process: Process, stream: int, low: int, high: int) -> None:
    """Store the words `low` and `high` as the generator of `stream` in `process`."""
    process.generators[stream if stream in process.generators else None] = (
        high << 32 | low & WORD_MASK
    ) & _STATE_MASK


@host_function
def seed_generator(
    process: Process, old_stream: int, low: int, high: int, stream: int, seed: int
) -> tuple[int, int]:
    """Save `low` and `high` for `old_stream`, and return the words of `stream` with `seed`."""
    if stream not in process.generators and len(process.generators) > limits.MAX_RANDOM_STREAMS:
        reason = f"the program seeds more than {limits.MAX_RANDOM_STREAMS:,} random number streams"
        raise ServiceError(StopReason(Status.LIMIT, reason, "the first argument is the stream, not the seed"))
    _save_generator(process, old_stream, low, high)
    process.generators[stream] = (seed ^ _MULTIPLIER) & _STATE_MASK
    return _split_state(process.generators[stream])


@host_function
def select_generator(
    process: Process, old_stream: int, low: int, high: int, stream: int, bound: int = 1
) -> tuple[int, int]:
    """Save `low` and `high` for `old_stream`, and return the words of `stream`.

    The draws that Java rejects as biased for an integer below `bound` are skipped.
    """
    if bound <= 0:
        raise create_fault(f"the upper bound of a random integer must be positive, but it is {bound}")
    _save_generator(process, old_stream, low, high)
    state = process.generators[stream if stream in process.generators else None]
    while True:
        next_state = (state * _MULTIPLIER + _INCREMENT) & _STATE_MASK
        bits = next_state >> 17
        if bits - bits % bound + bound - 1 <= WORD_MAX:
            return _split_state(state)
        state = next_state


def _get_state(call: Call) -> _State:
    return _State(Value(call.variables.random_low), Value(call.variables.random_high))


def _set_state(call: Call, state: _State) -> None:
    call.cpu[Value(call.variables.random_low)] = state.low
    call.cpu[Value(call.variables.random_high)] = state.high


def _switch_stream(call: Call, function: Callable[..., object], argument_count: int) -> _State:
    """Return the state that the host's `function` gives for `argument_count` arguments of `call`."""
    stream = Value(call.variables.random_stream)
    results = call.call_host(function, stream, *_get_state(call), *call.arguments[:argument_count])
    call.cpu[stream] = call.arguments[0]
    return _State(results.get_word(0), results.get_word(1))


def _is_stream_loaded(call: Call) -> Value:
    """Return whether the variables hold the generator of the stream that `call` names."""
    difference = call.arguments[0] ^ Value(call.variables.random_stream)
    return (difference & Value(call.variables.random_stream_mask)) == 0


def _is_draw_accepted(call: Call) -> Value:
    """Return whether `call` can take an integer below its bound from the next state in the variables."""
    bound = call.arguments[1]
    bits = _get_state(call).advance().get_top_bits(31)
    is_unbiased = bits - bits.remainder(bound, is_signed=False) + bound - 1 >= 0
    return _is_stream_loaded(call) & (bound > 0) & is_unbiased


def _declare_draw(
    name: str, description: str, has_bound: bool = False
) -> Callable[[Callable[[Call, _State], _State]], Service]:
    """Return a decorator for a function that writes a result from a state, and returns the last state.

    It makes the service `name` with `description`. With `has_bound`, the second argument is a bound.
    """

    def create_service(draw: Callable[[Call, _State], _State]) -> Service:
        def emit_native_draw(call: Call) -> None:
            _set_state(call, draw(call, _get_state(call).advance()))

        def emit_draw(call: Call) -> None:
            state = _switch_stream(call, select_generator, 2 if has_bound else 1)
            _set_state(call, draw(call, state.advance()))

        condition = _is_draw_accepted if has_bound else _is_stream_loaded
        return Service(name, description, emit_draw, FastPath(condition, emit_native_draw))

    return create_service


@declare_service("set_seed", "Seeds the random number stream {0} with {1}.")
def set_seed_service(call: Call) -> None:
    _set_state(call, _switch_stream(call, seed_generator, 2))
    call.cpu[Value(call.variables.random_stream_mask)] = -1


@_declare_draw("random_int", "Returns a random word of the stream {0} in {0}.")
def random_int_service(call: Call, state: _State) -> _State:
    call.cpu[call.arguments[0]] = state.get_top_bits(32)
    return state


@_declare_draw(
    "random_int_range",
    "Returns a random integer of the stream {0}, from 0 to below {1}, in {0}.",
    has_bound=True,
)
def random_int_range_service(call: Call, state: _State) -> _State:
    bound = call.arguments[1]
    bits = state.get_top_bits(31)
    is_power_of_two = (bound & (bound - 1)) == 0
    scaled = (bits << 1).multiply_high(bound, is_signed=False)
    call.cpu[call.arguments[0]] = is_power_of_two.select(scaled, bits.remainder(bound, is_signed=False))
    return state


@_declare_draw(
    "random_float", "Returns a random single of the stream {0}, from 0 to below 1, in {float_result}."
)
def random_float_service(call: Call, state: _State) -> _State:
    scale = Value(Const(struct.unpack("<i", struct.pack("<f", 2.0**-24))[0], WORD))
    fraction = SINGLE.multiply(SINGLE.from_word(state.get_top_bits(24)).value, scale).value
    call.registers.write_single(call.cpu, fraction)
    return state


def _scale_to_double(integer: Value, exponent: int) -> Value:
    """Return the double that is the word `integer` times 2 to the power of `exponent`."""
    scale = Value(Const(struct.unpack("<q", struct.pack("<d", 2.0**exponent))[0], INT))
    return DOUBLE.multiply(DOUBLE.from_word(integer).value, scale).value


@_declare_draw(
    "random_double", "Returns a random double of the stream {0}, from 0 to below 1, in {float_result}."
)
def random_double_service(call: Call, state: _State) -> _State:
    next_state = state.advance()
    upper = _scale_to_double(state.get_top_bits(26), -26)
    lower = _scale_to_double(next_state.get_top_bits(27), -53)
    call.registers.write_double(call.cpu, DOUBLE.add(upper, lower).value)
    return next_state
