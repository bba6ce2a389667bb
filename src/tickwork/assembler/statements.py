"""The first pass over a file: it defines labels, runs directives, and chooses instruction forms."""

__lazy_modules__ = [
    "tickwork.assembler.blocks",
    "tickwork.assembler.data",
    "tickwork.assembler.directives",
    "tickwork.assembler.explanations",
    "tickwork.assembler.operand_errors",
]

from functools import cached_property

from tickwork import limits
from tickwork.assembler.blocks import BlockExpander
from tickwork.assembler.context import Context, InstructionFixup, Unit
from tickwork.assembler.data import store_items
from tickwork.assembler.description import WORD_BYTES
from tickwork.assembler.directives import HANDLERS, SECTION_HANDLERS, UNSUPPORTED_DIRECTIVES, define_constant
from tickwork.assembler.encoder import Encoder
from tickwork.assembler.explanations import (
    explain_comment_marker,
    explain_unknown_directive,
    explain_unknown_statement,
)
from tickwork.assembler.forms import ADDRESS_KINDS, Form
from tickwork.assembler.image import SourceStatement
from tickwork.assembler.lexer import PARAMETER
from tickwork.assembler.lines import Line, report_error
from tickwork.assembler.operand_errors import explain_mismatch
from tickwork.assembler.operands import Argument, Category
from tickwork.assembler.rules import BLOCK_DIRECTIVES
from tickwork.assembler.symbols import Reference
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import TooManyErrors, quote
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.states import EQUALS, NUMBER


class StatementAssembler:
    """Assembles statements into `context`. Instructions without labels are encoded at once by `encoder`."""

    def __init__(self, context: Context, encoder: Encoder) -> None:
        self._context = context
        self._encoder = encoder
        self._text_byte_count = 0
        # The first instruction of each run of instructions in a data section.
        self.misplaced_lines: list[Line] = []
        self._is_run_reported = False
        # The address of the delay slot of the last branch, if the program fills it.
        self._delay_slot_address: int | None = None
        # By the texts of its tokens: the form and the code of an instruction that has only literal operands.
        self._literal_instructions: dict[tuple[str, ...], tuple[Form, bytes]] = {}

    @cached_property
    def _block_expander(self) -> BlockExpander:
        return BlockExpander(self._context)

    def assemble_unit(self, unit: Unit) -> None:
        """Assemble the lines of `unit`, and report the errors in them."""
        context = self._context
        context.start_unit(unit)
        mnemonics = context.table.mnemonics
        first_words = {line.tokens[0].text for line in unit.lines if line.tokens}
        has_blocks = not BLOCK_DIRECTIVES.isdisjoint(map(str.lower, first_words))
        for line in self._block_expander.expand_lines(unit.lines) if has_blocks else unit.lines:
            context.line = line
            tokens = line.tokens
            for label in line.labels:
                self._define_label(label, line)
            if not tokens:
                continue
            word = tokens[0].text.lower()
            try:
                if context.is_discarding and word not in SECTION_HANDLERS:
                    continue
                if (
                    word in mnemonics
                    and context.layout.fragment.is_text
                    and (len(tokens) < 2 or tokens[1].kind != EQUALS)
                ):
                    self._assemble_instruction(word, line)
                else:
                    self._assemble_other(word, line)
            except ParseError as error:
                report_error(context.report, explain_comment_marker(line, error), line)

    def _define_label(self, label: Token, line: Line) -> None:
        context = self._context
        try:
            if label.kind not in (NAME, NUMBER):
                problem = "an unknown macro parameter" if label.kind == PARAMETER else "not a name"
                raise ParseError(f"the label {quote(label.text)} is {problem}", label)
            is_reserved = label.text[0] == "$" or not context.rules.has_expressions
            if is_reserved and label.text in context.table.names.registers:
                raise ParseError(f"`{label.text}` is a register, and cannot be a label", label)
            entry = context.unit.symbols.define_label(label)
            context.layout.bind_label(entry)
            entry.is_temporary |= context.is_discarding
            if not context.rules.allows_mnemonic_labels and label.text in context.table.mnemonics:
                message = f"`{label.text}` is an instruction, so {context.rules.title} rejects it as a label"
                raise ParseError(message, label, "rename the label")
        except ParseError as error:
            report_error(context.report, error, line)

    def _assemble_instruction(self, mnemonic: str, line: Line) -> None:
        context = self._context
        key = tuple([token.text for token in line.tokens])
        form, code = self._literal_instructions.get(key, (None, b""))
        arguments = [] if form else context.operands.parse_arguments(line.tokens)
        if context.reserved_registers:
            self._check_reserved_registers(line)
        form = form or context.table.find_exact_form(mnemonic, arguments)
        needs_fixup = form is None
        form = form or self._choose_tentative_form(mnemonic, arguments, line)
        if context.report.notes:
            context.chosen_forms.setdefault(line.span, form)
        fragment = context.layout.fragment
        if len(fragment.data) % WORD_BYTES:
            context.layout.align_address(WORD_BYTES, line.tokens[0])
        address = fragment.address + len(fragment.data)
        size = form.size
        self._text_byte_count += size
        if self._text_byte_count > limits.MAX_INSTRUCTIONS * WORD_BYTES:
            context.report.report_instruction_limit(line.call.outermost.span if line.call else line.span)
            raise TooManyErrors
        is_literal = form.is_basic
        for argument in arguments:
            if type(argument.value) is not int:
                needs_fixup = True
            elif argument.real is not None:
                # An expression may name a constant that changes, or cause a warning each time.
                is_literal = False
        if needs_fixup:
            context.fixups.append(InstructionFixup(context.unit, line, fragment, address, form, arguments))
            code = bytes(size)
        elif not code:
            code = self._encoder.encode_statement(form, arguments, address)
            if is_literal:
                self._literal_instructions[key] = form, code
        fragment.data += code
        if context.description.delayed_mnemonics:
            size += self._fill_delay_slot(form, address, line)
        context.statements.append(
            new_named_tuple(SourceStatement, (address, size, line.span, line.call, mnemonic))
        )

    def _fill_delay_slot(self, form: Form, address: int, line: Line) -> int:
        """Fill the delay slot of `form`, which `line` has put at `address`. Return the bytes added."""
        context = self._context
        if address == self._delay_slot_address and form.size > WORD_BYTES:
            message = f"`{form.mnemonic}` expands to several instructions here, but a delay slot holds one"
            raise ParseError(message, line.tokens[0], "move it above the branch")
        if form.mnemonic not in context.description.delayed_mnemonics:
            return 0
        if not context.fills_delay_slots:
            self._delay_slot_address = address + form.size
            return 0
        context.layout.fragment.data += context.description.padding_word.to_bytes(WORD_BYTES, "little")
        return WORD_BYTES

    def _check_reserved_registers(self, line: Line) -> None:
        context = self._context
        for token in line.tokens:
            if token.text in context.reserved_registers:
                message = f"{context.rules.title} reserves `{token.text}` for pseudo-instructions"
                raise ParseError(message, token, "use another register, or write `.set noat` above this line")

    def _choose_tentative_form(self, mnemonic: str, arguments: list[Argument], line: Line) -> Form:
        """Return the form that may take `arguments`. A register that it takes as a label is replaced."""
        context = self._context
        form = (
            context.table.find_tentative_form(mnemonic, arguments) if context.rules.has_expressions else None
        )
        if form is None:
            raise explain_mismatch(context, line.tokens[0], arguments)
        for index, (operand, argument) in enumerate(zip(form.operands, arguments, strict=True)):
            if argument.shape.category is Category.REGISTER and operand.kind in ADDRESS_KINDS:
                reference = Reference(argument.first, context.unit.symbols.get_entry(argument.first))
                arguments[index] = argument._replace(value=reference)
        return form

    def _assemble_other(self, word: str, line: Line) -> None:
        """Assemble `line`, which starts with the lower-case `word` and is no instruction in text."""
        context = self._context
        tokens = line.tokens
        head = tokens[0]
        if len(tokens) > 1 and tokens[1].kind == EQUALS and head.kind == NAME:
            if not context.rules.has_assignments:
                hint = (
                    f"write `.eqv {head.text} {tokens[2].get_span_through(tokens[-1]).text}`"
                    if tokens[2:]
                    else None
                )
                raise ParseError(f"{context.rules.title} does not accept `=`", tokens[1], hint)
            define_constant(context, head, tokens, 2)
        elif word in HANDLERS and context.rules.has_directive(word):
            self._is_run_reported &= word not in SECTION_HANDLERS
            HANDLERS[word](context, tokens)
        elif word in UNSUPPORTED_DIRECTIVES and context.rules.has_directive(word):
            raise ParseError(
                f"the directive `{word}` is not supported", head, "write out what it would produce"
            )
        elif word.startswith(".cfi_"):
            return
        elif (
            head.kind == NAME
            and word[0] == "."
            and not word[1:2].isdecimal()
            and not self._is_label_reference(head)
        ):
            context.report_warning(explain_unknown_directive(context, head))
        elif word in context.table.mnemonics:
            if not self._is_run_reported:
                self.misplaced_lines.append(line)
            self._is_run_reported = True
        elif (
            context.layout.fragment.is_text
            and context.rules.has_expressions
            and (pair := context.table.split_joined_mnemonic(head))
        ):
            self._assemble_instruction(pair[0].text.lower(), line._replace(tokens=[*pair, *tokens[1:]]))
        elif context.layout.fragment.is_text or not self._is_continuation(tokens):
            raise explain_unknown_statement(context, line)
        else:
            store_items(context, tokens, 0)

    def _is_label_reference(self, head: Token) -> bool:
        """Return whether `head` continues a list of data with a label that looks like a directive."""
        context = self._context
        entry = context.unit.symbols.entries.get(head.text)
        return head.text[0] == "." and entry is not None and not context.layout.fragment.is_text

    def _is_continuation(self, tokens: list[Token]) -> bool:
        """Return whether `tokens`, a line of a data section, can continue the last data directive."""
        context = self._context
        if tokens[0].kind != NAME:
            return True
        words = [token.text.lower() for token in tokens[:3]]
        has_keyword = any(word in HANDLERS or word in context.table.names.registers for word in words)
        lacks_dot = f".{words[0]}" in HANDLERS and len(tokens) > 1 and tokens[1].text != ","
        return not (has_keyword or lacks_dot or tokens[0].text in context.unit.macros)
