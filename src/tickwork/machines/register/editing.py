"""Editor support for the register machine."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat, takewhile
from typing import Any

from tickwork.hints import get_hints
from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.editing import (
    EXTRA_OPERAND,
    Editing,
    Symbol,
    SyntaxForm,
    create_keyword_form,
    has_gap_between,
)
from tickwork.machines.register import lexer
from tickwork.machines.register.arithmetic import MATH_FUNCTIONS
from tickwork.machines.register.assembler import LIBRARY_PATH
from tickwork.machines.register.instructions import DESCRIPTION, SYNTAX_TEMPLATES, E, N, R, T
from tickwork.machines.register.latex import is_markup
from tickwork.machines.register.lexer import ARROW, CLOSE, MINUS, OPEN, PLUS
from tickwork.machines.register.literals import format_string_literal
from tickwork.machines.register.names import get_natural_sort_key, normalize_name
from tickwork.machines.register.parser import KEYWORDS, normalize_keyword
from tickwork.machines.register.target_parser import GOTO
from tickwork.machines.register.targets import GENERATED_PREFIX, TargetResolver, get_label_key
from tickwork.support.integers import format_abbreviated
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.expansion import Argument, Expansion, MacroFrame
from tickwork.syntax.lexer import NAME, STRING, Token
from tickwork.syntax.scopes import Case, Definition, Role, Scope, Statement
from tickwork.syntax.source import Source, Span
from tickwork.syntax.states import COLON, COMMA

_MNEMONIC_BY_SIGN = {PLUS: "+", MINUS: "-"}
_ARROW_KINDS = ARROW, lexer.COMMAND
_SPACED_KINDS = *_ARROW_KINDS, lexer.ASSIGNMENT
_GOEDEL_FORMULAS = {
    "+": "Ri+ -> Lj is <<2i, j>>",
    "-": "Ri- -> Lj, Lk is <<2i + 1, <j, k>>>",
    "halt": "HALT is 0",
}
_PARAMETERS_BY_COUNT = {0: "", 1: "a", 2: "a, b", None: "a, ..."}
_ARGUMENT_COUNTS = {name: function.argument_count for name, function in MATH_FUNCTIONS.items()} | {
    "random": 0
}
_FUNCTION_FORMS = {
    name: SyntaxForm(
        f"Math.{name}",
        Role.FUNCTION,
        f"Math.{name}({_PARAMETERS_BY_COUNT[argument_count]})",
        "as in JavaScript, but exact",
    )
    for name, argument_count in _ARGUMENT_COUNTS.items()
}


class RegisterEditing(Editing):
    """Adapts the editor queries to statements such as `r1- -> a, b`, whose head is a register.

    Registers are not declared, so the first occurrence of each counts as its definition.
    """

    comment_marker = "//"
    head_roles = Role.PARAMETER, Role.SCRATCH, Role.REGISTER

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.shares_lines = True
        self._resolver = (
            self.notes.machine_data
            if isinstance(self.notes.machine_data, TargetResolver)
            else TargetResolver(Report())
        )
        # The registers outside macros, by normalized name.
        self._registers: dict[str, Definition] = {}

    def build_instruction_form(self, declaration: Declaration) -> SyntaxForm:
        mnemonic = declaration.mnemonic
        names = {name: f'"{name}"' if kind is Kind.TEXT else name for name, kind, *_ in declaration.operands}
        details = f"Goedel number: {_GOEDEL_FORMULAS[mnemonic]}" if mnemonic in _GOEDEL_FORMULAS else ""
        return (
            super()
            .build_instruction_form(declaration)
            ._replace(text=SYNTAX_TEMPLATES[mnemonic].format(**names), details=details)
        )

    def list_keywords(self) -> Iterable[SyntaxForm]:
        return (create_keyword_form(name, *documentation) for name, documentation in KEYWORDS.items())

    def list_built_ins(self, operand: Operand | None) -> Iterable[Symbol]:
        for scope, body in self._resolver.bodies.items():
            for parsed in body.statements:
                for token, name in parsed.registers:
                    self._resolve_register(token, name, scope)
        registers = (self._registers[name] for name in sorted(self._registers, key=get_natural_sort_key))
        return [*registers, *_FUNCTION_FORMS.values()]

    def find_callee(self, statement: Statement, scope: Scope) -> Definition | None:
        return super().find_callee(statement, scope) if self._get_following_kind(statement) == OPEN else None

    def find_forms(self, statement: Statement, scope: Scope) -> Sequence[SyntaxForm]:
        following = self._get_following_kind(statement)
        if following == OPEN:
            macro = self.find_callee(statement, scope)
            return [self.get_call_form(macro)] if macro else []
        return self.forms_by_name.get(
            _MNEMONIC_BY_SIGN.get(following) or normalize_keyword(statement.head.text), []
        )

    def get_call_form(self, macro: Definition) -> SyntaxForm:
        body = self._resolver.bodies[macro.body]
        name = macro.token.text
        registers = [token.text for token in body.parameters]
        exits = [token.text for token in body.exits]
        syntax = f"{name}({', '.join(registers)})"
        if exits:
            syntax += f" -> {', '.join(exits)}"
        operands = [Operand(register, Kind.REGISTER) for register in registers]
        # A macro that declares no exit has an unnamed one.
        operands += [Operand(exit_name, Kind.LABEL) for exit_name in exits or [""]]
        return SyntaxForm(name, Role.MACRO, syntax, "", tuple(operands))

    def match_operands(self, statement: Statement, form: SyntaxForm | None) -> Iterator[Operand | None]:
        """Yield the operand of `form` for each token after the head of `statement`, and for the next.

        `current` is the operand that the next token is. A bracket, a comma or `::=` advances it to the next
        register or value, and an arrow advances it to the first target.
        """
        is_keyword = self._get_following_kind(statement) not in (PLUS, MINUS, OPEN)
        if is_keyword and (form is None or form.role is Role.KEYWORD):
            yield from repeat(EXTRA_OPERAND if form and form.name == "trace" else None)
        declared_operands = form.operands if form else ()
        remaining = chain(
            (operand for operand in declared_operands if operand.kind is not Kind.LABEL), repeat(R)
        )
        current = next(remaining) if is_keyword else None
        if form and form.name == GOTO:
            current = T
        labels = [operand for operand in declared_operands if operand.kind is Kind.LABEL]
        for token in statement.operands:
            # A target needs no arrow or comma before it, so the parser's result decides.
            index = self._target_indices.get(token.start)
            if index is not None:
                current = labels[index] if index < len(labels) else T
            elif current and current.kind is Kind.LABEL and token.text.lower() in (GOTO, "else"):
                current = None
            yield current
            if current is E:
                current = None if token.kind == lexer.SEMICOLON else E
            elif token.kind == ARROW:
                remaining = chain(
                    (operand for operand in declared_operands if operand.kind is Kind.LABEL), repeat(T)
                )
                current = next(remaining)
            elif (
                token.kind in (OPEN, COMMA, lexer.ASSIGNMENT)
                or current is DESCRIPTION
                or (current is R and N in declared_operands)
            ):
                current = next(remaining)
            else:
                current = None
        yield current

    def resolve_references(self, statement: Statement, scope: Scope) -> Iterator[tuple[Token, Symbol | None]]:
        occurrences = super().resolve_references(statement, scope)
        if self._get_following_kind(statement) in _MNEMONIC_BY_SIGN:
            yield statement.head, self.resolve_symbol(statement.head, scope, Kind.REGISTER)
            yield statement.operands[0], next(occurrences)[1]
        yield from occurrences

    @cached_property
    def definitions(self) -> Sequence[Definition]:
        return [
            definition
            for definition in self.notes.definitions
            if not definition.name.startswith(GENERATED_PREFIX)
        ]

    def resolve_symbol(self, token: Token, scope: Scope, kind: Kind | None) -> Symbol | None:
        if token.kind != NAME or kind in (Kind.NUMBER, Kind.TEXT):
            return None
        if kind is Kind.LABEL:
            return next(iter(scope.find(get_label_key(token), Case.SENSITIVE)), None)
        text = token.source.text
        if kind is Kind.EXPRESSION and (token.text == "Math" or text[token.start - 1] == "."):
            return _FUNCTION_FORMS.get(token.text)
        return self._resolve_register(
            token, self._resolver.names.get(token) or normalize_name(token.text), scope
        )

    def _resolve_register(self, token: Token, name: str, scope: Scope) -> Definition:
        """Return the definition of the register `name` in `scope`, which is `token` if it is new."""
        if definitions := scope.find(name, Case.SENSITIVE):
            return definitions[0]
        if name not in self._registers:
            self._registers[name] = Definition(Role.REGISTER, name, token, self.notes.top)
        return self._registers[name]

    def infer_kind(self, token: Token, scope: Scope) -> Kind | None:
        """Return the kind of the parameter `token` of `scope`: a label for an exit, and else a register."""
        body = self._resolver.bodies.get(scope)
        return Kind.LABEL if body and token in body.exits else Kind.REGISTER

    def list_completion_roles(self, operand: Operand) -> Sequence[Role]:
        if operand.kind is Kind.EXPRESSION:
            return *self.head_roles, Role.FUNCTION
        return () if operand.kind in (Kind.NUMBER, Kind.TEXT) else super().list_completion_roles(operand)

    def get_completion_text(self, name: str, operand: Operand | None) -> str:
        return normalize_name(name) if operand is E else name

    def format_assembled(self, statement: Statement) -> Iterator[str]:
        for index, (_, _, span, call) in enumerate(self.assembly.instructions if self.assembly else ()):
            if self.assembly and span.start == statement.head.start and not call:
                text = self.assembly.disassembler.format_instruction(index)
                yield f"{text}   // numbered as in {get_hints().listing_view}"

    def format_expansion(self, expansion: Expansion, frame: MacroFrame) -> Iterator[str]:
        for address in frame.address_range:
            statement = expansion.statements[address]
            arguments = expansion.resolve_arguments(statement, expansion.frames[address])
            parsed = self._resolver.parsed_statements[statement.head]
            register_count = len(parsed.registers)
            registers = [_format_register(argument) for argument in arguments[:register_count]]
            targets = [
                self._format_target(argument, address, frame) for argument in arguments[register_count:]
            ]
            # The keys are the operand names in the syntax templates.
            texts = dict(zip("tu", targets, strict=False))
            texts["r"] = registers[0] if registers else ""
            texts["n"] = format_abbreviated(parsed.number)
            texts["why"] = texts["what"] = format_string_literal(parsed.text)
            texts["e"] = parsed.expression.format_source(registers[1:]) if parsed.expression else ""
            yield SYNTAX_TEMPLATES[parsed.kind].format(**texts).removesuffix(" -> +1")

    def _format_target(self, target: Argument, address: int, frame: MacroFrame) -> str:
        """Return the text of `target` in the statement at `address`, within the expansion of `frame`.

        Only a label of the program outside the expansion keeps its name. Any other target is an offset.
        """
        label = target.label
        target_address = target.address
        if label is None or target_address is None:
            return target.value.text or "+1"
        is_named = target_address not in frame.address_range and not label.name.startswith(GENERATED_PREFIX)
        if is_named and label.scope is self.notes.top:
            return label.token.text
        return f"{target_address - address:+}"

    def find_numeric_target(self, token: Token, statement: Statement, scope: Scope) -> Span | None:
        parsed = self._resolver.parsed_statements.get(statement.head)
        for target in parsed.targets if parsed else ():
            if target and target.start <= token.start < target.span.end:
                target_statement = self._resolver.find_target_statement(target, scope)
                return target_statement.span if target_statement else None
        return None

    @staticmethod
    def get_source_path(source: Source) -> str:
        return str(LIBRARY_PATH)

    def needs_space(self, before: Token, after: Token, statement: Statement | None) -> bool:
        had_space = has_gap_between(before, after)
        if is_markup(before) or is_markup(after):
            return had_space
        if statement is None:
            return after.kind != COLON
        if after.start in self._target_indices or (had_space and after.text.lower() == GOTO):
            return True
        if after.text in (",", ";"):
            return before.kind in _ARROW_KINDS
        if before.kind in (MINUS, PLUS) and after.kind in _ARROW_KINDS and before != statement.operands[0]:
            return had_space  # The arrow is `-->`.
        if before.text == "," or before.kind in _SPACED_KINDS or after.kind in _SPACED_KINDS:
            return True
        forbids_space = before.kind in (OPEN, PLUS, MINUS) or after.kind in (OPEN, CLOSE, PLUS, MINUS)
        return not forbids_space and (had_space or STRING in (before.kind, after.kind))

    @cached_property
    def _target_indices(self) -> dict[int, int]:
        """Map the source offset of each target to its index among its statement's targets."""
        return {
            target.start: index
            for statement in self._resolver.parsed_statements.values()
            for index, target in enumerate(statement.targets)
            if target and target.source is self.notes.source
        }

    def _get_following_kind(self, statement: Statement) -> str:
        """Return the kind of the token after the head, unless that starts a target, as in `goto +2`."""
        if not statement.operands or statement.operands[0].start in self._target_indices:
            return ""
        return statement.operands[0].kind

    def get_fixed_indent(self, token: Token, scope: Scope) -> int | None:
        return 0 if token.start in self._input_offsets else None

    @cached_property
    def _input_offsets(self) -> set[int]:
        """The source offsets of the program's leading `init` statements."""
        top = self._resolver.bodies.get(self.notes.top)
        leading = takewhile(lambda parsed: parsed.kind == "init", top.statements if top else ())
        return {parsed.head.start for parsed in leading}


def _format_register(register: Argument) -> str:
    """Return the name of `register`, with a leading underscore for a scratch register."""
    is_scratch = register.label is not None and register.label.role is Role.SCRATCH
    return f"_{register.value.text}" if is_scratch else register.value.text
