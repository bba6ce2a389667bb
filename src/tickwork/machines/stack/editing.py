"""Adapts completion, hover and formatting to the two notations of the stack machine."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.isa.editing import Editing, Symbol, SyntaxForm, create_keyword_form
from tickwork.isa.stacks.effects import StackDeclaration
from tickwork.machines.stack.assembler import find_label
from tickwork.machines.stack.instructions import LABEL_OPERAND, LIST_SPELLING_BY_MNEMONIC
from tickwork.machines.stack.lexer import BRACKET, is_list
from tickwork.machines.stack.parser import CALL, CALL_TO, ENTRY, LABEL, MNEMONIC_BY_LIST_SPELLING
from tickwork.syntax.lexer import COMMENT, Token
from tickwork.syntax.scopes import Role, Scope, Statement


class StackEditing(Editing):
    """Editor support for one source file, in the notation that the file uses."""

    sigils = ":"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._is_list_notation = is_list(self.notes.source.text)
        self.shares_lines = self._is_list_notation
        self.comment_marker = "#" if self._is_list_notation else ";"

    def build_instruction_form(self, declaration: Declaration) -> SyntaxForm:
        """Return the syntax of `declaration`. The second word of `int 0` becomes an operand."""
        assert isinstance(declaration, StackDeclaration)
        word, *fixed_operands = declaration.mnemonic.split()
        operands = *(Operand(number, Kind.NUMBER) for number in fixed_operands), *declaration.operands
        separator = ", " if self._is_list_notation else " "
        if self._is_list_notation:
            word = f":{LIST_SPELLING_BY_MNEMONIC.get(word, word)}"
        name = separator.join([word, *fixed_operands])
        signature = separator.join([word, *(operand.name for operand in operands)])
        details = declaration.effect
        if len(declaration.input_types) > 1:
            details += f"   {self.comment_marker} x is the top, and y is below it"
        return SyntaxForm(name, Role.INSTRUCTION, signature, declaration.manual, operands, details)

    def list_keywords(self) -> Iterable[SyntaxForm]:
        if self._is_list_notation:
            yield create_keyword_form(
                f":{LABEL}", f":{LABEL}, :name", "name the next instruction", Operand(":name", Kind.TEXT)
            )
            yield create_keyword_form(
                f":{ENTRY}", f":{ENTRY}, label", "start at the label, not at the first cell", LABEL_OPERAND
            )

    def normalize_word(self, word: str) -> str:
        """Return the first word of the mnemonic that `word` spells in either notation."""
        word = word.lower().removeprefix(":").partition(" ")[0].removesuffix(",")
        return MNEMONIC_BY_LIST_SPELLING.get(word, word)

    def find_forms(self, statement: Statement, scope: Scope) -> Sequence[SyntaxForm]:
        """Return the overloads that match `statement`. Only `call` and two-word mnemonics have several."""
        head, operands = statement
        mnemonic = self.normalize_word(head.text)
        forms = self.forms_by_name.get(mnemonic, [])
        if mnemonic == CALL and not self._is_list_notation:
            direct_calls = [
                form._replace(text=f"{CALL} {LABEL_OPERAND.name}") for form in self.forms_by_name[CALL_TO]
            ]
            return direct_calls if operands else direct_calls + forms
        if len(forms) > 1 and operands:
            return [form for form in forms if form.operands[0].name == operands[0].text] or forms
        return forms

    def list_built_ins(self, operand: Operand | None) -> Iterable[Symbol]:
        """Return the completions of a numeric `operand`: a mnemonic's second word, or the locals in use."""
        if operand is None or operand.kind is not Kind.NUMBER:
            return ()
        if operand.name.isdigit():
            forms = (
                form for forms in self.forms_by_name.values() for form in forms if operand in form.operands
            )
            return (form._replace(name=operand.name, role=Role.CONSTANT) for form in forms)
        return (SyntaxForm(number, Role.SLOT, f"local {number}") for number in self._local_numbers)

    @cached_property
    def _local_numbers(self) -> list[str]:
        """The numbers of the locals that the source mentions, in ascending order."""
        mnemonics_with_locals = {
            mnemonic
            for mnemonic, [form, *_] in self.forms_by_name.items()
            if any(operand.kind is Kind.NUMBER and not operand.name.isdigit() for operand in form.operands)
        }
        numbers = {
            operands[0].text
            for head, operands in self.notes.statements
            if operands
            and operands[0].text.isdigit()
            and self.normalize_word(head.text) in mnemonics_with_locals
        }
        # The texts are not converted, because `int` rejects some digits and very long numbers.
        return sorted(numbers, key=lambda number: (len(number), number))

    def list_completion_roles(self, operand: Operand) -> Sequence[Role]:
        if operand.kind is Kind.NUMBER:
            return [Role.SLOT, Role.CONSTANT]
        return [] if operand.kind is Kind.TEXT else [Role.LABEL]

    def resolve_symbol(self, token: Token, scope: Scope, kind: Kind | None) -> Symbol | None:
        return (
            None
            if kind is Kind.NUMBER
            else find_label(token, kind or Kind.VALUE, scope, self._is_list_notation)
        )

    def needs_space(self, before: Token, after: Token, statement: Statement | None) -> bool:
        return BRACKET not in (before.kind, after.kind) and after.text not in (",", ":")

    def get_fixed_indent(self, token: Token, scope: Scope) -> int | None:
        if not self._is_list_notation:
            return None
        return 0 if token.kind == BRACKET else self._cell_indent

    @cached_property
    def _cell_indent(self) -> int:
        """The indentation of cells, which aligns them with the first if that is on the bracket's line."""
        opening_bracket, first_cell, *_ = (token for token in self.notes.tokens if token.kind != COMMENT)
        # The cells are indented by the width of the bracket, or else by two spaces.
        return 1 if opening_bracket.span.line == first_cell.span.line else 2
