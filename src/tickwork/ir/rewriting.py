"""Generic rewriting of IR nodes, so that a pass need not know the fields of each node type."""

from collections.abc import Callable
from typing import assert_never, cast

from tickwork.ir import nodes
from tickwork.ir.nodes import Action, Apply, Expression, Terminator

type Rewrite = Callable[[Expression], Expression]


def map_operands[Node: Apply | Action | Terminator](node: Node, rewrite: Rewrite) -> Node:
    """Return `node` with each direct operand replaced by `rewrite(operand)`.

    The operands are those of `nodes.get_operands`. Results are not operands, and nothing is folded. To reach
    nested expressions, `rewrite` calls this function again.
    """
    return cast(Node, _rebuild_node(node, rewrite))


def _rebuild_node(node: Apply | Action | Terminator, rewrite: Rewrite) -> Apply | Action | Terminator:
    """Implement `map_operands`. An optional operand is None or a node, and a node is always truthy."""
    match node:
        case Apply():
            return Apply(node.operation, tuple(map(rewrite, node.operands)))
        case nodes.Goto() | nodes.StopReason() | nodes.Read():
            return node
        case nodes.Branch():
            return node._replace(condition=rewrite(node.condition))
        case nodes.Guard():
            return node._replace(
                condition=rewrite(node.condition),
                reported_value=node.reported_value and rewrite(node.reported_value),
            )
        case nodes.Let():
            return node._replace(value=rewrite(node.value))
        case nodes.Print():
            return node._replace(
                value=node.value and rewrite(node.value),
                byte_count=node.byte_count and rewrite(node.byte_count),
            )
        case nodes.Log():
            return node._replace(value=node.value and rewrite(node.value))
        case nodes.Load():
            return node._replace(address=rewrite(node.address))
        case nodes.Store():
            return node._replace(
                address=rewrite(node.address),
                value=rewrite(node.value),
                shadow=node.shadow and rewrite(node.shadow),
                origin=node.origin and rewrite(node.origin),
            )
        case nodes.GuardedLet():
            return node._replace(
                let=map_operands(node.let, rewrite),
                conditions=tuple(map(rewrite, node.conditions)),
                fallback=rewrite(node.fallback),
            )
        case nodes.ArrayLoad():
            return node._replace(element_index=rewrite(node.element_index))
        case nodes.ArrayStore():
            return node._replace(
                element_index=rewrite(node.element_index), values=tuple(map(rewrite, node.values))
            )
        case nodes.HostCall():
            return node._replace(arguments=tuple(map(rewrite, node.arguments)))
        case nodes.KernelCall():
            return node._replace(
                condition=rewrite(node.condition), arguments=tuple(map(rewrite, node.arguments))
            )
        case nodes.IndirectJump():
            return node._replace(target=rewrite(node.target))
    assert_never(node)
