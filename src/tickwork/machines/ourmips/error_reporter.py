"""Reports statements that match no instruction, with a hint at what their author may have meant."""

__lazy_modules__ = ["tickwork.machines.ourmips"]

from itertools import islice

from tickwork.isa.declarations import Declaration, Kind
from tickwork.machines.ourmips import dialects, hints, literals
from tickwork.machines.ourmips.dialects import Dialect
from tickwork.machines.ourmips.instructions import INSTRUCTIONS
from tickwork.machines.ourmips.parser import KEYWORDS, is_valid_name
from tickwork.machines.ourmips.registers import REGISTER_NAMES, parse_register
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import Diagnostic, Fix, Report, create_fix, quote
from tickwork.syntax.expansion import Argument, MacroFrame
from tickwork.syntax.lexer import STRING
from tickwork.syntax.scopes import Case, Definition, Role, Scope, Statement, SymbolTable
from tickwork.syntax.states import NUMBER

# Only this many names of each scope are candidates for a spelling suggestion.
_MAX_CANDIDATES_PER_SCOPE = 1000


class ErrorReporter:
    """Adds the errors about instructions and their operands to `report`."""

    def __init__(self, dialect: Dialect, report: Report) -> None:
        self._dialect = dialect
        self._report = report
        # The source offsets of each reported operand and of its mnemonic. A macro body repeats them.
        self._reported_operands: set[tuple[int, int]] = set()
        # The first definition of each label, to explain a use outside its scope.
        self.labels: dict[str, Definition] = {}
        self._aliases_and_parameters: dict[Scope, list[str]] = {}

    def report_operand_count(self, statement: Statement, frame: MacroFrame, forms: list[Declaration]) -> None:
        """Report that the operand count of `statement` fits none of `forms`."""
        head, operands = statement
        expected = format_quantity(len(forms[-1].kinds), "operand")
        message = f"{quote(head.text)} takes {expected}, but has {len(operands)}"
        hint = hints.advise_on_operand_count(statement, forms)
        self._report.error(message, statement.span, hint, frame.call)

    def report_operands(
        self,
        statement: Statement,
        frame: MacroFrame,
        declaration: Declaration,
        arguments: list[Argument],
        invalid_indices: list[int],
    ) -> None:
        """Report the `arguments` at `invalid_indices`, which do not fit `declaration`."""
        kinds = [get_argument_kind(argument) for argument in arguments]
        has_reported_kind = False
        for index in invalid_indices:
            value, _, token, token_frame = arguments[index]
            kind = kinds[index]
            expected_kind = declaration.kinds[index]
            key = token.start, statement.head.start
            # Two swapped operands are one error.
            if (kind and has_reported_kind) or key in self._reported_operands:
                continue
            self._reported_operands.add(key)
            if kind is None:
                noun = "name" if expected_kind is Kind.NUMBER else expected_kind
                message = f"unknown {noun} {quote(value.text)}"
                hint = self._advise_on_name(value.text, token_frame.scope, declaration, expected_kind)
                if isinstance(hint, Fix):
                    hint.span = value.span  # The name may stand in an alias definition.
            else:
                has_reported_kind = True
                actual = f"the {kind} {quote(value.text)}"
                message = f"`{declaration.mnemonic}` needs a {expected_kind} here, not {actual}"
                values = [argument.value for argument in arguments]
                hint = hints.advise_on_operand_kinds(declaration, values, kinds)
            use = None if token_frame is frame else statement.span
            self._report.add(Diagnostic("error", message, token.span, hint, frame.call, use))

    def _advise_on_name(
        self, name: str, scope: Scope, declaration: Declaration, expected_kind: Kind
    ) -> str | None:
        """Return the hint for `name`, which is undefined in `scope` and should be of `expected_kind`."""
        bare_name = name.removeprefix("$")
        if bare_name != name and (definitions := scope.operands.find(bare_name, self._dialect.case)):
            return create_fix(f"the {definitions[0].role} {quote(bare_name)} takes no `$`", name, bare_name)
        if hint := self._advise_on_case(name, scope.operands):
            return hint
        if expected_kind is Kind.LABEL:
            return self._advise_on_label(name, scope)
        if hint := hints.advise_on_register_like_name(name, self._dialect):
            return hint
        registers = REGISTER_NAMES if expected_kind is Kind.REGISTER else ()
        if suggestion := self._report.suggest(bare_name, registers, self._list_aliases_and_parameters(scope)):
            # An alias takes no `$`, so the fix replaces that too.
            if parse_register(suggestion.new_text) is None:
                suggestion.old_text = name
            return suggestion
        if declaration.mnemonic == "sysout":
            text = literals.format_string_literal(name)
            return create_fix(f"to print the word itself, put it in quotes: {quote(text)}", name, text)
        example = "t0" if expected_kind is Kind.REGISTER else "10"
        if (
            self._dialect.is_lenient(dialects.ALIASES)
            and is_valid_name(name)
            and parse_register(name) is None
        ):
            return f"to give a {expected_kind} this name, write {quote(f'alias {name} = {example}')}"
        return f"write a {expected_kind}, such as `{example}`"

    def _advise_on_label(self, name: str, scope: Scope) -> str:
        if label := self.labels.get(name):
            return f"the label on line {label.token.span.line} belongs to its macro, and is hidden outside"
        if suggestion := self._report.suggest(name, *scope.operands.list_visible_tables()):
            return suggestion
        if is_valid_name(name):
            return f"mark the instruction to go to with {quote(name + ':')}"
        return "a label starts with a letter, and goes on with letters, digits and `_`"

    def _list_aliases_and_parameters(self, scope: Scope) -> list[str]:
        if scope not in self._aliases_and_parameters:
            self._aliases_and_parameters[scope] = [
                name
                for table in scope.operands.list_visible_tables()
                for name, definition in islice(table.items(), _MAX_CANDIDATES_PER_SCOPE)
                if definition.role is not Role.LABEL
            ]
        return self._aliases_and_parameters[scope]

    def _advise_on_case(self, name: str, symbol_table: SymbolTable) -> str | None:
        """Return a quick fix if `name` differs only in letter case from a name in `symbol_table`."""
        if self._dialect.case is Case.SENSITIVE and (
            definitions := symbol_table.find(name, Case.INSENSITIVE)
        ):
            spelling = definitions[0].name
            hint = f"the dialect's rule `case=matters` is in force: write {quote(spelling)}"
            return create_fix(hint, name, spelling)
        return None

    def report_unknown_instruction(self, statement: Statement, scope: Scope) -> None:
        """Report that the head of `statement` is neither a mnemonic nor a macro visible in `scope`."""
        head = statement.head
        hint = self._advise_on_mnemonic(statement, scope)
        self._report.error(f"unknown instruction {quote(head.text)}", head.span, hint)

    def _advise_on_mnemonic(self, statement: Statement, scope: Scope) -> str | None:
        name = statement.head.text
        operands = statement.operands
        hint = self._advise_on_case(name, scope.macros)
        # This comes before the test for a missing colon, as `jal sub` has a label named like a mnemonic.
        hint = hint or hints.suggest_translation(statement, scope, self._dialect.case)
        if hint:
            return hint
        precedes_instruction = bool(operands) and operands[0].text.lower() in INSTRUCTIONS.by_mnemonic
        hint = hints.get_general_advice(name) or self._report.suggest(
            name, INSTRUCTIONS.by_mnemonic, self._list_keywords(), *scope.macros.list_visible_tables()
        )
        if is_valid_name(name) and (precedes_instruction or not (hint or operands)):
            return create_fix(f"if it is a label, write {quote(name + ':')}", name, name + ":")
        return hint

    def _list_keywords(self) -> list[str]:
        return [keyword for keyword in KEYWORDS if self._dialect.has_keyword(keyword)]

    def report_early_call(self, statement: Statement, macro: Definition) -> None:
        """Report that `statement` calls `macro` above its definition, if the dialect forbids that."""
        subject = f"calling {quote(macro.name)} above its definition"
        hint = f"move the macro from line {macro.token.span.line} to above this line"
        self._dialect.enforce_rule(dialects.EARLY_CALLS, subject, statement.head.span, hint)


def get_argument_kind(argument: Argument) -> Kind | None:
    """Return the kind of operand that `argument` is, or None if it is an undefined name."""
    token = argument.value
    if token.kind in (NUMBER, STRING):
        return Kind(token.kind)
    if parse_register(token.text) is not None:
        return Kind.REGISTER
    return Kind.LABEL if argument.label else None
