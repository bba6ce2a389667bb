"""Parses line assembly or list notation into the same statements.

    lines = {{name ":"} [mnemonic [operand]] line end}
    list  = ("[" | "{") [cell {"," cell} [","]] ("]" | "}")

List notation comes from Elixir, where a name with a leading colon, such as `:push`, is called an atom.
"""

__lazy_modules__ = ["tickwork.machines.stack.hints"]

import re
from collections.abc import Iterator
from typing import NamedTuple

from tickwork.isa.stacks.effects import StackDeclaration, StackInstructions
from tickwork.machines.stack.hints import HINT_BY_MNEMONIC
from tickwork.machines.stack.instructions import LIST_SPELLING_BY_MNEMONIC
from tickwork.machines.stack.lexer import BRACKET, LINE_LEXER, LIST_LEXER, TOKEN
from tickwork.syntax import scopes
from tickwork.syntax.cursor import END, Cursor, ParseError
from tickwork.syntax.diagnostics import Report, create_fix, quote
from tickwork.syntax.lexer import COMMENT, INVALID, Token
from tickwork.syntax.source import Source
from tickwork.syntax.states import COMMA

# The directives of list notation. They occupy no cells in the assembled program.
LABEL = "label"
ENTRY = "entry"
# In line assembly, `call` with an operand means `call_to`.
CALL = "call"
CALL_TO = "call_to"
MNEMONIC_BY_LIST_SPELLING = {spelling: mnemonic for mnemonic, spelling in LIST_SPELLING_BY_MNEMONIC.items()}

_LABEL_OR_REMAINDER = re.compile(r'[^:"]*:|.+')
_LABEL_NAME = re.compile(r"[\w.\u0300-\u036f]+")
_CLOSING_BRACKETS = {"[": "]", "{": "}"}


class Statement(NamedTuple):
    """An instruction whose operand has not been evaluated yet."""

    declaration: StackDeclaration
    # The token of the mnemonic.
    head: Token
    operand: Token | None


class Parser:
    """Collects the statements, labels and entry point of one source file."""

    def __init__(self, source: Source, instructions: StackInstructions, report: Report) -> None:
        """Prepare to parse `source` with the instruction set `instructions`. Errors go to `report`."""
        self._source = source
        self._instructions = instructions
        self._report = report
        # The first words of two-word mnemonics, such as the `int` of `int 0`.
        self._mnemonic_prefixes = {mnemonic.split()[0] for mnemonic in instructions if " " in mnemonic}
        self.statements: list[Statement] = []
        # Each label, with the index of the statement that it marks.
        self.labels: list[tuple[Token, int]] = []
        # The operand of `:entry`.
        self.entry: Token | None = None

    def parse_lines(self) -> None:
        """Parse the source as line assembly. After an error, resume at the next line."""
        for tokens in self._group_tokens_by_line():
            try:
                self._parse_line(tokens)
            except ParseError as error:
                # The lexer has already reported a line that has an invalid token.
                if all(token.kind != INVALID for token in tokens):
                    error.report_to(self._report)

    def _group_tokens_by_line(self) -> Iterator[list[Token]]:
        """Yield the tokens of each line, without comments."""
        source_text = self._source.text + "\n"
        line_end = -1
        tokens: list[Token] = []
        for token in LINE_LEXER.tokens(self._source, self._report):
            kind, text, start, _ = token
            if start > line_end:
                yield tokens
                tokens = []
                line_end = source_text.index("\n", start)
            if kind == TOKEN and ":" in text[1:-1] and text[0] not in '":':
                # The lexer produces one token for `again:dup`, so it is split after each colon.
                matches = _LABEL_OR_REMAINDER.finditer(text)
                tokens += (token._replace(text=match[0], start=start + match.start()) for match in matches)
            elif kind != COMMENT:
                tokens.append(token)
        yield tokens

    def _parse_line(self, tokens: list[Token]) -> None:
        """Add the labels and the statement of the line that consists of `tokens`."""
        head_index = self._parse_labels(tokens)
        if head_index == len(tokens):
            return
        head, *operands = tokens[head_index:]
        if self._report.notes:
            self._report.notes.statements.append(scopes.Statement(head, operands))
        if head.text.startswith(":"):
            raise ParseError(
                f"{quote(head.text)} is an atom", head, "put `[` and `]` around a list, or remove the colon"
            )
        operand = operands[0] if operands else None
        mnemonic = self._resolve_mnemonic(head, head.text, operand)
        if mnemonic == CALL and operands:
            mnemonic = CALL_TO
        if self._has_operand(mnemonic):
            if len(operands) > 1:
                raise ParseError(
                    f"{quote(head.text)} takes one operand", operands[1], "a line has one instruction"
                )
        elif operands:
            hint = "it works on the stack: `push` the value first"
            raise ParseError(f"{quote(head.text)} takes no operand", operands[0], hint)
        self._add_statement(mnemonic, head, operand)

    def _parse_labels(self, tokens: list[Token]) -> int:
        """Add the labels at the start of `tokens`, and return the index of the first token after them."""
        index = 0
        while index < len(tokens) and tokens[index].kind == TOKEN:
            token = tokens[index]
            has_separate_colon = index + 1 < len(tokens) and tokens[index + 1].text == ":"
            if not (has_separate_colon or token.text.endswith(":")):
                break
            name = token.text.removesuffix(":")
            if not _LABEL_NAME.fullmatch(name):
                raise ParseError(
                    f"{quote(token.text)} is not a label", token, "a name has letters, digits, `_` and `.`"
                )
            self.labels.append((token._replace(text=name), len(self.statements)))
            index += 2 if has_separate_colon else 1
        return index

    def parse_list(self) -> None:
        """Parse the source as list notation. After an error, resume at the next instruction."""
        cursor = Cursor(self._source, LIST_LEXER.tokens(self._source, self._report))
        opening_bracket = cursor.consume()
        notes = self._report.notes
        while cursor.next.kind not in (BRACKET, END):
            start = cursor.position
            try:
                self._parse_list_statement(cursor)
            except ParseError as error:
                error.report_to(self._report)
                # Skip what is probably the operand of the invalid instruction.
                if not self._is_keyword(cursor.next):
                    self._consume_cell(cursor)
            if notes:
                head, *rest = cursor.tokens[start : cursor.position]
                notes.statements.append(scopes.Statement(head, [cell for cell in rest if cell.kind != COMMA]))
        closing_bracket = _CLOSING_BRACKETS[opening_bracket.text]
        try:
            cursor.expect(BRACKET, f"the `{closing_bracket}` that ends the list", closing_bracket)
            cursor.expect(END, "nothing after the list")
        except ParseError as error:
            error.report_to(self._report)

    def _consume_cell(self, cursor: Cursor) -> Token | None:
        """Advance `cursor` past a cell and its comma. Return the cell, or None at the end of the list."""
        if cursor.next.kind in (BRACKET, END):
            return None
        cell = cursor.consume()
        if cell.kind == COMMA:
            self._report.error("a cell is missing before this comma", cell.span)
            return cell._replace(kind=INVALID)
        if not cursor.accept(COMMA) and cell.kind == cursor.next.kind == TOKEN:
            self._report.error(f"a comma is missing after {quote(cell.text)}", cell.span)
        return cell

    def _is_keyword(self, token: Token) -> bool:
        """Return whether `token`, with or without a leading colon, is a mnemonic or a directive."""
        word = token.text.lower().removeprefix(":")
        keyword_groups = (
            self._instructions,
            self._mnemonic_prefixes,
            MNEMONIC_BY_LIST_SPELLING,
            (LABEL, ENTRY),
        )
        return any(word in keywords for keywords in keyword_groups)

    def _parse_list_statement(self, cursor: Cursor) -> None:
        """Parse the instruction or directive at `cursor`, with its operand."""
        head = self._consume_cell(cursor)
        assert head
        word = head.text.lower().removeprefix(":")
        if not head.text.startswith(":"):
            if self._is_keyword(head):
                hint = create_fix(f"write `:{word}`", word, f":{word}")
                raise ParseError("an instruction in a list is an atom", head, hint)
            raise ParseError(
                f"expected an instruction, not {quote(head.text)}",
                head,
                "to push a value, put `:push,` before it",
            )
        if word in (LABEL, ENTRY):
            self._add_directive(word, head, self._consume_cell(cursor))
            return
        mnemonic = self._resolve_mnemonic(head, word, cursor.next if cursor.next.kind == TOKEN else None)
        operand = self._consume_cell(cursor) if self._has_operand(mnemonic) else None
        self._add_statement(mnemonic, head, operand)

    def _add_directive(self, directive: str, head: Token, operand: Token | None) -> None:
        """Record `operand` as a label or as the entry point, according to the `directive` at `head`."""
        if operand is None or (directive == LABEL and not operand.text.startswith(":")):
            raise ParseError(
                f"{quote(head.text)} must be followed by a name, such as `:start`", operand or head
            )
        if directive == LABEL:
            self.labels.append((operand, len(self.statements)))
        elif self.entry:
            raise ParseError("the list has an `:entry` already", head)
        else:
            self.entry = operand

    def _resolve_mnemonic(self, head: Token, spelling: str, operand: Token | None) -> str:
        """Return the declared mnemonic for `spelling`, or raise a parse error at the token `head`.

        `operand` is the token after `head`, which completes a two-word mnemonic.
        """
        word = MNEMONIC_BY_LIST_SPELLING.get(spelling.lower(), spelling.lower())
        is_prefix = word in self._mnemonic_prefixes
        mnemonic = f"{word} {operand.text if operand else ''}" if is_prefix else word
        if mnemonic in self._instructions:
            return mnemonic
        if is_prefix:
            alternatives = (
                f"`{name}`: {declaration.manual}"
                for name, declaration in self._instructions.items()
                if name.startswith(word + " ")
            )
            raise ParseError(
                f"there is no {quote(mnemonic.strip())}", operand or head, "; ".join(alternatives)
            )
        hint = HINT_BY_MNEMONIC.get(word) or self._report.suggest(
            word, self._instructions, MNEMONIC_BY_LIST_SPELLING, self._mnemonic_prefixes
        )
        # A label without its colon is followed by an instruction, or is alone and resembles no mnemonic.
        may_be_label = self._is_keyword(operand) if operand else hint is None
        if may_be_label and not head.text.startswith(":"):
            hint = create_fix(f"if it is a label, write {quote(head.text + ':')}", head.text, head.text + ":")
        raise ParseError(f"unknown instruction {quote(head.text)}", head, hint)

    def _has_operand(self, mnemonic: str) -> bool:
        """Return whether `mnemonic` is written with an operand. The second word of `int 0` counts as one."""
        return " " in mnemonic or bool(self._instructions[mnemonic].operands)

    def _add_statement(self, mnemonic: str, head: Token, operand: Token | None) -> None:
        """Append the instruction `mnemonic`, or raise a parse error at `head` if it lacks its `operand`."""
        declaration = self._instructions[mnemonic]
        if operand is None and declaration.operands:
            raise ParseError(
                f"{quote(head.text)} needs an operand", head, f"`{declaration.syntax}`: {declaration.manual}"
            )
        self.statements.append(Statement(declaration, head, operand))
