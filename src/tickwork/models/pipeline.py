"""The five-stage pipeline. It counts stalls, from which the cycles follow.

An instruction's latency is the number of cycles by which it would stall the most demanding consumer directly
after it. A consumer that needs its operand in a later stage has that many cycles of slack. The state is a
scoreboard: for each remaining latency, a bit mask of the registers that have at least that much left. The
masks are constants inside a basic block, so constant propagation decides most hazards at compile time.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tickwork.instruments.counters import increment_element, increment_variable, read_elements
from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.nodes import Const, Load, Var
from tickwork.ir.operations import BOOL, INT, WORD
from tickwork.isa.dependences import ControlKind, Dependences
from tickwork.isa.values import Value
from tickwork.models.settings import PipelineSettings
from tickwork.models.storage import Counter, EventCounter, ModelStorage

STAGES = "IF", "ID", "EX", "MEM", "WB"
_MISPREDICTION_COSTS = {"id": 1, "ex": 2, "mem": 3}
_DIRECT_JUMP_COST = 1
# Without forwarding, a consumer's ID waits for the producer's WB.
_REGISTER_FILE_LATENCY = 2
_REGISTERS_PER_MASK = 63


class Pipeline:
    """The pipeline with `settings`, for a machine with `register_count` variables."""

    name = "pipeline"

    def __init__(
        self,
        settings: PipelineSettings,
        storage: ModelStorage,
        register_count: int,
        has_delay_slots: bool,
        mispredictions: Counter,
        memory_stalls: Counter,
    ) -> None:
        """Declare the state in `storage`. The other models count `mispredictions` and `memory_stalls`."""
        self.settings = settings
        self._memory_stalls = memory_stalls
        self._has_forwarding = settings.forwarding == "on"
        self._has_delay_slots = has_delay_slots
        # The slack of an operand that is needed at the start of EX.
        self._execute_slack = 1 if self._has_forwarding and settings.branch == "id" else 0
        max_latency = self._execute_slack + 1 if self._has_forwarding else _REGISTER_FILE_LATENCY
        self._mask_count = -(-register_count // _REGISTERS_PER_MASK)
        self._scoreboard = {
            latency: [storage.add_variable(f"pending{latency}_{index}") for index in range(self._mask_count)]
            for latency in range(1, max_latency + 1)
        }
        # The bubbles that follow the next instruction, which is in a delay slot.
        self._deferred_bubbles = storage.add_variable("deferred_bubbles", WORD)
        self._instructions = storage.add_variable("instructions")
        self._data_stalls = EventCounter(storage, "data_stalls")
        self._jump_stalls = storage.add_variable("jump_stalls")
        self._control_stalls = Counter(self._jump_stalls) + mispredictions * self.get_control_cost(
            ControlKind.BRANCH
        )
        self._instruction_control_stalls = storage.add_instruction_array("control stalls")

    @property
    def counters(self) -> dict[str, Counter]:
        """The results, by name."""
        stalls = self._data_stalls.counter + self._control_stalls + self._memory_stalls
        return {
            "instructions": Counter(self._instructions),
            "cycles": Counter(self._instructions, constant=len(STAGES) - 1) + stalls,
            "data_stalls": self._data_stalls.counter,
            "control_stalls": self._control_stalls,
            "memory_stalls": self._memory_stalls,
        }

    def read_instruction_counts(self, values: Sequence[Any]) -> dict[str, list[int]]:
        """Return the data and control stalls of each instruction in the profiled run with `values`."""
        assert self._instruction_control_stalls
        return {
            "data_stalls": self._data_stalls.read_instruction_counts(values),
            "control_stalls": read_elements(self._instruction_control_stalls, values),
        }

    def get_latency(self, producer: Dependences) -> int:
        """Return the latency of the destinations of `producer`."""
        if not self._has_forwarding:
            return _REGISTER_FILE_LATENCY
        return self._execute_slack + (1 if isinstance(producer.access, Load) else 0)

    def get_control_cost(self, control: ControlKind) -> int:
        """Return the cycles that are lost after an instruction with `control`, if it is mispredicted."""
        if control is ControlKind.NONE:
            return 0
        cost = (
            _DIRECT_JUMP_COST
            if control is ControlKind.DIRECT_JUMP
            else _MISPREDICTION_COSTS[self.settings.branch]
        )
        return cost - 1 if self._has_delay_slots else cost

    def get_slacks(self, consumer: Dependences) -> dict[Var, int]:
        """Return the slack of each register that `consumer` reads."""
        is_resolved_early = consumer.control in (ControlKind.BRANCH, ControlKind.INDIRECT_JUMP)
        stored_slack = self._execute_slack + 1 if self._has_forwarding else 0
        slacks = dict.fromkeys(consumer.stored_sources, stored_slack)
        return slacks | dict.fromkeys(consumer.sources, 0 if is_resolved_early else self._execute_slack)

    def emit_instruction(
        self, step: StepInstrumenter, instruction: Dependences, is_mispredicted: Value, index: int
    ) -> None:
        """Make `step` count `instruction`, which has `index`. A branch costs cycles if `is_mispredicted`."""
        data_stalls = self._compute_data_stalls(self.get_slacks(instruction))
        control_cost = self.get_control_cost(instruction.control)
        control_stalls = Value(Const(control_cost, WORD))
        if instruction.control is ControlKind.BRANCH:
            control_stalls = is_mispredicted.select(control_stalls, 0)
        else:
            increment_variable(step, self._jump_stalls, control_cost)
        bubbles = control_stalls
        if self._has_delay_slots:
            bubbles = Value(self._deferred_bubbles)
            step[bubbles] = control_stalls
        self._advance_scoreboard(step, instruction, data_stalls, bubbles)
        increment_variable(step, self._instructions)
        self._data_stalls.emit_events(step, index, data_stalls)
        increment_element(step, self._instruction_control_stalls, index, control_stalls)

    def _compute_data_stalls(self, slacks: Mapping[Var, int]) -> Value:
        """Return the cycles for which an instruction waits, if it reads the registers in `slacks`."""
        stalls = Value(Const(0, WORD))
        for stall_count in self._scoreboard:
            must_stall = Value(Const(0, BOOL))
            for latency, pending_masks in self._scoreboard.items():
                registers = [register for register, slack in slacks.items() if latency - slack == stall_count]
                for pending, mask in zip(pending_masks, self._build_masks(registers), strict=True):
                    if mask:
                        must_stall |= Value(pending) & mask != 0
            stalls = must_stall.select(stall_count, stalls)
        return stalls

    def _advance_scoreboard(
        self, step: StepInstrumenter, instruction: Dependences, data_stalls: Value, bubbles: Value
    ) -> None:
        """Make `step` update the masks. `data_stalls` precede `instruction`, and `bubbles` follow it."""
        written_masks = self._build_masks(instruction.destinations)
        for latency, pending_masks in self._scoreboard.items():
            is_pending = bubbles <= self.get_latency(instruction) - latency
            for index, pending in enumerate(pending_masks):
                mask = is_pending.select(Value(Const(written_masks[index], INT)), 0)
                # No latency exceeds 2, so an older result is still pending only if just one cycle passes.
                if older_masks := self._scoreboard.get(latency + 1):
                    mask |= (data_stalls + bubbles == 0).select(Value(older_masks[index]), 0)
                step[Value(pending)] = mask

    def _build_masks(self, registers: Iterable[Var]) -> list[int]:
        """Return the bit masks that stand for `registers`."""
        masks = [0] * self._mask_count
        for register in registers:
            index, bit = divmod(register.slot, _REGISTERS_PER_MASK)
            masks[index] |= 1 << bit
        return masks
