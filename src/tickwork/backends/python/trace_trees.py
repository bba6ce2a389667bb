"""Compiles a trace tree to a Python function.

A trace tree is a tree of execution paths from one root step. Paths never merge, so each is straight-line code
inside nested `if` statements, with the guest's variables in locals. A path that returns to the root continues
the function's loop, and any other path ends in a side exit. An indirect jump is followed to its observed
targets, so a loop that contains a call can be a single tree. Trees that often exit to each other are
later compiled again as one function (see `linking`).

Fuel is the number of steps that the function may still execute. It is checked once for each iteration,
against the most expensive path, and charged at the end of the path.
"""

__lazy_modules__ = [
    "tickwork.analysis.control_flow",
    "tickwork.backends.python.linking",
    "tickwork.passes.dead_flags",
]

from collections import deque
from collections.abc import Callable, Container, Mapping, Set
from functools import partial
from typing import Any, NamedTuple

from tickwork.analysis.control_flow import ObservedTargets
from tickwork.backends.python.emitter import PythonEmitter
from tickwork.backends.python.linking import find_cyclic_region
from tickwork.backends.python.path_facts import NO_FACTS, PathFacts
from tickwork.ir import nodes
from tickwork.ir.nodes import Code, Step, StopReason
from tickwork.passes.dead_flags import eliminate_dead_flag_writes
from tickwork.passes.integer_ranges import propagate_ranges
from tickwork.passes.type_checks import eliminate_type_checks

# A tree stops growing when it has this many nodes.
MAX_TREE_STEPS = 80
# No further tree is linked once the function has this many nodes.
_MAX_LINKED_STEPS = 400
# Each branch on a path indents its code, and Python refuses 100 levels of indentation.
_MAX_BRANCH_DEPTH = 40
# An indirect jump with more observed targets than this is followed only to a return address.
_MAX_INDIRECT_TARGETS = 2
_MAX_LINKED_TARGETS = 12
_MAX_INFERENCE_PASSES = 3
_INDENT = "    "


class TraceTree(NamedTuple):
    """A compiled trace tree, or several that are linked."""

    # Takes one of `roots`, the variable values, the fuel and the execution state. Returns the next address,
    # the remaining fuel, and the address of the last step if that was an indirect jump or left the program.
    run: Callable[[int, list[Any], int, Any], tuple[int, int, int | None]]
    roots: tuple[int, ...]
    # The addresses of the steps in the tree.
    addresses: frozenset[int]
    # Whether any path returns to a root.
    has_loop: bool


class _TraceNode:
    """One occurrence of a step in the tree."""

    def __init__(
        self, step: Step, parent: _TraceNode | None, observed_targets: ObservedTargets, max_targets: int
    ) -> None:
        """Create the node for `step` below `parent`. See `_predict_targets` for the other parameters."""
        self.step = step
        self.children: dict[int, _TraceNode] = {}
        # These four describe the path from the root, including this step.
        self.path: tuple[int, ...] = (*parent.path, step.address) if parent else (step.address,)
        self.path_cost: int = step.cost + (parent.path_cost if parent else 0)
        self.branch_depth: int = parent.branch_depth if parent else 0
        if not isinstance(step.terminator, nodes.Goto):
            self.branch_depth += 1
        self.return_addresses: tuple[int, ...] = parent.return_addresses if parent else ()
        if step.return_address is not None:
            self.return_addresses += (step.return_address,)
        self.targets = tuple(
            dict.fromkeys(step.targets or self._predict_targets(observed_targets, max_targets))
        )

    def _predict_targets(self, observed_targets: ObservedTargets, max_targets: int) -> list[int]:
        """Return the likely `observed_targets` of this indirect jump, or all up to `max_targets`."""
        targets = sorted(observed_targets.get(self.step.address, ()))
        # A return most likely goes to the return address of a call on this path, or else follows a jump.
        if return_addresses := [
            target for target in targets if target in self.return_addresses or target - 1 in self.path
        ]:
            return return_addresses
        return targets if len(targets) <= max_targets else []


def compile_trace_tree(
    code: Code, root: int, stop_addresses: Container[int], observed_targets: ObservedTargets
) -> TraceTree | None:
    """Compile the trace tree of `code` at the address `root`, or return None if that step ends the program.

    A path exits before any of `stop_addresses`, and follows an indirect jump to its `observed_targets`.
    """
    if isinstance(code.get_step(root).terminator, StopReason):
        return None
    tree = _grow_tree(code, root, lambda address: address not in stop_addresses, observed_targets)
    return _TraceTreeCompiler(code, [_prune_to_loop(tree, root) or tree]).compile_trees()


def compile_linked_trees(
    code: Code, root: int, allowed_addresses: Set[int], observed_targets: ObservedTargets
) -> TraceTree | None:
    """Compile the cycles of `code` through `root` to one function, or return None if there are none.

    They stay within `allowed_addresses`, and follow each indirect jump to its `observed_targets`.
    """
    region = find_cyclic_region(code, root, allowed_addresses, observed_targets)
    inner_addresses = set(region.addresses).difference(region.headers)
    trees: list[list[_TraceNode]] = []
    worklist = deque(region.headers)
    while worklist and sum(map(len, trees)) < _MAX_LINKED_STEPS:
        tree = _grow_tree(
            code, worklist.popleft(), inner_addresses.__contains__, observed_targets, _MAX_LINKED_TARGETS
        )
        trees.append(tree)
        # Where a tree has reached its size limit, further trees continue.
        exits = {target for node in tree for target in node.targets if target not in node.children}
        worklist += sorted(exits & inner_addresses)
        inner_addresses -= exits
    return _TraceTreeCompiler(code, trees).compile_trees() if trees else None


def _grow_tree(
    code: Code,
    root: int,
    may_include: Callable[[int], bool],
    observed_targets: ObservedTargets,
    max_targets: int = _MAX_INDIRECT_TARGETS,
) -> list[_TraceNode]:
    """Return the nodes of the tree of `code` at `root`, breadth first, which favours short cycles.

    `may_include` tests an address. An indirect jump follows up to `max_targets` of its `observed_targets`.
    """
    create_node = partial(_TraceNode, observed_targets=observed_targets, max_targets=max_targets)
    tree = [create_node(code.get_step(root), None)]
    worklist = deque(tree)
    while worklist and len(tree) < MAX_TREE_STEPS:
        node = worklist.popleft()
        if node.branch_depth >= _MAX_BRANCH_DEPTH:
            continue
        for target in node.targets:
            is_new = 0 <= target < len(code) and target not in node.path and may_include(target)
            if is_new and not isinstance(code.get_step(target).terminator, StopReason):
                child = node.children[target] = create_node(code.get_step(target), node)
                tree.append(child)
                worklist.append(child)
    return tree


def _prune_to_loop(tree: list[_TraceNode], root: int) -> list[_TraceNode]:
    """Return the nodes of `tree` from which a path returns to the address `root`, and unlink the others.

    The code after a loop runs far less often than the loop, and may never be worth compiling.
    """
    loop_nodes: set[_TraceNode] = set()
    for node in reversed(tree):
        if root in node.targets or not loop_nodes.isdisjoint(node.children.values()):
            loop_nodes.add(node)
    for node in loop_nodes:
        node.children = {target: child for target, child in node.children.items() if child in loop_nodes}
    return [node for node in tree if node in loop_nodes]


def _coalesce_last_temporary(step: Step) -> Step:
    """Remove the last temporary of `step` if it is only copied to one variable or to the branch condition."""
    match step.actions[-1:], step.writes, step.terminator:
        case [nodes.Let(result, value)], [(variable, written)], nodes.Goto() if written == result:
            # The emitter can assign to a variable just as to a temporary.
            direct_write = nodes.Let(variable, value)  # type: ignore[arg-type]
            return step._replace(actions=(*step.actions[:-1], direct_write), writes=())
        case [nodes.Let(result, value)], [], nodes.Branch(condition) as branch if condition == result:
            return step._replace(actions=step.actions[:-1], terminator=branch._replace(condition=value))
    return step


def _get_wrapped_temporary(expression: nodes.Expression) -> nodes.Temp | None:
    """Return the temporary that `expression` wraps to a word, if it does only that."""
    match expression:
        case nodes.Apply(operation, (nodes.Temp() as temporary,)) if operation.name == "wrap":
            return temporary
    return None


class _TraceTreeCompiler:
    """Generates the function for one tree or for several linked ones, by a depth-first traversal.

    The parameter `facts` of its methods is what is known of the variables on the path.
    """

    def __init__(self, code: Code, trees: list[list[_TraceNode]]) -> None:
        self._code = code
        self._roots = {tree[0].step.address: tree[0] for tree in trees}
        all_nodes = [node for tree in trees for node in tree]
        self._max_path_cost = max(node.path_cost for node in all_nodes)
        addresses = {node.step.address for node in all_nodes}
        self._steps = {address: eliminate_dead_flag_writes(code, address) for address in addresses}
        self._emitter = PythonEmitter(code, rejects_large_operands=True)
        self._lines: list[str] = []
        self._written_variables = {variable for step in self._steps.values() for variable, _ in step.writes}
        if code.holds_objects:
            self._emitter.invariant_variables = frozenset().union(
                *(step.get_read_variables() - self._written_variables for step in self._steps.values())
            )
        # For each root: the facts that hold on all edges to it that have been emitted.
        self._facts_at_roots: dict[int, PathFacts] = {}

    def compile_trees(self) -> TraceTree:
        """Generate and compile the function."""
        body = ["last_pc = None"]
        # A fact that holds on every edge to a root is checked once, before the loop. The loop is generated
        # again with that knowledge, which may prove more at the other roots.
        self._emit_trees({})
        invariants: dict[int, PathFacts] = {}
        for _ in range(min(len(self._roots), _MAX_INFERENCE_PASSES)):
            proven_facts = {
                root: facts.widen_ranges() for root, facts in self._facts_at_roots.items() if facts.integers
            }
            if proven_facts == invariants:
                break
            invariants = proven_facts
            self._emit_trees(invariants)
        for root, facts in invariants.items():
            test = facts.emit_test(self._emitter.emit_expression)
            body.append(f"if pc == {root} and not ({test}): return pc, fuel, last_pc")
        written_slots = {variable.slot for variable in self._written_variables}
        body += [
            "while True:",
            f"{_INDENT}if fuel < {self._max_path_cost}: break",
            *self._lines,
            *(f"values[{slot}] = v{slot}" for slot in sorted(written_slots)),
            "return pc, fuel, last_pc",
        ]
        function = self._emitter.compile_function("pc, values, fuel, state", body)
        return TraceTree(function, tuple(self._roots), frozenset(self._steps), bool(self._facts_at_roots))

    def _emit_trees(self, facts_by_root: Mapping[int, PathFacts]) -> None:
        """Generate the loop's body, in which `pc` selects a tree. It starts with its `facts_by_root`."""
        self._lines.clear()
        self._facts_at_roots.clear()
        *tested_roots, last_root = self._roots
        for root in tested_roots:
            self._add_lines(_INDENT, f"if pc == {root}:")
            self._emit_node(self._roots[root], 2 * _INDENT, facts_by_root.get(root, NO_FACTS))
        self._emit_node(self._roots[last_root], _INDENT, facts_by_root.get(last_root, NO_FACTS))

    def _emit_node(self, node: _TraceNode, indent: str, facts: PathFacts) -> None:
        """Emit the subtree at `node`, with each line prefixed by `indent`."""
        step = self._steps[node.step.address]
        if self._code.holds_objects:
            self._emitter.integer_variables = facts.integers
            step, integers = eliminate_type_checks(step, facts.integers)
            self._emitter.ranges, ranges = propagate_ranges(step, facts.ranges)
            facts = PathFacts(integers, ranges)
        step = _coalesce_last_temporary(step)
        deoptimize = f"fuel -= {node.path_cost - step.cost}; pc = {step.address}; break"
        for action in step.actions:
            self._add_lines(indent, *self._emitter.emit_action(action, deoptimize))
        self._emit_terminator(node, step, indent, facts)

    def _emit_terminator(self, node: _TraceNode, step: Step, indent: str, facts: PathFacts) -> None:
        """Emit the writes and the terminator of `step`, which is the optimized step of `node`."""
        writes = self._emitter.emit_writes(step.writes)
        match step.terminator:
            case nodes.Goto(target):
                self._add_lines(indent, *writes)
                self._emit_edge(node, target, indent, facts)
            case nodes.Branch(condition, taken, not_taken):
                test = self._emitter.emit_expression(condition)
                if writes and not step.has_conditional_writes:
                    # The condition reads the values from before the writes.
                    self._add_lines(indent, f"is_taken = {test}", *writes)
                    test = "is_taken"
                    writes = []
                self._add_lines(indent, f"if {test}:")
                self._add_lines(indent + _INDENT, *writes)
                if taken == not_taken:
                    self._add_lines(indent + _INDENT, "pass")
                else:
                    self._emit_edge(node, taken, indent + _INDENT, facts)
                self._emit_edge(node, not_taken, indent, facts)
            case nodes.IndirectJump(target):
                source = self._emitter.emit_expression(target)
                if temporary := _get_wrapped_temporary(target):
                    # Wrapping leaves a predicted address unchanged, so only the side exit needs it.
                    compared = self._emitter.emit_expression(temporary)
                else:
                    self._add_lines(indent, f"target = {source}")
                    compared = source = "target"
                self._add_lines(indent, *writes)
                for predicted in node.targets:
                    if predicted in node.children or predicted in self._roots:
                        self._add_lines(indent, f"if {compared} == {predicted}:")
                        self._emit_edge(node, predicted, indent + _INDENT, facts)
                self._add_lines(
                    indent, f"fuel -= {node.path_cost}; pc, last_pc = {source}, {step.address}; break"
                )

    def _emit_edge(self, node: _TraceNode, target: int, indent: str, facts: PathFacts) -> None:
        """Emit the edge from `node` to the address `target`: a child, a root or a side exit."""
        if target in node.children:
            self._emit_node(node.children[target], indent, facts)
        elif target in self._roots:
            self._facts_at_roots[target] = facts.merge_with(self._facts_at_roots.get(target, facts))
            if target != node.path[0]:
                self._add_lines(indent, f"pc = {target}")
            self._add_lines(indent, f"fuel -= {node.path_cost}; continue")
        else:
            last_address = None if 0 <= target < len(self._code) else node.step.address
            self._add_lines(
                indent, f"fuel -= {node.path_cost}; pc, last_pc = {target}, {last_address}; break"
            )

    def _add_lines(self, indent: str, *lines: str) -> None:
        """Append `lines` to the loop's body, each prefixed by `indent`."""
        self._lines += [indent + line for line in lines]
