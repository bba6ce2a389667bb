"""Records the statements, definitions and scopes of a program for an editor."""

from collections.abc import Iterable, Mapping

from tickwork.assembler.context import Context
from tickwork.assembler.lexer import PARAMETER
from tickwork.assembler.lines import Line, join_tokens
from tickwork.assembler.macros import MACRO_ENDS, MACRO_START, get_parameter_spelling, list_parameter_tokens
from tickwork.syntax.diagnostics import NullReport
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.scopes import Case, Definition, Role, Scope, Statement
from tickwork.syntax.semantic_index import SemanticIndex
from tickwork.syntax.source import Source, Span
from tickwork.syntax.states import COMMA, EQUALS

_ALIAS_DIRECTIVES = ".eqv", ".equ", ".equiv", ".set"
_VARIABLE_DIRECTIVES = ".extern", ".comm", ".lcomm"


def index_program(notes: SemanticIndex, context: Context, lines: Mapping[Source, Iterable[Line]]) -> None:
    """Add the unexpanded `lines` of each file to `notes`, and `context` for the machine's `Editing`."""
    notes.case = Case.SENSITIVE
    notes.machine_data = context
    indexer = _Indexer(notes)
    for source, source_lines in lines.items():
        indexer.index_source(source, source_lines)


class _Indexer:
    """Fills `notes`. All files share the outermost scope, and each macro body has its own."""

    def __init__(self, notes: SemanticIndex) -> None:
        self._notes = notes
        # The assembler reports duplicates, so this report only records the definitions.
        self._report = NullReport(notes)
        self._scope = notes.top

    def index_source(self, source: Source, lines: Iterable[Line]) -> None:
        """Record `lines`, which are those of `source`."""
        for line in lines:
            for label in line.labels:
                if label.kind == PARAMETER or self._is_substituted(label):
                    self._notes.statements.append(Statement(label, []))
                else:
                    self._define_operand(Role.LABEL, label, self._scope)
            if line.tokens:
                self._index_statement(line.tokens)
        self._close_macro(len(source.text))

    def _is_substituted(self, token: Token) -> bool:
        """Return whether `token` names a parameter or an alias."""
        return any(
            definition.role is not Role.LABEL for definition in self._scope.find(token.text, Case.SENSITIVE)
        )

    def _index_statement(self, tokens: list[Token]) -> None:
        head, *operands = tokens
        directive = head.text.lower()
        if directive == MACRO_START:
            self._open_macro(tokens)
        statement = Statement(head, operands)
        self._notes.statements.append(statement)
        self._scope.items.append(statement)
        if directive in MACRO_ENDS:
            self._close_macro(head.span.end)
        elif operands and operands[0].kind == EQUALS:
            self._define_alias(head, operands[1:])
        elif operands and directive in _ALIAS_DIRECTIVES:
            self._define_alias(operands[0], operands[1:])
        elif len(operands) > 1 and directive in _VARIABLE_DIRECTIVES and self._is_new_name(operands[0]):
            self._define_operand(Role.LABEL, operands[0], self._notes.top)

    def _is_new_name(self, token: Token) -> bool:
        return token.kind == NAME and not self._scope.find(token.text, Case.SENSITIVE)

    def _define_operand(self, role: Role, token: Token, scope: Scope, name: str | None = None) -> Definition:
        definition = Definition(role, name or token.text, token, scope)
        scope.operands.define(definition, Case.SENSITIVE, self._report)
        return definition

    def _define_alias(self, name: Token, value: list[Token]) -> None:
        """Define `name` as the tokens `value`. A repeated definition counts as a use of the first."""
        value = [token for token in value if token.kind != COMMA]
        if value and self._is_new_name(name):
            self._define_operand(Role.ALIAS, name, self._notes.top).value = join_tokens(value[0], value[-1])

    def _open_macro(self, tokens: list[Token]) -> None:
        self._close_macro(tokens[0].start)
        if len(tokens) < 2 or tokens[1].kind != NAME:
            return
        top = self._notes.top
        macro = Definition(Role.MACRO, tokens[1].text, tokens[1], top)
        self._scope = macro.body = Scope(top, tokens[0].span)
        top.macros.define(macro, Case.SENSITIVE, self._report)
        for token in list_parameter_tokens(tokens):
            parameter = self._define_operand(Role.PARAMETER, token, macro.body, get_parameter_spelling(token))
            macro.body.parameters.append(parameter)

    def _close_macro(self, end: int) -> None:
        """End the body of the open macro, if there is one, at the offset `end`."""
        if span := self._scope.span:
            self._scope.span = Span(span.source, span.start, end)
        self._scope = self._notes.top
