"""Builds the scopes for macro expansion from parsed bodies, and resolves every jump target.

Registers and labels share one symbol table, so a label's name there has a trailing colon. A statement that is
the target of an offset or an index gets a generated label.
"""

import re
from typing import NamedTuple

from tickwork.isa.declarations import Kind
from tickwork.machines.register.instructions import INSTRUCTIONS
from tickwork.machines.register.names import is_digits, normalize_name, parse_name_number
from tickwork.machines.register.syntax_tree import CALL, OFFSET, Body, ParsedStatement
from tickwork.support.allocation import new_named_tuple
from tickwork.support.integers import format_abbreviated, format_quantity, parse_decimal_digits
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Case, Definition, Role, Scope, Statement

# The prefix of generated names, which no program can spell.
GENERATED_PREFIX = "@"
_FIRST_EXIT = f"{GENERATED_PREFIX}exit"
# Enum attribute access is slow, and these are used for every statement.
_LABEL = Role.LABEL
_CASE_SENSITIVE = Case.SENSITIVE
_NON_DIGIT = re.compile("[^0-9]")
_TARGET_COUNTS = {declaration.mnemonic: declaration.kinds.count(Kind.LABEL) for declaration in INSTRUCTIONS}


class MissingTarget(NamedTuple):
    """A jump target at which there is no statement. Reaching it is an erroneous halt."""

    # Its description in messages, such as "L7" or "statement 7".
    text: str
    # The number in its label, or else its index.
    number: int
    is_label: bool


class TargetResolver:
    """Resolves the names and targets of a program and its macros, and adds errors to `report`."""

    def __init__(self, report: Report) -> None:
        self._report = report
        # The symbol table key of each operand. A target in neither of these two tables falls through.
        self.names: dict[Token, str] = {}
        self.missing_targets: dict[Token, MissingTarget] = {}
        # The parsed statement for each head token.
        self.parsed_statements: dict[Token, ParsedStatement] = {}
        self.bodies: dict[Scope, Body] = {}
        # For each label: the index of its statement.
        self._label_indices: dict[Definition, int] = {}

    def build_scope(self, top: Body, outer: Scope | None = None) -> Scope:
        """Return the scope for the body `top` and its macros, nested in the library scope `outer`."""
        scope = self._declare_names(top, outer)
        macro_scopes = []
        for macro in top.macros:
            assert macro.name
            definition = Definition(Role.MACRO, macro.name.text, macro.name, scope)
            definition.body = self._declare_names(macro, scope)
            scope.macros.define(definition, Case.INSENSITIVE, self._report)
            macro_scopes.append(definition.body)
        for nested_scope in (scope, *macro_scopes):
            self._add_items(nested_scope)
        return scope

    def find_target_statement(self, target: Token, scope: Scope) -> ParsedStatement | None:
        """Return the statement that `target` leads to, if it is in the body of `scope`."""
        label = scope.operands.by_name.get(self.names.get(target, ""))
        statements = self.bodies[scope].statements
        index = self._label_indices.get(label, len(statements)) if label else len(statements)
        return statements[index] if index < len(statements) else None

    def find_macro_body(self, head: Token, scope: Scope) -> Body | None:
        """Return the body of the macro that `head` names in `scope`, or None if there is none."""
        definitions = scope.macros.find(head.text, Case.INSENSITIVE)
        return self.bodies[definitions[0].body] if definitions else None

    def _declare_names(self, body: Body, outer: Scope | None) -> Scope:
        """Return a scope inside `outer` that defines the parameters, scratch registers and labels of `body`.

        A macro that declares no exit gets an implicit one.
        """
        scope = Scope(outer, body.span)
        self.bodies[scope] = body
        scope.parameters = [
            self._define_name(Role.PARAMETER, token, normalize_name(token.text), scope)
            for token in body.parameters
        ]
        scope.parameters += [
            self._define_name(Role.PARAMETER, token, get_label_key(token), scope) for token in body.exits
        ]
        if body.name and not body.exits:
            scope.parameters.append(self._define_name(Role.PARAMETER, body.name, _FIRST_EXIT, scope))
        for token in body.scratch:
            self._define_name(Role.SCRATCH, token, normalize_name(token.text), scope)
        for token, index in body.labels:
            self._label_indices[self._define_name(_LABEL, token, get_label_key(token), scope)] = index
        return scope

    def _define_name(self, role: Role, token: Token, name: str, scope: Scope) -> Definition:
        definition = Definition(role, name, token, scope)
        scope.operands.define(definition, _CASE_SENSITIVE, self._report)
        return definition

    def _add_items(self, scope: Scope) -> None:
        """Fill `scope.items` with its statements, each preceded by its labels."""
        parsed = self.bodies[scope].statements
        statements = [
            self._build_statement(statement, index, scope) for index, statement in enumerate(parsed)
        ]
        labels: dict[int, list[Definition]] = {}
        for definition in scope.operands.by_name.values():
            if definition.role is _LABEL:
                labels.setdefault(self._label_indices[definition], []).append(definition)
        for index, statement in enumerate([*statements, None]):
            if index in labels:
                scope.items += labels[index]
            if statement:
                scope.items.append(statement)

    def _build_statement(self, parsed: ParsedStatement, index: int, scope: Scope) -> Statement | None:
        """Return `parsed` with one operand for each register and target, or None for an invalid call.

        `index` is its position in the body of `scope`. An omitted target gets an empty placeholder token.
        """
        head = parsed.head
        targets = parsed.targets
        body = self.bodies[scope]
        target_count = (
            self._count_exits(parsed, scope) if parsed.kind == CALL else _TARGET_COUNTS[parsed.kind]
        )
        if target_count is None:
            return None
        if len(targets) > target_count and any(targets[target_count:]):
            name = head.text if parsed.kind == CALL else parsed.kind
            hint = "only a decrement chooses between two" if parsed.kind == "+" else None
            expected = format_quantity(target_count, "target")
            message = f"{quote(name)} takes {expected}, but has {len(parsed.targets)}"
            self._report.error(message, parsed.span, hint)
        self.parsed_statements[head] = parsed
        operands = []
        for token, name in parsed.registers:
            self.names[token] = name
            operands.append(token)
        for target_index in range(target_count):
            if target_index < len(targets) and (target := targets[target_index]):
                self._resolve_target(target, index, scope)
            else:
                # The placeholder's offset makes the span cover the whole statement.
                target = new_named_tuple(Token, (f"target {target_index}", "", parsed.span.end, head.source))
                if parsed.kind == CALL or (body.name and parsed is body.statements[-1]):
                    self.names[target] = self._get_label_for_index(index + 1, target, scope)
            operands.append(target)
        return new_named_tuple(Statement, (head, operands))

    def _count_exits(self, call: ParsedStatement, scope: Scope) -> int | None:
        """Return the exit count of the macro that `call` names in `scope`, or report an error."""
        macro = self.find_macro_body(call.head, scope)
        name = quote(call.head.text)
        if macro is None or macro.name is None:
            hint = self._report.suggest(call.head.text, *scope.macros.list_visible_tables())
            self._report.error(f"unknown macro {name}", call.head.span, hint)
            return None
        signature = f"{macro.name.text}({', '.join(token.text for token in macro.parameters)})"
        if len(call.registers) != len(macro.parameters):
            expected = format_quantity(len(macro.parameters), "register")
            message = f"{name} takes {expected}, but gets {len(call.registers)}"
            self._report.error(message, call.span, f"it is {quote(signature)}")
            return None
        return max(1, len(macro.exits))

    def _resolve_target(self, token: Token, index: int, scope: Scope) -> None:
        """Resolve the target `token` of the statement at `index` in `scope`.

        A label takes priority over an index that has the same spelling.
        """
        name = normalize_name(token.text)
        if token.kind == OFFSET:
            distance = parse_decimal_digits(_NON_DIGIT.split(name)[-1])
            # The sign may be a LaTeX superscript, whose longest spelling is `^{+}`.
            self._resolve_index(token, index + (distance if "+" in name[:4] else -distance), scope)
        elif definitions := scope.operands.find(name + ":", _CASE_SENSITIVE):
            label = definitions[0]
            end = len(self.bodies[scope].statements)
            is_end_label = label.scope is scope and self._label_indices.get(label) == end
            self.names[token] = self._get_label_for_index(end, token, scope) if is_end_label else label.name
        elif is_digits(name):
            self._resolve_index(token, parse_decimal_digits(name), scope)
        elif (number := parse_name_number(name, "l")) is not None:
            self._warn_missing_target(
                token,
                MissingTarget(name.upper(), number, True),
                f"no statement is labelled {quote(token.text)}",
            )
        else:
            tables = scope.operands.list_visible_tables() if self._report.can_suggest else ()
            labels = [
                [definition.token.text for key, definition in table.items() if key.endswith(":")]
                for table in tables
            ]
            hint = (
                self._report.suggest(name, *labels)
                or f"mark the statement to go to with {quote(token.text + ':')}"
            )
            if name == "halt":
                hint = "a target is a label: write `done: halt`, and go to `done`"
            self._report.error(f"unknown label {quote(token.text)}", token.span, hint)

    def _resolve_index(self, token: Token, index: int, scope: Scope) -> None:
        """Resolve `token` to the statement at `index` in `scope`, or report that there is none."""
        body = self.bodies[scope]
        is_macro_end = body.name is not None and index == len(body.statements)
        if 0 <= index < len(body.statements) or is_macro_end:
            self.names[token] = self._get_label_for_index(index, token, scope)
        elif body.name:
            hint = "indices and offsets count the macro's own statements; leave it by an exit"
            self._report.error(f"{quote(token.text)} leads outside the macro", token.span, hint)
        else:
            missing_target = MissingTarget(f"statement {format_abbreviated(index)}", index, False)
            self._warn_missing_target(token, missing_target, f"there is no {missing_target.text}")

    def _warn_missing_target(self, token: Token, missing_target: MissingTarget, problem: str) -> None:
        self.missing_targets[token] = missing_target
        self._report.warn(f"{problem}, so going there is an erroneous halt", token.span)

    def _get_label_for_index(self, index: int, token: Token, scope: Scope) -> str:
        """Return the label for the statement at `index`. The end of a macro's body is its first exit."""
        body = self.bodies[scope]
        if body.name and index == len(body.statements):
            return scope.parameters[len(body.parameters)].name
        name = f"{GENERATED_PREFIX}{index}"
        if name not in scope.operands.by_name:
            self._label_indices[self._define_name(_LABEL, token, name, scope)] = index
        return name


def get_label_key(token: Token) -> str:
    """Return the symbol table key of the label `token`."""
    return normalize_name(token.text) + ":"
