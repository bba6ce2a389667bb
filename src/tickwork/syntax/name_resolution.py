"""Resolves the names in a parsed program, before any macro is expanded.

It also reports recursive macros, and programs that would expand past the limits. The size of each macro is
computed from the sizes of its callees, so an exponentially large program is refused without expanding it.
"""

from collections.abc import Callable
from typing import NamedTuple

from tickwork import limits
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.lexer import INVALID, NAME, Token
from tickwork.syntax.scopes import Case, Definition, Role, Scope, Statement
from tickwork.syntax.source import Span


class MacroRules(NamedTuple):
    """The language-specific parts of name resolution."""

    is_instruction: Callable[[Statement], bool]
    # Reports a statement that is neither an instruction nor a call.
    report_unknown: Callable[[Statement, Scope], None]
    # Reports a call that comes before its macro, in a language that forbids it.
    report_early: Callable[[Statement, Definition], None] | None = None
    case: Case = Case.CLOSEST
    # The optional prefix of a parameter's name.
    sigil: str = ""
    # Returns the name to look up for an operand, or None if it is not a name.
    get_lookup_name: Callable[[Token], str | None] = lambda token: token.text if token.kind == NAME else None


class ResolvedCall(NamedTuple):
    """A `statement` that calls `macro`."""

    statement: Statement
    macro: Definition
    span: Span


class ExpandedSize(NamedTuple):
    """The expanded size of a scope: its instructions, all of its items, and its depth of nested calls."""

    instruction_count: int
    item_count: int
    depth: int


# The operands of a statement that has more than this count towards the limit of items.
_MAX_UNCOUNTED_OPERANDS = 4
# The sentinel size of a scope that exceeds a limit. It is compared by identity.
_TOO_LARGE = ExpandedSize(0, 0, 0)

# An operand with its aliases followed to the end, and the label or parameter that it names, if any.
ResolvedOperand = tuple[Token, Definition | None]
Item = Statement | Definition | ResolvedCall


class NameResolver:
    """Resolves the aliases and macro calls in `top` and its nested scopes, and reports errors to `report`."""

    def __init__(self, top: Scope, rules: MacroRules, report: Report) -> None:
        self._rules = rules
        self._report = report
        self._get_lookup_name = rules.get_lookup_name
        self._aliases: dict[Definition, ResolvedOperand] = {}
        self._sizes: dict[Scope, ExpandedSize] = {}
        scopes = [*(top.outer.walk() if top.outer else ()), *top.walk()]
        # For each scope, the results of the operand lookups and of the macro lookups made in it.
        self._operand_cache: dict[Scope, dict[str, list[Definition]]] = {scope: {} for scope in scopes}
        self._macro_cache: dict[Scope, dict[str, list[Definition]]] = {scope: {} for scope in scopes}
        # Each scope's items, with None for a call that cannot be expanded.
        self.items = {scope: [self._resolve_item(item, scope) for item in scope.items] for scope in scopes}
        for scope in self.items:
            for definition in scope.operands.by_name.values():
                if definition.role is Role.ALIAS:
                    self._resolve_alias(definition)
        for scope in self.items:
            for macro in scope.macros.by_name.values():
                self._measure_scope(macro.body, [macro])
        self._measure_scope(top, [])

    def resolve_operand(self, token: Token, scope: Scope, follows_aliases: bool = True) -> ResolvedOperand:
        """Return the token that `token` stands for in `scope`, and the definition that it names, if any."""
        name = self._get_lookup_name(token)
        if name is None:
            return token, None
        definitions = self._operand_cache[scope].get(name)
        if definitions is None:
            definitions = self._operand_cache[scope][name] = scope.find(
                name, self._rules.case, self._rules.sigil
            )
        if not definitions:
            return token, None
        if len(definitions) > 1:
            self._report_ambiguous(token, definitions)
            return token._replace(kind=INVALID), None
        if follows_aliases and definitions[0] in self._aliases:
            return self._aliases[definitions[0]]
        return token, definitions[0]

    def _resolve_alias(self, alias: Definition) -> None:
        """Follow the chain of aliases from `alias`, and cache its end for each. Report a cycle."""
        visited: dict[Definition, None] = {}
        resolved: ResolvedOperand = alias.token, alias
        while (current := resolved[1]) and current.role is Role.ALIAS:
            if current in self._aliases:
                resolved = self._aliases[current]
            elif current in visited:
                message = f"the alias {quote(current.name)} stands for itself"
                self._report.error(message, current.value.span, "let it name a register, a number or a label")
                resolved = current.value._replace(kind=INVALID), None
            else:
                visited[current] = None
                resolved = self.resolve_operand(current.value, current.scope, follows_aliases=False)
        self._aliases |= dict.fromkeys(visited, resolved)

    def _resolve_item(self, item: Statement | Definition, scope: Scope) -> Item | None:
        """Return `item`, with a macro call bound to its macro in `scope`, or None for an invalid call."""
        if type(item) is not Statement or self._rules.is_instruction(item):
            return item
        definitions = self._macro_cache[scope].get(name := item.head.text)
        if definitions is None:
            definitions = self._macro_cache[scope][name] = scope.macros.find(name, self._rules.case)
        if not definitions:
            self._rules.report_unknown(item, scope)
            return None
        if len(definitions) > 1:
            self._report_ambiguous(item.head, definitions)
            return None
        macro = definitions[0]
        if self._rules.report_early and item.head.start < macro.token.start:
            self._rules.report_early(item, macro)
        parameters = macro.body.parameters
        if len(item.operands) != len(parameters):
            expected = format_quantity(len(parameters), "argument")
            message = f"the macro {quote(macro.name)} takes {expected}, but gets {len(item.operands)}"
            form = " ".join([macro.name, *(parameter.token.text for parameter in parameters[:20])])
            self._report.error(
                message, item.span, f"line {macro.token.span.line} defines it as {quote(form)}"
            )
            return None
        return ResolvedCall(item, macro, item.span)

    def _measure_scope(self, scope: Scope, callers: list[Definition]) -> ExpandedSize:
        """Return the expanded size of `scope`, called through `callers`, and drop its invalid calls."""
        if scope in self._sizes:
            return self._sizes[scope]
        instruction_count = 0
        item_count = 0
        depth = 0
        items = self.items[scope]
        for index, item in enumerate(items):
            item_count += 1
            if type(item) is Statement:
                instruction_count += 1
                # An expression may have any number of operands.
                if len(item.operands) > _MAX_UNCOUNTED_OPERANDS:
                    item_count += len(item.operands)
            elif type(item) is ResolvedCall:
                callee_size = self._measure_call(item, callers)
                if callee_size is None:
                    items[index] = None
                    continue
                if callee_size is _TOO_LARGE and callers:
                    return self._discard_scope(scope)
                instruction_count += callee_size.instruction_count
                item_count += callee_size.item_count + len(item.statement.operands)
                depth = max(depth, callee_size.depth + 1)
                item = item.statement
            else:
                continue
            if instruction_count > limits.MAX_INSTRUCTIONS or item_count > limits.MAX_EXPANDED_ITEMS:
                self._report_size_limit(instruction_count, item)
                return self._discard_scope(scope)
        size = self._sizes[scope] = ExpandedSize(instruction_count, item_count, depth)
        return size

    def _discard_scope(self, scope: Scope) -> ExpandedSize:
        """Empty `scope`. A macro that calls it is discarded too, without an error of its own."""
        self.items[scope] = []
        self._sizes[scope] = _TOO_LARGE
        return _TOO_LARGE

    def _measure_call(self, call: ResolvedCall, callers: list[Definition]) -> ExpandedSize | None:
        """Return the size of `call`, made through `callers`, or None if it recurses or nests too deeply."""
        _, macro, span = call
        if macro in callers:
            cycle = " -> ".join(caller.name for caller in [*callers[callers.index(macro) :], macro])
            hint = "a macro is copied to where it is called, so this would never end; use a loop"
            self._report.error(f"the macro {quote(macro.name)} is recursive: {cycle}", span, hint)
            return None
        callee_size = None
        if len(callers) < limits.MAX_MACRO_DEPTH:
            callee_size = self._measure_scope(macro.body, [*callers, macro])
        if callee_size is None or callee_size.depth >= limits.MAX_MACRO_DEPTH:
            self._report.error(f"macro calls nest deeper than the limit of {limits.MAX_MACRO_DEPTH}", span)
            return None
        return callee_size

    def _report_size_limit(self, instruction_count: int, statement: Statement) -> None:
        if instruction_count > limits.MAX_INSTRUCTIONS:
            limit = f"{limits.MAX_INSTRUCTIONS:,} instructions"
        else:
            limit = f"{limits.MAX_EXPANDED_ITEMS:,} instructions, labels, calls and arguments"
        hint = "each call of a macro copies its whole body; a loop or a subroutine does not"
        self._report.error(f"here the program expands past the limit of {limit}", statement.span, hint)

    def _report_ambiguous(self, token: Token, definitions: list[Definition]) -> None:
        choices = " or ".join(quote(definition.name) for definition in definitions[:5])
        hint = "write it with the same capitals as the one you mean"
        self._report.error(f"{quote(token.text)} could mean {choices}", token.span, hint)
