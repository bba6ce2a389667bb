"""Computes the shadows of the expressions of one step, and adds shadows to its loads and stores."""

from tickwork.instruments import CLEAN_PACKED_SHADOW
from tickwork.instruments.byte_shadows import (
    add_shadow_operands,
    add_shadow_results,
    compute_load_shadow,
    compute_word_masks,
)
from tickwork.instruments.definedness import (
    MaskedValue,
    merge_conservatively,
    propagate_mask,
)
from tickwork.instruments.instrumentation import get_next_temp_number
from tickwork.instruments.shadows import (
    CLEAN_SHADOW,
    Shadow,
    pack_shadow,
    select_origin,
    unpack_shadow,
)
from tickwork.ir import nodes
from tickwork.ir.nodes import Apply, Expression, Step, Temp
from tickwork.ir.operations import INT
from tickwork.isa.values import Value

# A rule repeats its operands' masks, so a precise mask grows exponentially with the depth of its expression.
# In a larger expression, any undefined source makes the whole value undefined.
_MAX_PRECISE_NODES = 24


def _is_small(value: Expression) -> bool:
    """Return whether `value` has few enough nodes for a mask that is precise to the bit."""
    return sum(1 for _ in nodes.walk_expressions([value])) <= _MAX_PRECISE_NODES


class StepShadows:
    """Computes the shadows of the expressions of one step, whose actions it is given in order."""

    def __init__(self, step: Step, register_shadows: dict[Expression, Shadow]) -> None:
        self._step = step
        self._register_shadows = register_shadows
        self._load_shadows: dict[Expression, Shadow] = {}
        # The results of the actions so far. A mask may read only these temporaries.
        self._available_temps: set[Temp] = set()
        self._let_values: dict[Expression, Expression] = {}

    def instrument_action(self, action: nodes.Action, load_site: int) -> nodes.Action:
        """Return `action`, which also loads or stores a shadow if it accesses memory.

        `load_site` is the site number for the origin of a word that was never written.
        """
        match action:
            case nodes.Load(result, address):
                packed = Temp(get_next_temp_number(self._step) + len(self._load_shadows), INT)
                self._load_shadows[result] = unpack_shadow(Value(packed), load_site, Value(address))
                self._available_temps.add(result)
                return action._replace(shadow=packed, likely_shadow=CLEAN_PACKED_SHADOW)
            case nodes.Store(_, value):
                return action._replace(shadow=pack_shadow(self.compute_shadow(value)).expression)
            case nodes.Let(result, value):
                self._let_values[result] = value
                self._available_temps.add(result)
        return action

    def find_sources(self, value: Expression) -> dict[Expression, Shadow]:
        """Return the registers and loaded words that `value` is computed from, with their shadows."""
        return {
            source: shadow
            for source in self._step.find_sources(value)
            if (shadow := self._get_shadow(source)) is not None
        }

    def compute_shadow(self, value: Expression) -> Shadow:
        """Return the shadow of `value`."""
        if shadow := self._get_shadow(value):
            return shadow
        if sources := self.find_sources(value):
            return Shadow(self.compute_mask(value), select_origin(list(sources.values())))
        return CLEAN_SHADOW

    def compute_mask(self, value: Expression) -> Value:
        """Return the mask of the undefined bits of `value`."""
        if shadow := self._get_shadow(value):
            return shadow.mask
        value = self._let_values.get(value, value)
        if isinstance(value, Apply) and self._can_evaluate(value) and _is_small(value):
            operands = [MaskedValue(Value(operand), self.compute_mask(operand)) for operand in value.operands]
            return propagate_mask(value.operation, operands)
        return merge_conservatively([shadow.mask for shadow in self.find_sources(value).values()])

    def _get_shadow(self, value: Expression) -> Shadow | None:
        return self._register_shadows.get(value) or self._load_shadows.get(value)

    def _can_evaluate(self, value: Expression) -> bool:
        """Return whether the actions so far have computed every temporary in `value`."""
        temps = (node for node in nodes.walk_expressions([value]) if isinstance(node, Temp))
        return self._available_temps.issuperset(temps)


class ByteStepShadows(StepShadows):
    """The same for byte-addressed memory. It keeps the two words of a 64-bit access apart."""

    def __init__(self, step: Step, register_shadows: dict[Expression, Shadow]) -> None:
        super().__init__(step, register_shadows)
        self._loads: dict[Expression, nodes.Load] = {}

    def instrument_action(self, action: nodes.Action, load_site: int) -> nodes.Action:
        match action:
            case nodes.Load(result):
                load = add_shadow_results(action, get_next_temp_number(self._step) + 2 * len(self._loads))
                self._loads[result] = load
                self._load_shadows[result] = compute_load_shadow(load, load_site)
                self._available_temps.add(result)
                return load
            case nodes.Store(_, value):
                return add_shadow_operands(
                    action, self._compute_word_masks(value), self.compute_shadow(value).origin
                )
        return super().instrument_action(action, load_site)

    def compute_mask(self, value: Expression) -> Value:
        match value:
            case Apply(operation, (operand,)) if (
                operation.name in ("wrap", "high") and operand in self._loads
            ):
                low_mask, high_mask = self._compute_word_masks(operand)
                return high_mask if operation.name == "high" else low_mask
        return super().compute_mask(value)

    def _compute_word_masks(self, value: Expression) -> list[Value]:
        """Return the mask of each word of `value`, with the low word first."""
        if value.type is not INT:
            return [self.compute_mask(value)]
        if value in self._loads:
            return compute_word_masks(self._loads[value])
        if isinstance(value, Apply) and value.operation.name == "pack":
            return list(map(self.compute_mask, value.operands))
        return [self.compute_mask(value)] * 2
