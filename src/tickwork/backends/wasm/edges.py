"""Emits the edges of a function's control-flow graph, and its exits.

Control flow. The loop forest is emitted in order, as in the Stackifier algorithm. Each node is preceded by
the end of a `block` that is labelled with its address, so a forward edge is a `br` to that label. Each loop
is a `loop` with the label `("loop", header)`, for its back edges.

Fuel. The cost of the steps along a path is summed at compile time, as `pending_fuel`. It is subtracted from
the fuel only where paths with different sums merge, and at loop headers. A loop header tests the fuel, and so
does the `linkage` at each entry and after each call.

Side entries. WebAssembly cannot branch into the middle of a loop, so such an edge goes to the loop's header.
It first subtracts a tag, `(target + 1) << 32`, which makes the fuel negative. The header's fuel check then
takes its slow path, which decodes the tag and continues towards the target. So side entries cost the loop
nothing. This serves recursion that is compiled to jumps, irreducible loops, and on-stack replacement.

Loop summaries. A summary is tried on the edges into its loop and not on its own back edge, so a failed
attempt costs little. Loops can share a header, so a cheap summary is also tried on the other back edges.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from tickwork.analysis.loop_forest import ForestNode, Loop, get_header
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import FunctionBody, Op, i32_const, i64_const
from tickwork.backends.wasm.linkage import DEOPTIMIZATION_LABEL, Linkage
from tickwork.backends.wasm.loop_layout import LoopLayout
from tickwork.backends.wasm.loop_summaries import emit_loop_summary
from tickwork.backends.wasm.memory import AvailableChecks
from tickwork.backends.wasm.region import CompilationRegion
from tickwork.backends.wasm.steps import StepEmitter
from tickwork.backends.wasm.variables import NO_PROMOTION, Promotion
from tickwork.ir.loop_summary import LoopSummary
from tickwork.ir.nodes import Step, Var

# Each attempt to apply a loop summary is emitted inline, so their number per function is limited.
_MAX_SUMMARY_SITES = 200
# A summary is cheap if it has at most this many precondition actions.
_MAX_CHEAP_SUMMARY_ACTIONS = 5


class EdgeEmitter:
    """Emits the edges between the blocks of `region`, which `layout` arranges, and tracks their labels."""

    def __init__(
        self,
        body: FunctionBody,
        region: CompilationRegion,
        layout: LoopLayout,
        steps: StepEmitter,
        linkage: Linkage,
        accessor: ContextAccessor,
    ) -> None:
        """Emit into `body`, through `steps` and `linkage`. `accessor` locates the VM context."""
        self._body = body
        self._region = region
        self._layout = layout
        self._steps = steps
        self._translator = steps.translator
        self._variables = steps.variables
        self._linkage = linkage
        self._fuel = linkage.fuel
        self._target = linkage.target
        self._accessor = accessor
        self.summaries: dict[int, list[LoopSummary]] = {}
        for summary in region.loop_summaries:
            self.summaries.setdefault(summary.header, []).append(summary)
        # The headers whose summaries are all too expensive to try on a back edge.
        self.entry_summary_headers = {
            header for header, summaries in self.summaries.items() if not any(map(_is_cheap, summaries))
        }
        self._remaining_summary_sites = _MAX_SUMMARY_SITES

        # For each label that has been branched to: its pending fuel, which the first branch decides; the
        # constants to backpatch with that amount; and the checks and locals that are valid on every edge.
        self._pending_fuel: dict[object, int] = {}
        self._fuel_fixups: dict[object, list[int]] = {}
        self._available_checks: dict[object, AvailableChecks] = {}
        self._valid_variables: dict[object, frozenset[Var]] = {}
        # The promotion of the code at each open label.
        self._promotions: dict[object, Promotion] = {}
        # The label of the code that stores the current promotion's dirty variables, and then deoptimizes.
        self._deoptimization_label: object = DEOPTIMIZATION_LABEL
        self.open_loops: tuple[Loop, ...] = ()
        # The header of the current loop, if another unrolled copy follows. A back edge then leads forward.
        self.next_copy_header: int | None = None

    @contextmanager
    def open_loop(self, loop: Loop, promotion: Promotion) -> Iterator[None]:
        """Emit a `loop` for `loop` around the code of this context, which has `promotion`."""
        variables = self._variables
        outer_promotion = variables.promotion
        outer_deoptimization_label = self._deoptimization_label
        variables.emit_transition(promotion)
        variables.promotion = promotion
        variables.valid_variables = promotion.variables
        if promotion.dirty_variables != outer_promotion.dirty_variables:
            self._deoptimization_label = object()
            self._body.begin_block(self._deoptimization_label)

        label = "loop", loop.header
        self.open_loops += (loop,)
        self.open_label(label, Op.LOOP)
        self._pending_fuel[label] = 0
        yield
        self._body.end_block(label)
        self.open_loops = self.open_loops[:-1]

        if self._deoptimization_label is not outer_deoptimization_label:
            self._body.emit_code(Op.UNREACHABLE)
            self._body.end_block(self._deoptimization_label)
            with self._body.emit_cold_block():
                variables.emit_stores(promotion.dirty_variables)
                self._body.emit_branch(DEOPTIMIZATION_LABEL)
            self._deoptimization_label = outer_deoptimization_label
        variables.promotion = outer_promotion

    def open_labels(self, forest: Sequence[ForestNode]) -> None:
        """Open a `block` for each node of `forest`, nested so that the first node's block ends first."""
        for node in reversed(forest):
            self.open_label(get_header(node))

    def open_label(self, label: object, opcode: bytes = Op.BLOCK) -> None:
        """Open a block named `label` with `opcode`, for code that has the current promotion."""
        self._body.begin_block(label, opcode)
        self._promotions[label] = self._variables.promotion

    def bind_label(self, label: int) -> int:
        """End the block named `label`, restore its checks and valid locals, and return its pending fuel."""
        self._body.end_block(label)
        pending_fuel = self._pending_fuel.pop(label, 0)
        self._translator.available = self._available_checks.pop(label, AvailableChecks())
        self._variables.valid_variables = self._valid_variables.pop(
            label, self._variables.promotion.variables
        )
        for offset in self._fuel_fixups.pop(label, ()):
            self._body.patch_i64_constant(offset, pending_fuel)
        return pending_fuel

    def get_label(self, target: int) -> object:
        """Return the label for an edge to `target`. For a side entry, it is that of the loop to enter."""
        for depth, loop in enumerate(self._layout.enclosing_loops.get(target, ())):
            if depth >= len(self.open_loops) or self.open_loops[depth] is not loop:
                return loop.header
            if target == loop.header and target != self.next_copy_header:
                return "loop", target
        return target

    def emit_edge(self, target: int, pending_fuel: int, source: Step | None) -> None:
        """Emit the edge to `target` from the step `source`, or from the prologue if that is None.

        It is a branch, or a tail call if the label is out of scope.
        """
        # A summary between two unrolled copies would invalidate the checks that were hoisted above them.
        if target in self.summaries and target != self.next_copy_header:
            self._emit_summaries(target, pending_fuel, source)
        label = self.get_label(target)
        if not self._body.is_in_scope(label):
            assert source
            self.emit_departure(pending_fuel)
            self._body.emit_code(i32_const(self._region.get_origin(target)), self._target.set)
            self._linkage.emit_tail_call(self._region.get_origin(source.address))
            return
        available = self._translator.available
        self._available_checks[label] = available.intersect_with(self._available_checks.get(label, available))
        is_side_entry = label not in (target, ("loop", target))
        tag = (target + 1) << 32 if is_side_entry else 0
        self.emit_fuel_charge(tag + pending_fuel - self._pending_fuel.setdefault(label, pending_fuel))
        self._emit_local_branch(label)

    def emit_side_entry(self, target: int) -> None:
        """Branch towards the block at `target`, whose tag is in the fuel. The last branch removes the tag."""
        body = self._body
        label = self.get_label(target)
        body.emit_code(self._fuel.get)
        if label == target:
            body.emit_code(Op.I32_WRAP_I64, Op.I64_EXTEND_I32_S)
        # The code at the label will charge its pending fuel, which this path has not consumed. So that amount
        # is refunded here. It is backpatched, because the ordinary edges that decide it are emitted later.
        self._fuel_fixups.setdefault(label, []).append(body.reserve_i64_constant())
        body.emit_code(Op.I64_ADD, self._fuel.set)
        self._available_checks[label] = AvailableChecks()
        self._emit_local_branch(label)

    def _emit_local_branch(self, label: object) -> None:
        """Emit the loads and stores that the promotion at `label` needs, and a branch to it."""
        variables = self._variables
        valid_before = variables.valid_variables
        variables.emit_transition(self._promotions[label])
        valid_after = variables.valid_variables
        self._valid_variables[label] = valid_after & self._valid_variables.get(label, valid_after)
        variables.valid_variables = valid_before
        self._body.emit_branch(label)

    def _emit_summaries(self, header: int, pending_fuel: int, source: Step | None) -> None:
        """Emit the loop summaries that are worth trying on the edge from the step `source` to `header`."""
        self._translator.available = AvailableChecks()
        valid_variables = self._variables.valid_variables
        source_address = self._region.get_origin(source.address) if source else -1
        for summary in self.summaries[header]:
            # An edge from a lower address is assumed to enter the loop, and any other to be a back edge.
            is_worthwhile = source_address != summary.latch and (
                source_address < header or _is_cheap(summary)
            )
            if is_worthwhile and self._remaining_summary_sites > 0:
                self._remaining_summary_sites -= 1
                deoptimize = partial(self.emit_deoptimization, header, pending_fuel)
                emit_loop_summary(summary, self._body, self._steps, self._accessor, deoptimize)
                self._variables.valid_variables = valid_variables
        # A summary's writes are conditional, so what they added to the address analysis is discarded.
        self._translator.available = AvailableChecks()

    def emit_deoptimization(self, address: int, pending_fuel: int, prologue: bytes = b"") -> None:
        """Emit the code `prologue`, and an exit before the step at `address`."""
        self._body.emit_code(prologue, i32_const(self._region.get_origin(address)), self._target.set)
        self._variables.emit_postponed_stores()
        self.emit_fuel_charge(pending_fuel)
        self._body.emit_branch(self._deoptimization_label)

    def emit_departure(self, pending_fuel: int) -> None:
        """Charge `pending_fuel` and store the dirty variables, before control passes to another function."""
        self.emit_fuel_charge(pending_fuel)
        self._variables.emit_transition(NO_PROMOTION)

    def emit_fuel_charge(self, amount: int) -> None:
        """Subtract `amount`, which may be negative, from the fuel."""
        if amount:
            self._body.emit_code(self._fuel.get, i64_const(amount), Op.I64_SUB, self._fuel.set)


def _is_cheap(summary: LoopSummary) -> bool:
    """Return whether the preconditions of `summary` are few enough to test on a back edge."""
    return len(summary.precondition_actions) <= _MAX_CHEAP_SUMMARY_ACTIONS
