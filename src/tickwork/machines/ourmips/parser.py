"""Turns lines of tokens into scopes. The grammar, in which commas are optional:

line      = {name ":"} [macro | end | alias | statement]
macro     = "macro" name {name} [":"]
end       = "endmacro" | "mend"
alias     = "alias" name "=" operand
statement = name {operand}
"""

__lazy_modules__ = ["tickwork.machines.ourmips"]

import re
from operator import attrgetter

from tickwork import limits
from tickwork.machines.ourmips import dialects, hints
from tickwork.machines.ourmips.dialects import Dialect
from tickwork.machines.ourmips.instructions import INSTRUCTIONS
from tickwork.machines.ourmips.lexer import BRACKET, DIRECTIVE, LEXER
from tickwork.machines.ourmips.registers import parse_register
from tickwork.syntax.diagnostics import Report, TooManyErrors, quote
from tickwork.syntax.lexer import INVALID, NAME, STRING, Token
from tickwork.syntax.lines import labelled_lines
from tickwork.syntax.scopes import Definition, Role, Scope, Statement
from tickwork.syntax.source import Source, Span
from tickwork.syntax.states import COLON, EQUALS, NUMBER

# Each keyword's syntax and manual text.
KEYWORDS = {
    "macro": ("macro name parameters", "define a macro, whose lines are copied to wherever it is called"),
    "endmacro": ("endmacro", "end a macro"),
    "mend": ("mend", "end a macro"),
    "alias": ("alias name = value", "give a name to a register, a number, a string or a label"),
}

_OPERAND_KINDS = {NAME, NUMBER, STRING}
_GET_KIND = attrgetter("kind")
# Enum attribute access is slow, and these are used for every definition.
_LABEL = Role.LABEL
_ALIAS = Role.ALIAS
_PARAMETER = Role.PARAMETER
_MACRO = Role.MACRO
_NAME = re.compile(r"[^\W\d_][^\[]*")
_NUMBERED_PARAMETER = re.compile("(reg|const|label)[0-9]{1,2}", re.IGNORECASE)


class Parser:
    """Parses a program in `dialect` into scopes, and adds its syntax errors to `report`."""

    def __init__(self, dialect: Dialect, report: Report) -> None:
        self._dialect = dialect
        self._report = report
        self._scope = Scope()
        # The headers of the macros whose end has not been reached.
        self._open_macros: list[Statement] = []

    def parse_program(self, source: Source) -> Scope:
        """Parse `source`, and return its top-level scope."""
        top = self._scope
        for labels, statement in labelled_lines(LEXER, source, self._report):
            for label in labels:
                self._scope.items.append(self._define_name(_LABEL, label))
            if statement:
                self._parse_statement(statement)
        for header in self._open_macros:
            word = "mend" if self._dialect[dialects.MACRO_END] == "mend" else "endmacro"
            self._report.error("this macro never ends", header.span, f"put `{word}` after its last line")
        return top

    def _parse_statement(self, statement: Statement) -> None:
        head, operands = statement
        word = head.text.lower()
        if word == "macro":
            self._parse_macro_header(statement)
        elif word == "alias":
            self._parse_alias(statement)
        elif word in KEYWORDS:
            self._parse_macro_end(statement)
        elif head.kind == NAME and _OPERAND_KINDS.issuperset(map(_GET_KIND, operands)):
            self._scope.items.append(statement)
        else:
            self._report_malformed(statement)

    def _report_malformed(self, statement: Statement) -> None:
        """Report the unexpected tokens of `statement`, unless the lexer has reported one already."""
        head, operands = statement
        unexpected_tokens = [token for token in operands if token.kind not in _OPERAND_KINDS]
        if any(token.kind == INVALID for token in (head, *unexpected_tokens)):
            return
        if head.kind == DIRECTIVE:
            hint = (
                "OurMIPS has no directives: a program starts at its first line, and data from a memory file"
            )
            self._report.error(f"{quote(head.text)} is not OurMIPS", head.span, hint)
        elif head.kind != NAME:
            self._report.error(f"expected an instruction or a label, not {quote(head.text)}", head.span)
        elif unexpected_tokens[0].kind == BRACKET:
            hint = hints.advise_on_brackets(statement, self._scope, self._dialect.case)
            self._report.error(
                "OurMIPS writes operands without brackets",
                unexpected_tokens[0].get_span_through(unexpected_tokens[-1]),
                hint,
            )
        else:
            hints_by_kind = {
                COLON: "a label is one word, and comes first on its line",
                EQUALS: "to name a register or a number, write `alias name = value`",
            }
            self._report.error(
                f"unexpected {quote(unexpected_tokens[0].text)}",
                unexpected_tokens[0].span,
                hints_by_kind.get(unexpected_tokens[0].kind),
            )

    def _parse_macro_header(self, header: Statement) -> None:
        """Define the macro that `header` declares, and enter the scope of its body."""
        if len(self._open_macros) >= limits.MAX_MACRO_DEPTH:
            message = f"macro definitions nest deeper than the limit of {limits.MAX_MACRO_DEPTH}"
            self._report.error(message, header.span, "is an `endmacro` missing?")
            raise TooManyErrors
        if self._open_macros:
            hint = f"end the macro of line {self._open_macros[-1].span.line} first"
            self._dialect.enforce_rule(dialects.NESTED_MACROS, "a macro inside a macro", header.span, hint)
        operands = header.operands
        if operands and operands[-1].kind == COLON:
            self._dialect.enforce_rule(dialects.MACRO_COLON, "this colon", operands[-1].span, "leave it out")
            operands = operands[:-1]

        source = header.head.source
        body = Scope(self._scope, Span(source, header.head.start, len(source.text)))
        if operands:
            self._define_name(_MACRO, operands[0]).body = body
        else:
            self._report.error("this macro has no name", header.span, "write `macro name parameters`")
        self._scope = body
        self._open_macros.append(header)
        body.parameters = [self._define_name(_PARAMETER, word) for word in operands[1:]]

    def _parse_macro_end(self, statement: Statement) -> None:
        head = statement.head
        if self._scope.outer is None:
            self._report.error(f"{quote(head.text)} has no macro to end", head.span)
            return
        if statement.operands:
            self._report.error(f"nothing may follow {quote(head.text)}", statement.operands[0].span)
        expected = self._dialect[dialects.MACRO_END]
        if head.text.lower() != expected:
            self._dialect.enforce_rule(dialects.MACRO_END, quote(head.text), head.span, f"write `{expected}`")
        self._scope.span = self._open_macros.pop().head.get_span_through(head)
        self._scope = self._scope.outer

    def _parse_alias(self, statement: Statement) -> None:
        operands = statement.operands
        hint = "write the register, number or label itself"
        self._dialect.enforce_rule(dialects.ALIASES, "an alias", statement.span, hint)
        if len(operands) == 3 and operands[1].kind == EQUALS and operands[2].kind in _OPERAND_KINDS:
            self._define_name(_ALIAS, operands[0]).value = operands[2]
            return
        if all(word.kind != INVALID for word in operands):
            self._report.error("an alias is written `alias name = value`", statement.span)
        if operands and operands[0].kind == NAME:
            # Defining it anyway avoids an error at each use.
            self._define_name(_ALIAS, operands[0]).value = operands[0]._replace(kind=INVALID)

    def _define_name(self, role: Role, token: Token) -> Definition:
        """Define `token` in the current scope, unless it is not a valid name for `role`."""
        name = token.text.removeprefix("$") if role is _PARAMETER else token.text
        definition = Definition(role, name, token, self._scope)
        if token.kind == INVALID:
            return definition
        if problem := _explain_invalid_name(role, name):
            self._report.error(f"{quote(token.text)} cannot name this {role}", token.span, problem)
            return definition

        if bool(_NUMBERED_PARAMETER.fullmatch(name)) != (role is _PARAMETER):
            hint = "`reg0` to `reg99`, `const0` to `const99` and `label0` to `label99` are for parameters"
            self._dialect.enforce_rule(
                dialects.PARAMETER_NAMES, f"the {role} {quote(name)}", token.span, hint
            )
        symbol_table = self._scope.macros if role is _MACRO else self._scope.operands
        symbol_table.define(
            definition, self._dialect.case, self._report, "the rule `case=ignored` is in force"
        )
        return definition


def is_valid_name(name: str) -> bool:
    """Return whether the token `name` can name a label, an alias or a macro."""
    return _NAME.fullmatch(name) is not None


def _explain_invalid_name(role: Role, name: str) -> str | None:
    """Return the reason why `name` is not valid for `role`, or None if it is valid."""
    if not is_valid_name(name):
        return "a name starts with a letter, and goes on with letters, digits and `_`"
    if role is _MACRO and (name.lower() in INSTRUCTIONS.by_mnemonic or name.lower() in KEYWORDS):
        return "OurMIPS has that word already"
    if role is _ALIAS and parse_register(name) is not None:
        return "that is a register"
    return None
