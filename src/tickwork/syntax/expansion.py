"""Expands macros into a flat list of statements, each with the frame that binds its operands.

Every call gets a frame, which holds its arguments and the addresses of its own labels. A frame's `outer`
is the frame of the scope where the macro was defined, so names resolve there and not at the call.
"""

from typing import NamedTuple

from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.diagnostics import MacroCall, Report
from tickwork.syntax.lexer import INVALID, Token
from tickwork.syntax.name_resolution import MacroRules, NameResolver, ResolvedCall
from tickwork.syntax.scopes import Definition, Role, Scope, Statement

# Enum attribute access is slow, and this is used for every operand.
_PARAMETER = Role.PARAMETER


class MacroFrame:
    """The bindings of one expansion of `scope`: its arguments, and the addresses of its labels."""

    __slots__ = ("address_range", "addresses", "arguments", "call", "outer", "scope")

    # The addresses of its instructions, once it has been expanded.
    address_range: range

    def __init__(self, scope: Scope, outer: MacroFrame | None, call: MacroCall | None) -> None:
        self.scope = scope
        self.outer = outer
        self.call = call
        self.arguments: dict[Definition, Argument] = {}
        self.addresses: dict[Definition, int] = {}

    def find_enclosing(self, scope: Scope) -> MacroFrame:
        """Return the frame of `scope`, which lexically encloses this frame's scope or is that scope."""
        frame = self
        while frame.scope is not scope and frame.outer:
            frame = frame.outer
        return frame


class Argument(NamedTuple):
    """An operand that was written as `source_token`, which belongs to `frame`.

    `value` is its token after aliases are resolved, and `label` is the definition that it names, if any.
    """

    value: Token
    label: Definition | None
    source_token: Token
    frame: MacroFrame

    @property
    def address(self) -> int | None:
        """The address of its label, which is valid once expansion is complete."""
        return (
            self.frame.find_enclosing(self.label.scope).addresses.get(self.label, 0) if self.label else None
        )


class Label(NamedTuple):
    """A label at its final `address`. `call` is the macro call that it belongs to, if any."""

    definition: Definition
    address: int
    call: MacroCall | None


class Expansion:
    """The statements and labels of a program after macro expansion."""

    def __init__(self, top: Scope, rules: MacroRules, report: Report) -> None:
        """Expand the scope `top` by the language's `rules`, and add errors to `report`.

        `top` may be nested in one more scope, which holds a macro library.
        """
        # Each instruction and its frame, indexed by address.
        self.statements: list[Statement] = []
        self.frames: list[MacroFrame] = []
        self.labels: list[Label] = []
        # The frame of each macro call, in order of expansion.
        self.calls: list[MacroFrame] = []
        # The instructions of macros that are never called: to be checked, but not part of the program.
        self.uncalled_statements: list[tuple[Statement, MacroFrame]] = []

        if notes := report.notes:
            notes.top = top
            notes.case = rules.case
            notes.sigil = rules.sigil
        self.resolver = NameResolver(top, rules, report)
        self._is_for_editor = bool(notes)
        # The most recent frame of each scope.
        self._latest_frames = {top.outer: MacroFrame(top.outer, None, None)} if top.outer else {}
        self._latest_frames[top] = MacroFrame(top, next(iter(self._latest_frames.values()), None), None)
        self._expand_frame(self._latest_frames[top])
        for scope in self.resolver.items:
            if scope.outer and scope not in self._latest_frames:
                self._collect_uncalled_statements(scope, self._latest_frames[scope.outer])
        if notes:
            notes.expansion = self

    def find_call_frame(self, head: Token) -> MacroFrame | None:
        """Return the frame of the first expansion of the macro call that starts with `head`."""
        call_start = head.source, head.start
        return next((frame for frame in self.calls if frame.call and frame.call.span[:2] == call_start), None)

    def release_statements(self) -> None:
        """Free the statements, which take most of the memory. Names can still be resolved afterwards."""
        if not self._is_for_editor:
            self.statements.clear()
            for scope, items in self.resolver.items.items():
                items.clear()
                scope.items.clear()

    def resolve_argument(self, token: Token, frame: MacroFrame) -> Argument:
        """Resolve the operand `token` in `frame`, through aliases and parameters."""
        value, definition = self.resolver.resolve_operand(token, frame.scope)
        if definition and definition.role is _PARAMETER:
            return (
                frame.arguments.get(definition)
                or frame.find_enclosing(definition.scope).arguments[definition]
            )
        return new_named_tuple(Argument, (value, definition, token, frame))

    def resolve_arguments(self, statement: Statement, frame: MacroFrame) -> list[Argument]:
        """Resolve each operand of `statement` in `frame`."""
        return [self.resolve_argument(token, frame) for token in statement.operands]

    def _expand_frame(self, frame: MacroFrame) -> None:
        """Append the statements and labels of `frame`, and expand its macro calls recursively."""
        statements = self.statements
        outer_call = frame.call
        start = len(statements)
        for item in self.resolver.items[frame.scope]:
            if type(item) is Statement:
                statements.append(item)
                self.frames.append(frame)
            elif type(item) is Definition:
                address = frame.addresses[item] = len(statements)
                self.labels.append(new_named_tuple(Label, (item, address, outer_call)))
            elif type(item) is ResolvedCall:
                statement, macro, span = item
                body = macro.body
                source = outer_call.source if outer_call else span.source
                call = new_named_tuple(MacroCall, (macro.name, span, outer_call, source))
                callee_frame = self._latest_frames[body] = MacroFrame(
                    body, frame.find_enclosing(macro.scope), call
                )
                for index, parameter in enumerate(body.parameters):
                    callee_frame.arguments[parameter] = self.resolve_argument(
                        statement.operands[index], frame
                    )
                self.calls.append(callee_frame)
                self._expand_frame(callee_frame)
        frame.address_range = range(start, len(statements))

    def _collect_uncalled_statements(self, scope: Scope, outer: MacroFrame) -> None:
        """Add the statements of the uncalled macro `scope` to `uncalled_statements`."""
        frame = self._latest_frames[scope] = MacroFrame(scope, outer, None)
        # Each parameter is bound to an `INVALID` token, which suppresses errors about it.
        for parameter in scope.parameters:
            placeholder = parameter.token._replace(kind=INVALID)
            frame.arguments[parameter] = Argument(placeholder, None, placeholder, frame)
        self.uncalled_statements += (
            (item, frame) for item in self.resolver.items[scope] if type(item) is Statement
        )
