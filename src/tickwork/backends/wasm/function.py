"""Emits one function of a module: its entries, its loops and its blocks. `edges` connects them."""

from collections.abc import Callable, Sequence, Set
from contextlib import nullcontext
from functools import partial

from tickwork.analysis.calls import is_unconditional_call
from tickwork.analysis.loop_forest import ForestNode, Loop, get_header
from tickwork.backends.wasm.blocks import BasicBlock, BlockMap
from tickwork.backends.wasm.edges import EdgeEmitter
from tickwork.backends.wasm.encoding import Op, i32_const, i64_const
from tickwork.backends.wasm.hammocks import HammockEmitter
from tickwork.backends.wasm.layout import ContextField
from tickwork.backends.wasm.linkage import (
    MISSING_ENTRY_LABEL,
    Linkage,
    create_function_body,
)
from tickwork.backends.wasm.loop_layout import LoopLayout
from tickwork.backends.wasm.loop_predication import LoopPredication, hoist_loop_checks
from tickwork.backends.wasm.memory import AvailableChecks
from tickwork.backends.wasm.promotion import PromotionPlanner
from tickwork.backends.wasm.range_versioning import VersionedLoop, version_loop
from tickwork.backends.wasm.region import CompilationRegion
from tickwork.backends.wasm.steps import ModuleContext, StepEmitter
from tickwork.backends.wasm.unrolling import COLD_PROBABILITY, UnrollPlanner, find_accumulators
from tickwork.ir import nodes
from tickwork.ir.nodes import Step, Var
from tickwork.passes.peepholes import find_edge_constants

# The prior count of an edge that stays in its loop. That of any other edge is 1.
_LOOP_EDGE_PRIOR = 5


class FunctionEmitter:
    """Emits one function. Call `emit_function` once, and then read `body`, `variables` and `max_overrun`."""

    def __init__(
        self, region: CompilationRegion, context: ModuleContext, slot: int, function_index: int
    ) -> None:
        """Prepare the function for `region`, which has `slot` in the table and `function_index`."""
        self.body = create_function_body()
        # An upper bound on the fuel that the function can consume after its last successful fuel check.
        self.max_overrun = 0

        self._region = region
        self._blocks = blocks = region.blocks
        self._accessor = context.accessor
        self._linkage = Linkage(self.body, context.accessor, slot, function_index)
        self._fuel = self._linkage.fuel
        self._target = self._linkage.target
        self._steps = StepEmitter(self.body, context)
        self._translator = self._steps.translator
        self.variables = self._steps.variables
        self._layout = LoopLayout(blocks, region.required_entries)
        self._edges = EdgeEmitter(
            self.body, region, self._layout, self._steps, self._linkage, context.accessor
        )
        self._hammocks = HammockEmitter(self.body, self._steps, self._fuel, self._edges.emit_deoptimization)
        self._unroll_planner = UnrollPlanner(blocks, self._edges.summaries, self._edges.entry_summary_headers)
        self._promotion_planner = PromotionPlanner(blocks, context.float_representations)
        # The addresses at which the function can start.
        self.entries = self._layout.entries - region.origins.keys() - region.plan.copied_addresses

    def emit_function(self) -> None:
        """Emit the prologue, the dispatch to the entry block, all blocks, and the epilogue."""
        body = self.body
        self._linkage.emit_prologue()
        self._edges.open_labels(self._layout.roots)
        if called_entries := sorted(self._region.plan.entries & self.entries):
            main_entry = max(called_entries, key=lambda entry: sum(self._blocks[entry].edge_counts.values()))
            with body.emit_if(self._target.get, i32_const(main_entry), Op.I32_NE, is_cold=True):
                self._emit_entry_switch(self.entries - {main_entry})
            self._emit_assumption_checks(main_entry)
            self._edges.emit_edge(main_entry, 0, None)
        else:
            self._emit_entry_switch(self.entries)
        self._emit_forest(self._layout.roots, self._blocks)
        self._linkage.emit_epilogue()

    def _emit_entry_switch(self, entries: set[int]) -> None:
        """Dispatch on the target address to one of `entries`, each as a side entry, or else exit."""

        def emit_entry(entry: int) -> None:
            with self.body.emit_cold_block():
                self._emit_assumption_checks(entry)
                self._edges.emit_fuel_charge((entry + 1) << 32)
                self._edges.emit_side_entry(entry)

        self.body.emit_switch(self._target, entries, emit_entry, is_cold=True)
        self.body.emit_branch(MISSING_ENTRY_LABEL)

    def _emit_assumption_checks(self, address: int) -> None:
        """Exit unless the constants that are assumed at `address` hold. No variable may be dirty."""
        self._linkage.emit_assumption_checks(
            self._region.propagation.get_assumptions(address), self.variables
        )

    # Loops

    def _emit_forest(self, forest: Sequence[ForestNode], blocks: BlockMap) -> None:
        """Emit the nodes of `forest`, whose labels are open, with the code in `blocks`."""
        for node in forest:
            pending_fuel = self._edges.bind_label(get_header(node))
            if isinstance(node, Loop):
                self._edges.emit_fuel_charge(pending_fuel)
                self._emit_loop(node)
            else:
                self._emit_block(blocks[node], pending_fuel)

    def _emit_loop(self, loop: Loop) -> None:
        """Emit `loop`, with its fast path and its unrolled body."""
        promotion = self._promotion_planner.plan_promotion(loop, self.variables.promotion)
        with self._edges.open_loop(loop, promotion):
            unroll_factor = self._unroll_planner.choose_unroll_factor(loop)
            self._emit_unrolled_body(
                loop.children, self._blocks, unroll_factor, partial(self._emit_loop_prologue, loop)
            )

    def _emit_unrolled_body(
        self,
        children: Sequence[ForestNode],
        blocks: BlockMap,
        unroll_factor: int,
        emit_prologue: Callable[[], None],
        accumulators: Set[Var] = frozenset(),
    ) -> None:
        """Emit `unroll_factor` copies of a loop's `children`, with the code in `blocks`.

        `emit_prologue` is called before the first copy, when the labels of that copy are in scope. The
        `accumulators` are stored after every other copy.
        """
        header = get_header(children[0])
        pending_fuel = 0
        for index in range(unroll_factor):
            has_next_copy = index + 1 < unroll_factor
            if has_next_copy:
                self._edges.open_label(header)
            self._edges.open_labels(children[1:])
            if index == 0:
                emit_prologue()
            self._edges.next_copy_header = header if has_next_copy else None
            self._emit_block(blocks[header], pending_fuel)
            self._emit_forest(children[1:], blocks)
            if has_next_copy:
                pending_fuel = self._edges.bind_label(header)
                if index % 2:
                    self.variables.emit_stores(accumulators & self.variables.promotion.dirty_variables)

    def _emit_loop_prologue(self, loop: Loop) -> None:
        """Emit the fast path of `loop` if one is worthwhile, and then the checked version's fuel test."""
        is_out_of_fuel = self._fuel.get + i64_const(0) + Op.I64_LT_S
        self._emit_fast_path(loop, is_out_of_fuel)
        self._translator.available = AvailableChecks()
        self.variables.valid_variables = self.variables.promotion.variables
        with self.body.emit_if(is_out_of_fuel, is_cold=True):
            self._emit_negative_fuel_path(loop)

    def _emit_fast_path(self, loop: Loop, is_out_of_fuel: bytes) -> None:
        """Emit the fast path of `loop`, if it omits any check or block. It falls back if `is_out_of_fuel`."""
        unroll_factor, hot_blocks = self._unroll_planner.plan_fast_path_unrolling(loop)
        if unroll_factor == 0:
            return
        versioned = version_loop(hot_blocks, unroll_factor, self._region.inputs.variable_values)
        if unroll_factor == 1 and not versioned.assumptions:
            return
        predication = hoist_loop_checks(versioned.blocks, unroll_factor, self._translator)
        has_hoisted_checks = versioned.assumptions or predication.conditions or predication.address_ranges
        if has_hoisted_checks or len(hot_blocks) < len(loop.members):
            fallback_label = object()
            self.body.begin_block(fallback_label)
            emit_checks = partial(
                self._emit_hoisted_checks, predication, versioned, is_out_of_fuel, fallback_label
            )
            self._emit_unrolled_body(
                list(hot_blocks),
                predication.blocks,
                unroll_factor,
                emit_checks,
                find_accumulators(hot_blocks),
            )
            self.body.end_block(fallback_label)

    def _emit_hoisted_checks(
        self,
        predication: LoopPredication,
        versioned: VersionedLoop,
        is_out_of_fuel: bytes,
        fallback_label: object,
    ) -> None:
        """Branch to `fallback_label` if `is_out_of_fuel`, or if `predication` or `versioned` is invalid."""
        encode = self._steps.encode_expression
        failure_conditions = [encode(condition) + Op.I32_EQZ for condition in predication.conditions]
        if versioned.assumptions:
            for unlikely_condition in is_out_of_fuel, versioned.encode_failure_test(encode):
                self.body.emit_code(unlikely_condition)
                self.body.emit_unlikely_branch(fallback_label)
        else:
            failure_conditions.insert(0, is_out_of_fuel)
        for failure_condition in failure_conditions:
            self.body.emit_code(failure_condition)
            self.body.emit_branch(fallback_label, Op.BR_IF)
        emit_failure = partial(self.body.emit_branch, fallback_label)
        checks = [
            self._translator.emit_hoisted_check(
                addresses, encode(addresses.start.to_expression()), emit_failure
            )
            for addresses in predication.address_ranges
        ]
        self._translator.available = AvailableChecks(predication.entry_state, tuple(checks))

    def _emit_negative_fuel_path(self, loop: Loop) -> None:
        """Emit the dispatch to the side entries of `loop`, and the exit for when the fuel has run out."""
        if side_entries := self._layout.side_entries.get(loop.header):
            # The upper half is `~target`. Rounding undoes the borrow from fuel that was slightly negative.
            rounded_fuel = self._fuel.get + i64_const(2**31) + Op.I64_ADD
            upper_half = rounded_fuel + i64_const(32) + Op.I64_SHR_S + Op.I32_WRAP_I64
            self.body.emit_code(upper_half, i32_const(-1), Op.I32_XOR, self._target.set)
            self.body.emit_switch(self._target, side_entries, self._edges.emit_side_entry, is_cold=True)
        with self.body.emit_cold_block():
            self._edges.emit_deoptimization(loop.header, pending_fuel=0)

    # Blocks

    def _emit_block(self, block: BasicBlock, pending_fuel: int) -> None:
        """Emit `block` and its outgoing edges, starting with `pending_fuel`."""
        last_step = block.steps[-1]
        variables = self.variables
        self._translator.plan_block_checks(block.steps)
        for step, overwritten_variables in zip(block.steps, _find_overwritten_variables(block), strict=True):
            self._steps.emit_actions(
                step, partial(self._edges.emit_deoptimization, step.address, pending_fuel)
            )
            pending_fuel += step.cost
            variables.postponed_variables = overwritten_variables
            if step is not last_step:
                self._steps.emit_writes(step.writes)
        self.max_overrun += sum(step.cost for step in block.all_steps)
        if block.hammock is None:
            self._emit_terminator(block, pending_fuel)
            return
        # Both arms work on locals, which are stored after the selects.
        hammock_steps = last_step, *block.hammock.walk_steps()
        written_variables = {variable for step in hammock_steps for variable, _ in step.writes}
        variables.emit_loads(written_variables)
        variables.postponed_variables = written_variables
        pending_fuel = self._hammocks.emit_hammock(block.hammock, None, pending_fuel)
        variables.end_postponement()
        # Without this use, Cranelift sinks the fuel's selects and spills their conditions.
        self.body.emit_code(self._accessor.store_field(ContextField.FUEL, self._fuel.get, Op.I64_STORE))
        self._edges.emit_edge(block.hammock.join_address, pending_fuel, last_step)

    def _emit_terminator(self, block: BasicBlock, pending_fuel: int) -> None:
        """Emit the writes and the terminator of the last step of `block`."""
        step = block.steps[-1]
        if isinstance(step.terminator, nodes.Branch):
            probability = self._estimate_branch_probability(block, step.terminator)
            self._emit_branch(block, step.terminator, probability, pending_fuel)
            return
        if isinstance(step.terminator, nodes.IndirectJump):
            self.body.emit_code(self._steps.encode_expression(step.terminator.target), self._target.set)
        self._steps.emit_writes(step.writes)
        if is_unconditional_call(step):
            self._emit_call(step, block.successors[0], pending_fuel)
        elif isinstance(step.terminator, nodes.Goto):
            self._emit_static_edge(block, step.terminator.target, pending_fuel)
        else:
            cases = {self._region.get_origin(successor): successor for successor in block.successors}
            emit_case = partial(self._edges.emit_edge, pending_fuel=pending_fuel, source=step)
            self.body.emit_switch(self._target, cases, emit_case)
            with self.body.emit_cold_block() if cases else nullcontext():
                self._edges.emit_departure(pending_fuel)
                emit_transfer = self._linkage.emit_return if step.is_return else self._linkage.emit_tail_call
                emit_transfer(self._region.get_origin(step.address))

    def _emit_call(self, call: Step, return_address: int, pending_fuel: int) -> None:
        """Emit the transfer of the step `call`, and then the edge to its `return_address`."""
        get_origin = self._region.get_origin
        callee = call.terminator.target if isinstance(call.terminator, nodes.Goto) else None
        self._edges.emit_departure(pending_fuel)
        self._linkage.emit_call(
            get_origin(call.address), callee, callee in self.entries, get_origin(return_address)
        )
        self._emit_assumption_checks(return_address)
        self._translator.available = AvailableChecks()
        self.variables.valid_variables = frozenset()
        self.variables.emit_loads(self.variables.promotion.variables)
        self._edges.emit_edge(return_address, 0, call)

    def _emit_branch(
        self, block: BasicBlock, branch: nodes.Branch, taken_probability: float, pending_fuel: int
    ) -> None:
        """Emit the `branch` of `block`, so that the likelier edge by `taken_probability` falls through."""
        step = block.steps[-1]
        self.variables.postponed_variables = ()
        self.body.emit_code(self._steps.encode_expression(branch.condition))
        conditional_writes = step.writes if step.has_conditional_writes else ()
        if not conditional_writes:
            self._steps.emit_writes(step.writes)
        if any(self._edges.get_label(target) == ("loop", target) for target in step.targets):
            # Charging before the branch leaves a back edge with no code of its own.
            self._edges.emit_fuel_charge(pending_fuel)
            pending_fuel = 0
        taken_writes = list(conditional_writes)
        not_taken_writes: list[tuple[Var, nodes.Expression]] = []
        for variable, (if_taken, if_not_taken) in find_edge_constants(block.steps).items():
            taken_writes.append((variable, if_taken))
            not_taken_writes.append((variable, if_not_taken))
        edges = [(branch.taken, taken_writes), (branch.not_taken, not_taken_writes)]
        if taken_probability > 0.5:
            self.body.emit_code(Op.I32_EQZ)
            edges.reverse()
        (unlikely_target, unlikely_writes), (likely_target, likely_writes) = edges
        available_checks = self._translator.available
        valid_variables = self.variables.valid_variables
        with self.body.emit_if(is_cold=min(taken_probability, 1 - taken_probability) < COLD_PROBABILITY):
            self._steps.emit_writes(unlikely_writes)
            self._emit_static_edge(block, unlikely_target, pending_fuel)
        self._translator.available = available_checks
        self.variables.valid_variables = valid_variables
        self._steps.emit_writes(likely_writes)
        self._emit_static_edge(block, likely_target, pending_fuel)

    def _emit_static_edge(self, block: BasicBlock, target: int, pending_fuel: int) -> None:
        """Emit the kernel calls on the edge from `block` to `target`, and that edge with `pending_fuel`."""
        for call in block.edge_calls.get(target, ()):
            self._steps.emit_kernel_call(call)
        self._edges.emit_edge(target, pending_fuel, block.steps[-1])

    def _estimate_branch_probability(self, block: BasicBlock, branch: nodes.Branch) -> float:
        """Return the probability that the `branch` of `block` is taken, from the profile and a prior."""
        loop_members = self._edges.open_loops[-1].members if self._edges.open_loops else ()
        taken_count, not_taken_count = (
            block.edge_counts.get(target, 0) + (_LOOP_EDGE_PRIOR if target in loop_members else 1)
            for target in (branch.taken, branch.not_taken)
        )
        return taken_count / (taken_count + not_taken_count)


def _find_overwritten_variables(block: BasicBlock) -> list[frozenset[Var]]:
    """Return, for each step of `block`, the variables that a later step of it certainly writes."""
    # The edges of a branch may overwrite a variable too.
    later_writes = frozenset(() if block.hammock else find_edge_constants(block.steps))
    overwritten_variables = []
    for step in reversed(block.steps):
        overwritten_variables.append(later_writes)
        if not step.has_conditional_writes:
            later_writes = later_writes.union([variable for variable, _ in step.writes])
    return overwritten_variables[::-1]
