"""The machine-specific part of editor support, which answers queries from the assembler's semantic index."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

from tickwork import limits
from tickwork.isa.assembly import Assembly
from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.dialects import ResolvedOptions
from tickwork.syntax.cursor import ParseError, parse_integer_token
from tickwork.syntax.expansion import Expansion, MacroFrame
from tickwork.syntax.lexer import NEWLINE, STRING, Lexer, Token
from tickwork.syntax.scopes import Definition, Role, Scope, Statement
from tickwork.syntax.semantic_index import SemanticIndex
from tickwork.syntax.source import Source, Span


class SyntaxForm(NamedTuple):
    """The syntax and the documentation of an instruction, a keyword, a built-in name or a macro."""

    name: str
    role: Role
    # Its syntax, such as `add a b c`.
    text: str
    manual: str = ""
    operands: tuple[Operand, ...] = ()
    # Its encoding, or its effect on the stack.
    details: str = ""


# What a token refers to: a definition in the program, or a built-in word.
Symbol = Definition | SyntaxForm
# Stands for an operand of an unknown statement, or for one past the declared operands.
EXTRA_OPERAND = Operand("", Kind.VALUE)

_SUBSTITUTION_ROLES = Role.PARAMETER, Role.ALIAS
_NAME_ROLES = Role.SCRATCH, Role.SLOT, Role.REGISTER, Role.CONSTANT, Role.FUNCTION, Role.LABEL
_KIND_BY_ROLE = {Role.LABEL: Kind.LABEL, Role.REGISTER: Kind.REGISTER, Role.SCRATCH: Kind.REGISTER}


class Editing:
    """Describes one assembled text to the language service.

    The defaults suit a language whose statements are `mnemonic operand operand`. A machine returns a subclass
    from `Machine.editing` to add keywords, built-in names or layout rules.
    """

    # The marker that starts a line comment.
    comment_marker = ""
    # The characters that may prefix a name without being part of it, such as `$`.
    sigils = ""
    # The source text that includes the machine's whole library.
    prelude = ""
    # The roles of the names that may start a statement, besides instructions and macros.
    head_roles: tuple[Role, ...] = ()

    def __init__(
        self,
        instructions: Iterable[Declaration] | Mapping[str, Declaration],
        lexer: Lexer,
        options: ResolvedOptions,
        notes: SemanticIndex,
        assembly: Assembly | None,
    ) -> None:
        """Describe the text that was assembled with `options`, and indexed in `notes`.

        `instructions` and `lexer` are the machine's. `assembly` is None if the text has errors.
        """
        self._instructions = instructions
        self.options = options
        self.notes = notes
        self.assembly = assembly
        self.expansion = notes.expansion if isinstance(notes.expansion, Expansion) else None
        # Whether a statement may follow another on its line, as it may if the lexer ignores line ends.
        self.shares_lines = all(state.emits != NEWLINE for state in lexer.states.values())
        self._call_forms: dict[Definition, SyntaxForm] = {}
        # The stack of `get_call_form`, which guards against recursive macros.
        self._macros_in_progress: list[Definition] = []

    # Instructions, keywords and built-in names.

    def list_declarations(self) -> Iterable[Declaration]:
        """Return the machine's declarations, or those that the program uses if it lists none."""
        declarations = self._instructions
        if not declarations and self.assembly:
            return dict.fromkeys(instruction.declaration for instruction in self.assembly.instructions)
        return declarations.values() if isinstance(declarations, Mapping) else declarations

    def build_instruction_form(self, declaration: Declaration) -> SyntaxForm:
        """Return the form that documents `declaration`."""
        width = (declaration.bits | declaration.operand_mask).bit_length()
        details = declaration.format_bit_pattern(width) if width else ""
        mnemonic = declaration.mnemonic
        manual = declaration.manual
        operands = declaration.operands
        return SyntaxForm(mnemonic, Role.INSTRUCTION, declaration.syntax, manual, operands, details)

    def list_keywords(self) -> Iterable[SyntaxForm]:
        """Return the forms of the keywords and directives, which are not instructions."""
        return ()

    @cached_property
    def forms_by_name(self) -> dict[str, list[SyntaxForm]]:
        """The forms of the instructions and keywords, by their normalized names."""
        forms_by_name: dict[str, list[SyntaxForm]] = {}
        for form in (*map(self.build_instruction_form, self.list_declarations()), *self.list_keywords()):
            forms_by_name.setdefault(self.normalize_word(form.name), []).append(form)
        return forms_by_name

    def normalize_word(self, word: str) -> str:
        """Return the lookup key of the mnemonic or keyword `word`."""
        return word.lower()

    def list_built_ins(self, operand: Operand | None) -> Iterable[Symbol]:
        """Return the predefined names that may be `operand`, or start a statement if it is None."""
        return ()

    # Statements.

    def find_callee(self, statement: Statement, scope: Scope) -> Definition | None:
        """Return the macro that `statement` calls in `scope`, or None."""
        definitions = scope.macros.find(statement.head.text, self.notes.case)
        return definitions[0] if len(definitions) == 1 else None

    def find_forms(self, statement: Statement, scope: Scope) -> Sequence[SyntaxForm]:
        """Return the forms that match `statement` in `scope`. The statement may be incomplete."""
        forms = self.forms_by_name.get(self.normalize_word(statement.head.text))
        if forms is None:
            macro = self.find_callee(statement, scope)
            return [self.get_call_form(macro)] if macro else []
        if len(forms) > 1 and statement.operands:
            kinds = [self.infer_kind(token, scope) for token in statement.operands]
            return [form for form in forms if kinds == [operand.kind for operand in form.operands]] or forms
        return forms

    def match_operands(self, statement: Statement, form: SyntaxForm | None) -> Iterator[Operand | None]:
        """Yield the operand of `form` for each token after the head of `statement`, and for the next.

        None stands for a token that is not an operand, such as an arrow.
        """
        return chain(form.operands if form else (), repeat(EXTRA_OPERAND))

    def resolve_references(self, statement: Statement, scope: Scope) -> Iterator[tuple[Token, Symbol | None]]:
        """Yield the head and each operand token of `statement`, with its symbol in `scope` or None."""
        form = next(iter(self.find_forms(statement, scope)), None)
        yield statement.head, self.find_callee(statement, scope) if form and form.role is Role.MACRO else form
        for token, operand in zip(statement.operands, self.match_operands(statement, form), strict=False):
            if operand:
                yield token, self.resolve_symbol(token, scope, operand.kind)

    def get_call_form(self, macro: Definition) -> SyntaxForm:
        """Return the form of a call of `macro`. Each parameter's kind is inferred from its uses."""
        if cached_form := self._call_forms.get(macro):
            return cached_form
        parameters = macro.body.parameters
        used_kinds: dict[Symbol | None, set[Kind]] = {parameter: set() for parameter in parameters}
        in_progress = self._macros_in_progress
        if macro not in in_progress and len(in_progress) < limits.MAX_MACRO_DEPTH:
            in_progress.append(macro)
            for token, scope, kind in self._walk_operand_uses(macro.body):
                used_kinds.get(self.resolve_symbol(token, scope, None), set()).add(kind)
            in_progress.pop()
        operands = []
        for parameter in parameters:
            # A parameter that is unused, or is used as several kinds, accepts any value.
            kinds = used_kinds[parameter] - {Kind.VALUE}
            operands.append(Operand(parameter.token.text, kinds.pop() if len(kinds) == 1 else Kind.VALUE))
        name = macro.token.text
        syntax = " ".join([name, *(operand.name for operand in operands)])
        form = self._call_forms[macro] = SyntaxForm(name, Role.MACRO, syntax, "", tuple(operands))
        return form

    def _walk_operand_uses(self, body: Scope) -> Iterator[tuple[Token, Scope, Kind]]:
        """Yield each operand token in `body` and its nested scopes, with its scope and required kind."""
        for scope in body.walk():
            for statement in (item for item in scope.items if isinstance(item, Statement)):
                for form in self.find_forms(statement, scope):
                    for token, operand in zip(statement.operands, form.operands, strict=False):
                        yield token, scope, operand.kind

    # Names.

    @cached_property
    def definitions(self) -> Sequence[Definition]:
        """The definitions that appear in source, without those that the assembler generated."""
        return self.notes.definitions

    @cached_property
    def definitions_by_body(self) -> dict[Scope, Definition]:
        """The macro or function that each body scope belongs to."""
        return {
            definition.body: definition
            for definition in self.definitions
            if definition.role in (Role.MACRO, Role.FUNCTION)
        }

    def resolve_symbol(self, token: Token, scope: Scope, kind: Kind | None) -> Symbol | None:
        """Return the symbol that `token` names in `scope`. `kind` is the expected kind, if known."""
        definitions = scope.find(token.text, self.notes.case, self.notes.sigil)
        return definitions[0] if len(definitions) == 1 else None

    def resolve_aliases(self, token: Token, scope: Scope) -> tuple[Token, Symbol | None]:
        """Return the token that `token` stands for in `scope` after following aliases, and its symbol."""
        symbol = self.resolve_symbol(token, scope, None)
        if not (isinstance(symbol, Definition) and symbol.role is Role.ALIAS):
            return token, symbol
        expansion = self.expansion
        token = symbol.value
        definition = None
        # The resolver does not visit a macro that has no proper name.
        if expansion and symbol.scope in expansion.resolver.items:
            token, definition = expansion.resolver.resolve_operand(symbol.token, symbol.scope)
        return token, definition or self.resolve_symbol(token, Scope(), None)

    def infer_kind(self, token: Token, scope: Scope) -> Kind | None:
        """Return the operand kind of `token` in `scope`, or None if it cannot be inferred."""
        token, symbol = self.resolve_aliases(token, scope)
        if symbol and symbol.role in _KIND_BY_ROLE:
            return _KIND_BY_ROLE[symbol.role]
        if isinstance(symbol, Definition) and symbol.role is Role.PARAMETER:
            macro = self.definitions_by_body.get(symbol.scope)
            index = symbol.scope.parameters.index(symbol)
            kind = self.get_call_form(macro).operands[index].kind if macro else None
            return None if kind is Kind.VALUE else kind
        if token.kind == STRING:
            return Kind.TEXT
        return None if self.parse_number(token) is None else Kind.NUMBER

    def list_completion_roles(self, operand: Operand) -> Sequence[Role]:
        """Return the roles of the names that can complete `operand`, the most likely first."""
        if operand.kind in (Kind.VALUE, Kind.EXPRESSION):
            return *_SUBSTITUTION_ROLES, *_NAME_ROLES
        return (
            *_SUBSTITUTION_ROLES,
            *(role for role in _NAME_ROLES if _KIND_BY_ROLE.get(role) is operand.kind),
            Role.CONSTANT,
        )

    def get_completion_text(self, name: str, operand: Operand | None) -> str:
        """Return the text that a completion inserts for `name` as `operand`."""
        return name

    # Hover text and navigation.

    def parse_number(self, token: Token) -> int | None:
        """Return the value of `token` if it is an integer literal, and otherwise None."""
        try:
            return parse_integer_token(token)
        except ParseError:
            return None

    def get_field_width(self, number: int) -> int | None:
        """Return the width of the instruction field that holds the literal `number`, if there is one."""
        return None

    def describe_definition(self, definition: Definition) -> Iterable[str]:
        """Return lines that show what `definition` assembles to, such as the address of a label."""
        return ()

    def format_assembled(self, statement: Statement) -> Iterable[str]:
        """Return lines that show what `statement` assembles to."""
        return ()

    def format_expansion(self, expansion: Expansion, frame: MacroFrame) -> Iterator[str]:
        """Yield the source lines that the macro call `frame` of `expansion` expands to."""
        labels: dict[int, list[str]] = {}
        for definition, address, call in expansion.labels:
            if call and any(caller is frame.call for caller in call.walk_chain()):
                labels.setdefault(address, []).append(f"{definition.name}:")
        for address in frame.address_range:
            statement = expansion.statements[address]
            arguments = expansion.resolve_arguments(statement, expansion.frames[address])
            yield from labels.get(address, ())
            yield " ".join(["   ", statement.head.text, *(argument.value.text for argument in arguments)])
        yield from labels.get(frame.address_range.stop, ())

    def find_numeric_target(self, token: Token, statement: Statement, scope: Scope) -> Span | None:
        """Return the span that `token` jumps to, if it is an offset or an index.

        `token` is an operand of `statement`, which is in `scope`.
        """
        return None

    @staticmethod
    def get_source_path(source: Source) -> str:
        """Return the file path of `source`. That of a library source differs from its name."""
        return source.name

    def get_code_fingerprint(self) -> Hashable:
        """Return a summary of the assembled code, which formatting and renaming must not change."""
        if self.assembly is None:
            return None
        return self.assembly.start_index, *(instruction[:2] for instruction in self.assembly.instructions)

    # Layout.

    def needs_space(self, before: Token, after: Token, statement: Statement | None) -> bool:
        """Return whether the formatter puts a space between the tokens `before` and `after`.

        `statement` is the statement that contains both, or None.
        """
        if after.text in (",", ":"):
            return False
        return before.text in (",", ":", "=") or after.text == "=" or has_gap_between(before, after)

    def get_fixed_indent(self, token: Token, scope: Scope) -> int | None:
        """Return the indent of a line that starts with `token` in `scope`, or None for the default."""
        return None


def has_gap_between(before: Token, after: Token) -> bool:
    """Return whether the source has any characters between the tokens `before` and `after`."""
    return after.start > before.start + len(before.text)


def create_keyword_form(name: str, text: str, manual: str, *operands: Operand) -> SyntaxForm:
    """Return the form of the keyword `name`, with the syntax `text`, its `manual` text and `operands`."""
    return SyntaxForm(name, Role.KEYWORD, text, manual, operands)
