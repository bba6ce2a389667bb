"""Tracks uninitialized bits through registers and memory, and pauses before a step that depends on one.

Every register has two shadow variables, a mask and an origin, which `shadows` describes. `definedness`
computes the mask of each operation's result. This module adds both to a step, together with the checks.
"""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from tickwork.instruments.definedness import (
    DEFINED,
    build_or,
)
from tickwork.instruments.instrumentation import count_pure_actions
from tickwork.instruments.shadows import (
    Shadow,
    decode_origin,
    encode_origin,
)
from tickwork.instruments.step_shadows import ByteStepShadows, StepShadows
from tickwork.ir import nodes
from tickwork.ir.nodes import Expression, Status, Step, StopReason, Var
from tickwork.ir.operations import INT, OBJECT, WORD, WORD_MASK
from tickwork.ir.stream_formats import PrintFormat
from tickwork.isa.assembly import Assembly
from tickwork.isa.frames import VariableTable
from tickwork.isa.values import Value
from tickwork.syntax.diagnostics import quote

_REGISTER_HINT = "it is uninitialized, so its value differs from run to run; give it a value first"
_ZEROED_REGISTER_HINT = "it starts as 0 here, but a program must not rely on that; give it a value first"
_HOST_READ_HINT = "check the address and the length, and that a string ends with a zero byte"


class ShadowVariables(NamedTuple):
    """The two variables that hold the `Shadow` of a register."""

    mask: Var
    origin: Var


class Origin(NamedTuple):
    """Where undefined bits came from: a register, or else a word of memory."""

    register: Var | None = None
    # The address of the step that loaded the word. It is None if the host reads it in the paused step.
    load_address: int | None = None
    # The address of the word, unless it is unknown.
    word_address: int | None = None


class Sanitizer:
    """Instruments the steps of one program, and decodes the pauses that its checks cause."""

    def __init__(self, assembly: Assembly, variables: VariableTable) -> None:
        """Add shadow variables for the registers of `assembly` to `variables`."""
        self._assembly = assembly
        # A long program has many instructions with the same writes, which are instrumented only once.
        self._step_cache: dict[object, Step] = {}
        self._shadow_variables = {
            register: ShadowVariables(
                variables.add_variable(f"mask_of_{register.name}", WORD, register.transient),
                variables.add_variable(f"origin_of_{register.name}", INT, register.transient),
            )
            for register in assembly.variables
            if register.type is not OBJECT
        }
        self._shadows: dict[Expression, Shadow] = {
            register: Shadow(Value(mask), Value(origin))
            for register, (mask, origin) in self._shadow_variables.items()
        }
        # An origin's site numbers start at 1 with the registers, by slot. The steps follow, by address.
        self._first_load_site = 1 + len(assembly.variables)
        # Another instrument may create origins with the site numbers from here on.
        self.site_count = self._first_load_site + len(assembly)

    def get_shadow_variables(self, register: Var) -> ShadowVariables:
        """Return the variables that hold the shadow of `register`."""
        return self._shadow_variables[register]

    def initialize_shadows(self, values: list[Any], initialized_names: Container[str]) -> None:
        """Mark the uninitialized registers in `values` as undefined, except `initialized_names`."""
        for register in self._assembly.loader.uninitialized_registers:
            if register.name not in initialized_names:
                mask, origin = self._shadow_variables[register]
                values[mask.slot] = -1
                values[origin.slot] = encode_origin(1 + register.slot)

    def instrument_step(self, step: Step, check_uses: bool, check_warnings: bool) -> Step:
        """Return `step` with shadow propagation.

        With `check_uses`, it pauses where it would depend on an undefined bit. Without, the registers that
        it depends on become defined, so that one error gives one report. With `check_warnings`, it also
        pauses at the warnings that its instruction declares.
        """
        warnings = step.sanitizer_checks if check_warnings else ()
        if step.actions or not isinstance(step.terminator, nodes.Goto):
            return self._build_step(step, check_uses, warnings)
        key = step.writes, warnings
        cached = self._step_cache.get(key)
        if cached is None:
            cached = self._step_cache[key] = self._build_step(step, check_uses, warnings)
        return step._replace(actions=cached.actions, writes=cached.writes)

    def _build_step(self, step: Step, check_uses: bool, warnings: tuple[nodes.Guard, ...]) -> Step:
        """Instrument `step` as `instrument_step` describes, with `warnings` as additional guards."""
        is_byte_addressed = self._assembly.address_space is not None
        shadows = (ByteStepShadows if is_byte_addressed else StepShadows)(step, self._shadows)
        actions: list[nodes.Action] = []
        writes: dict[Var, Expression] = {}

        def add_uses(node: nodes.Action | nodes.Terminator) -> None:
            """Check the sources of the values that `node` uses, or else mark them as defined."""
            for value, use in _find_uses(node):
                is_defined = shadows.compute_mask(value) == 0
                for source, shadow in shadows.find_sources(value).items():
                    if check_uses:
                        name = (
                            self._assembly.debug_info.get_variable_name(source)
                            if isinstance(source, Var)
                            else None
                        )
                        condition = build_or(shadow.mask == 0, is_defined)
                        stop = StopReason(Status.PAUSED, use, name)
                        actions.append(nodes.Guard(condition.expression, stop, shadow.origin.expression))
                    elif isinstance(source, Var):
                        new_mask = is_defined.select(shadow.mask, DEFINED)
                        writes[self._shadow_variables[source].mask] = new_mask.expression

        def add_action(action: nodes.Action) -> None:
            add_uses(action)
            actions.append(shadows.instrument_action(action, self._first_load_site + step.address))

        # A step cannot pause after a side effect, so the terminator is checked before the first one.
        side_effect_index = count_pure_actions(step)
        for action in step.actions[:side_effect_index]:
            add_action(action)
        add_uses(step.terminator)
        actions += warnings
        for action in step.actions[side_effect_index:]:
            add_action(action)

        for register, value in step.writes:
            if variables := self._shadow_variables.get(register):
                shadow = shadows.compute_shadow(value)
                writes[variables.mask] = shadow.mask.expression
                writes[variables.origin] = shadow.origin.expression
        changes = [(variable, value) for variable, value in writes.items() if value != variable]
        return step._replace(
            actions=tuple(actions), writes=(*step.writes, *changes), allows_undefined_reads=not check_uses
        )

    def get_origin(self, pause: StopReason) -> Origin | None:
        """Return the origin of the undefined bits that caused `pause`, or None if it is a warning."""
        if pause.reported_value is None:
            return None
        site, word_address = decode_origin(pause.reported_value)
        if site == 0:
            return Origin(word_address=word_address or 0)
        if site < self._first_load_site:
            return Origin(register=self._assembly.variables[site - 1])
        return Origin(load_address=site - self._first_load_site, word_address=word_address)

    def create_fault(self, pause: StopReason) -> StopReason | None:
        """Return the fault that explains `pause`, or None if it is a warning."""
        origin = self.get_origin(pause)
        if origin is None:
            return None
        assembly = self._assembly
        # In the pause of a check, `reason` describes the use, and `hint` names the register that is used.
        used_name = pause.hint
        if origin.register:
            origin_name = assembly.debug_info.get_variable_name(origin.register)
            subject = quote(origin_name)
            hint = _ZEROED_REGISTER_HINT if assembly.address_space else _REGISTER_HINT
        else:
            origin_name = None
            subject = describe_word(origin.word_address)
            if assembly.address_space and origin.word_address is not None:
                subject = f"the memory at address {origin.word_address & WORD_MASK:#010x}"
            hint = (
                _HOST_READ_HINT if origin.load_address is None else self._describe_load(origin.load_address)
            )
        reason = f"{subject} was never written, but its value {pause.reason}"
        if used_name and used_name != origin_name:
            reason += f", by way of {quote(used_name)}"
        return StopReason(Status.FAULT, reason, hint)

    def _describe_load(self, address: int) -> str:
        """Return the hint for undefined bits that the step at `address` has loaded."""
        assembly = self._assembly
        index = assembly.get_instruction_index(address)
        line = assembly.get_source_location(index)[0].line
        instruction = quote(assembly.disassembler.format_as_written(index))
        return f"line {line} loaded it, with {instruction}; is that the address you meant?"

    def get_mask(self, values: list[Any], register: Var) -> int:
        """Return the unsigned mask of the undefined bits that `register` has in `values`."""
        mask: int = values[self._shadow_variables[register].mask.slot]
        return mask & WORD_MASK

    def list_uninitialized_registers(self, values: list[Any]) -> list[str]:
        """Return the names of the registers that have an undefined bit in `values`."""
        registers = (register for register in self._shadow_variables if not register.transient)
        return [register.name for register in registers if self.get_mask(values, register)]


def describe_word(address: int | None) -> str:
    """Return a description of the word at `address`, which is None if it is unknown."""
    if address is None:
        return "a word of memory"
    return f"the word at address {address} ({address & WORD_MASK:#x})"


def _find_uses(node: nodes.Action | nodes.Terminator) -> Iterator[tuple[Expression, str]]:
    """Yield each value that must be defined for `node`, with the description of the use for a report."""
    match node:
        case nodes.Load() | nodes.Store():
            yield node.address, "forms this address"
        case nodes.Print(value, _, PrintFormat.MEMORY, byte_count) if value:
            yield value, "forms this address"
            if byte_count:
                yield byte_count, "decides how much is printed here"
        case nodes.Print(value, _, PrintFormat.BYTE) if value:
            yield (Value(value) & 0xFF).expression, "is printed here"
        case nodes.HostCall(_, _, arguments):
            yield from ((argument, "is passed to this system call") for argument in arguments)
        case nodes.Print(value) if value:
            yield value, "is printed here"
        case nodes.Guard(condition, stop) if stop.cause is nodes.FaultCause.OVERFLOW:
            yield condition, "is used in this calculation"
        case nodes.Guard(condition, stop) if stop.cause is nodes.FaultCause.UNMAPPED_FETCH:
            yield condition, "decides where this jump goes"
        case nodes.Guard(condition):
            yield condition, "decides whether this instruction faults"
        case nodes.Branch(condition):
            yield condition, "decides this branch"
        case nodes.IndirectJump(target):
            yield target, "decides where this jump goes"
