"""Editor support for the machines that use the shared assembler."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from tickwork.assembler.context import Context
from tickwork.assembler.description import WORD_BYTES
from tickwork.assembler.directives import HANDLERS, PREPROCESSOR_DIRECTIVES, SECTION_HANDLERS
from tickwork.assembler.forms import Form
from tickwork.assembler.image import ProgramImage, SourceStatement
from tickwork.assembler.lexer import CHARACTER, CLOSE, OPEN, OPERATOR, PARAMETER
from tickwork.assembler.literals import parse_character, parse_integer
from tickwork.assembler.macros import split_arguments
from tickwork.assembler.manual import DIRECTIVE_MANUAL, IGNORED_DIRECTIVE_MANUAL
from tickwork.assembler.notation import format_address, format_instruction
from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.editing import EXTRA_OPERAND, Editing, Symbol, SyntaxForm, has_gap_between
from tickwork.support.integers import format_quantity
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.scopes import Definition, Role, Scope, Statement
from tickwork.syntax.source import Source
from tickwork.syntax.states import COLON, COMMA, EQUALS, NUMBER

_SEPARATOR_KINDS = COMMA, OPEN, CLOSE, OPERATOR, COLON, EQUALS
# The operand of a directive that takes a list of numbers and labels.
_LIST_ITEM = Operand("value", Kind.VALUE)
_LABEL_ITEM = Operand("label", Kind.LABEL)
_LIST_OPERANDS = {"value, ...": _LIST_ITEM, "label, ...": _LABEL_ITEM}
_NUMBER_OPERANDS = {"size": Operand("size", Kind.NUMBER), "n": Operand("n", Kind.NUMBER)}
_EDITOR_KINDS = {Kind.ADDRESS: Kind.LABEL, Kind.SINGLE: Kind.NUMBER, Kind.DOUBLE: Kind.NUMBER}
# Outside a macro, these directives start at the margin.
_MARGIN_DIRECTIVES = frozenset([*SECTION_HANDLERS, *PREPROCESSOR_DIRECTIVES, ".globl", ".global", ".equ"])


class AssemblerEditing(Editing):
    """Describes a text that `assemble_program` has indexed."""

    comment_marker = "#"
    sigils = "$%\\"
    head_roles = (Role.PARAMETER,)

    @cached_property
    def _context(self) -> Context | None:
        """The state of the assembler, which is None if the file is an executable."""
        return self.notes.machine_data if isinstance(self.notes.machine_data, Context) else None

    @property
    def _image(self) -> ProgramImage | None:
        return self._context.image if self._context else None

    # Instructions, directives and registers.

    @cached_property
    def _syntax_forms(self) -> dict[Form, SyntaxForm]:
        if self._context is None:
            return {}
        table = self._context.table
        return {
            form: _build_syntax_form(form)
            for mnemonic in table.mnemonics
            for form in table.get_forms(mnemonic)
        }

    @cached_property
    def forms_by_name(self) -> dict[str, list[SyntaxForm]]:
        forms_by_name: dict[str, list[SyntaxForm]] = {}
        for form in (*self._syntax_forms.values(), *self.list_keywords()):
            forms_by_name.setdefault(form.name, []).append(form)
        return forms_by_name

    def list_keywords(self) -> Iterator[SyntaxForm]:
        entries = dict.fromkeys(HANDLERS, ("", IGNORED_DIRECTIVE_MANUAL))
        entries |= {
            name: (syntax, manual) for names, syntax, manual in DIRECTIVE_MANUAL for name in names.split()
        }
        for name, (syntax, manual) in entries.items():
            if self._context and self._context.has_directive(name):
                operand = _LIST_OPERANDS.get(syntax) or _NUMBER_OPERANDS.get(syntax)
                yield SyntaxForm(
                    name, Role.KEYWORD, f"{name} {syntax}".rstrip(), manual, (operand,) if operand else ()
                )

    def describe_register(self, name: str) -> str:
        """Return a sentence on the role of the register `name` in the calling convention, or ""."""
        return ""

    @cached_property
    def _built_ins(self) -> dict[str, SyntaxForm]:
        """The registers, the named numbers and the relocation operators, by spelling."""
        if self._context is None:
            return {}
        names = self._context.table.names
        built_ins = {}
        for name, shape in (names.numbers | names.registers).items():
            table = shape.tables[0]
            number = table.numbers[name]
            spellings = [spelling for spelling, other in table.numbers.items() if other == number]
            is_register = name in names.registers
            manual = f"{table.term} {number}. {self.describe_register(name) if is_register else ''}".rstrip()
            role = Role.REGISTER if is_register else Role.CONSTANT
            built_ins[name] = SyntaxForm(name, role, " = ".join(spellings), manual[0].upper() + manual[1:])
        for name in self._context.description.relocations:
            manual = "Compute the part of an address that fits in one instruction."
            built_ins[f"%{name}"] = SyntaxForm(f"%{name}", Role.KEYWORD, f"%{name}(address)", manual)
        return built_ins

    def list_built_ins(self, operand: Operand | None) -> Iterable[Symbol]:
        if operand and operand.names:
            return [self._built_ins[name] for name in sorted(operand.names.canonical_names.values())]
        if operand and operand.kind in (Kind.VALUE, Kind.REGISTER):
            return [form for form in self._built_ins.values() if form.text.split()[0] == form.name]
        return ()

    # Statements.

    @cached_property
    def _macros_by_name(self) -> dict[str, list[Definition]]:
        macros: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            if definition.role is Role.MACRO:
                macros.setdefault(definition.name, []).append(definition)
        return macros

    def find_callee(self, statement: Statement, scope: Scope) -> Definition | None:
        overloads = self._macros_by_name.get(statement.head.text)
        if overloads is None:
            return None
        count = len(split_arguments([statement.head, *statement.operands]))
        default = None if statement.head.text.lower() in self.forms_by_name else overloads[0]
        return next((macro for macro in reversed(overloads) if len(macro.body.parameters) == count), default)

    def find_forms(self, statement: Statement, scope: Scope) -> Sequence[SyntaxForm]:
        """Return all forms of the head of `statement` in `scope`. The form that it matches is first."""
        if callee := self.find_callee(statement, scope):
            return [
                self.get_call_form(macro)
                for macro in dict.fromkeys([callee, *self._macros_by_name[callee.name]])
            ]
        forms = self.forms_by_name.get(statement.head.text.lower(), [])
        if len(forms) > 1 and self._context and (chosen := self._context.chosen_forms.get(statement.span)):
            first = self._syntax_forms[chosen]
            return [first, *(form for form in forms if form is not first)]
        return forms

    def get_call_form(self, macro: Definition) -> SyntaxForm:
        form = super().get_call_form(macro)
        parameters = ", ".join(operand.name for operand in form.operands)
        return form._replace(text=f"{form.name}({parameters})" if parameters else form.name)

    def _walk_operand_uses(self, body: Scope) -> Iterator[tuple[Token, Scope, Kind]]:
        for statement in (item for item in body.items if isinstance(item, Statement)):
            for form in self.find_forms(statement, body)[:1]:
                for token, operand in zip(
                    statement.operands, self.match_operands(statement, form), strict=False
                ):
                    if operand:
                        yield token, body, operand.kind

    def match_operands(self, statement: Statement, form: SyntaxForm | None) -> Iterator[Operand | None]:
        operands = form.operands if form else ()
        is_list = bool(operands) and operands[0] in (_LIST_ITEM, _LABEL_ITEM)

        def get_operand(index: int) -> Operand:
            if is_list:
                return operands[0]
            return operands[index] if 0 <= index < len(operands) else EXTRA_OPERAND

        index = 0
        previous = statement.head
        for token in statement.operands:
            follows_value = previous is not statement.head and previous.kind not in (COMMA, OPEN, OPERATOR)
            if token.kind == OPERATOR and follows_value and get_operand(index - 1).kind is not Kind.REGISTER:
                # The operator continues the previous operand.
                index = max(index - 1, 0)
            elif token.kind == OPEN and previous.kind == COMMA and get_operand(index + 1).is_base:
                # The offset is omitted.
                index += 1
            if token.kind in _SEPARATOR_KINDS or (token.text in self._built_ins and token.kind == PARAMETER):
                yield None
            else:
                yield get_operand(index)
                index += 1
            previous = token
        yield get_operand(index)

    def resolve_references(self, statement: Statement, scope: Scope) -> Iterator[tuple[Token, Symbol | None]]:
        head = statement.head
        symbol = self.resolve_symbol(head, scope, None)
        if not (symbol and symbol.role in (Role.ALIAS, Role.PARAMETER)):
            form = next(iter(self.forms_by_name.get(head.text.lower(), ())), None)
            symbol = (
                self.find_callee(statement, scope)
                or (form and self.find_forms(statement, scope)[0])
                or symbol
            )
        yield head, symbol
        for token in statement.operands:
            if token.kind not in _SEPARATOR_KINDS:
                yield token, self.resolve_symbol(token, scope, None)

    # Names.

    def resolve_symbol(self, token: Token, scope: Scope, kind: Kind | None) -> Symbol | None:
        if token.kind == NUMBER:
            return self._find_numeric_label(token)
        if token.kind not in (NAME, PARAMETER):
            return None
        definitions = scope.find(token.text, self.notes.case)
        macros = self._macros_by_name.get(token.text)
        return next(iter(definitions or macros or ()), None) or self._built_ins.get(token.text)

    @cached_property
    def _numeric_labels(self) -> dict[tuple[Source, str], list[Definition]]:
        labels: dict[tuple[Source, str], list[Definition]] = {}
        for definition in self.definitions:
            if definition.token.kind == NUMBER:
                labels.setdefault((definition.token.source, definition.name), []).append(definition)
        return labels

    def _find_numeric_label(self, token: Token) -> Definition | None:
        labels = self._numeric_labels.get((token.source, token.text[:-1]))
        if labels is None or token.text[-1] not in "bf":
            return None
        index = bisect_left(labels, token.start, key=lambda label: label.token.start)
        index = index - 1 if token.text[-1] == "b" else index
        return labels[index] if 0 <= index < len(labels) else None

    def list_completion_roles(self, operand: Operand) -> Sequence[Role]:
        if operand is _LIST_ITEM:
            return Role.PARAMETER, Role.ALIAS, Role.LABEL
        return super().list_completion_roles(operand)

    def get_completion_text(self, name: str, operand: Operand | None) -> str:
        return f"{name}b" if name.isdecimal() else name

    # Hover text.

    def parse_number(self, token: Token) -> int | None:
        if token.kind == CHARACTER and token.text.endswith("'"):
            with suppress(ParseError):
                return parse_character(token)
        has_octal_numbers = self._context is not None and self._context.rules.has_octal_numbers
        is_negative = token.text[0] == "-" or (
            token.kind == NUMBER and token.source.text.endswith("-", 0, token.start)
        )
        value = parse_integer(token.text.removeprefix("-"), has_octal_numbers)
        return -value if value and is_negative else value

    def get_field_width(self, number: int) -> int | None:
        return 32 if -(2**31) <= number < 2**32 else None

    def describe_definition(self, definition: Definition) -> Iterator[str]:
        symbols = self._image.symbols if self._image else ()
        for symbol in (symbol for symbol in symbols if symbol.span == definition.token.span):
            size = format_quantity(symbol.size, "byte")
            yield f"{format_address(symbol.address)} in {symbol.section}, {size}"

    def format_assembled(self, statement: Statement) -> Iterable[str]:
        image = self._image
        if image is None:
            form = self._context.chosen_forms.get(statement.span) if self._context else None
            if form is None or isinstance(form.definition, Declaration):
                return ()
            return [line.strip() for line in form.definition.template.split(";")]
        assembled = next((item for item in image.statements if item.span == statement.span), None)
        return self._format_words(image, assembled) if assembled else ()

    def _format_words(self, image: ProgramImage, statement: SourceStatement) -> Iterator[str]:
        """Yield the address, code and text of each instruction of `statement` in `image`."""
        assert self._context
        names = {symbol.address: symbol.name for symbol in reversed(image.symbols)}
        section = next(
            section for section in image.sections if section.address <= statement.address < section.end
        )
        for address in range(statement.address, statement.address + statement.size, WORD_BYTES):
            offset = address - section.address
            word = int.from_bytes(section.data[offset : offset + WORD_BYTES], "little")
            text = ""
            if declaration := self._context.description.instructions.decode(word):
                values = declaration.decode_operands(word, address)
                text = format_instruction(
                    declaration, values, lambda target: names.get(target) or format_address(target)
                )
            yield f"{format_address(address)}  {word:08x}  {text}".rstrip()

    def get_code_fingerprint(self) -> Hashable:
        return tuple(self._image.sections) if self._image else None

    # Layout.

    def needs_space(self, before: Token, after: Token, statement: Statement | None) -> bool:
        if after.kind == COMMA or after.text == ";":
            return False
        if COLON in (before.kind, after.kind) and statement:
            return has_gap_between(before, after)
        return before.text == ";" or super().needs_space(before, after, statement)

    def get_fixed_indent(self, token: Token, scope: Scope) -> int | None:
        return 0 if scope.span is None and token.text.lower() in _MARGIN_DIRECTIVES else None


def _build_syntax_form(form: Form) -> SyntaxForm:
    """Return the documentation of `form`. Its operands have the kinds that the language service knows."""
    definition = form.definition
    operands = tuple(
        operand._replace(kind=_EDITOR_KINDS.get(operand.kind, operand.kind)) for operand in form.operands
    )
    if isinstance(definition, Declaration):
        details = definition.format_bit_pattern(8 * WORD_BYTES)
    else:
        details = f"pseudo-instruction of {format_quantity(form.size // WORD_BYTES, 'instruction')}:"
    return SyntaxForm(form.mnemonic, Role.INSTRUCTION, form.syntax, definition.manual, operands, details)
