"""The directives that select sections, reserve and align memory, and declare symbols."""

from tickwork.assembler.context import Context, DirectiveHandler
from tickwork.assembler.data import (
    INTEGER_DIRECTIVES,
    REAL_DIRECTIVES,
    STRING_DIRECTIVES,
    require_data_section,
    run_data_directive,
)
from tickwork.assembler.expressions import skip_commas
from tickwork.assembler.layout import DATA, EXTERN, KERNEL_SECTIONS, TEXT
from tickwork.assembler.lines import join_tokens
from tickwork.assembler.operands import fold_expression
from tickwork.assembler.rules import BLOCK_DIRECTIVES
from tickwork.assembler.symbols import SymbolEntry
from tickwork.isa.declarations import ADDRESS_MASK
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.states import COLON, COMMA, EQUALS

_MAX_ALIGNMENT_EXPONENT = 28
_MAX_FILL_BYTES = 8
# The prefixes of the sections that are not loaded into memory.
_DISCARDED_SECTIONS = ".debug", ".note", ".comment", ".eh_frame", ".mdebug", ".gnu", ".riscv"
# These carry information for linkers and debuggers, and do not affect the code.
_IGNORED_DIRECTIVES = (
    ".ent .end .frame .mask .fmask .type .size .option .attribute .file .loc .ident .local .hidden .weak "
    ".module .nan .abicalls .addrsig .addrsig_sym"
)


def _select_section(context: Context, name: str, is_discarding: bool = False) -> None:
    """Continue the section `name`. If `is_discarding` is set, the statements that follow are dropped."""
    context.previous_section = context.layout.fragment.name, context.is_discarding
    context.layout.select_section(name)
    context.is_discarding = is_discarding
    if name != TEXT:
        context.aligns_data = True


def _run_section_shorthand(context: Context, tokens: list[Token]) -> None:
    """Run a directive such as `.data`, which may have an address."""
    name = tokens[0].text.lower()
    if name in KERNEL_SECTIONS and not context.layout.has_section(name):
        raise ParseError(f"this machine has no `{name}` section", tokens[0], "use `.text` and `.data`")
    _select_section(context, name if context.layout.has_section(name) else DATA)
    index = skip_commas(tokens, 1)
    if index == len(tokens):
        return
    first = tokens[index]
    is_address = first.text[0].isdecimal() or first.text in ("(", "-")
    if first.kind == NAME:
        is_address = context.unit.symbols.get_entry(first).expression is not None
    if is_address:
        address, token, index = context.parse_constant(tokens, index)
        context.layout.set_address(address & ADDRESS_MASK if -(2**31) <= address < 0 else address, token)
    if index < len(tokens):
        rest = join_tokens(tokens[index], tokens[-1])
        hint = f"only an address may follow `{name}`; put anything else on the next line"
        context.report_warning(ParseError(f"{quote(rest.text)} is ignored", rest, hint))


def _run_section(context: Context, tokens: list[Token]) -> None:
    """Run `.section NAME`. All sections of data are placed in `.data`, in source order."""
    if len(tokens) < 2:
        raise ParseError("expected a name after `.section`", tokens[0], "write `.section .data`")
    name = "." + tokens[1].text.strip('"').removeprefix(".")
    flags = tokens[3].text if len(tokens) > 3 and tokens[3].text[0] == '"' else ""
    if name.startswith(_DISCARDED_SECTIONS):
        _select_section(context, context.layout.fragment.name, is_discarding=True)
    elif context.layout.has_section(name):
        _select_section(context, name)
    else:
        _select_section(context, TEXT if name.startswith(TEXT) or "x" in flags else DATA)


def _run_push_section(context: Context, tokens: list[Token]) -> None:
    context.section_stack.append((context.layout.fragment.name, context.is_discarding))
    _run_section(context, tokens)


def _run_pop_section(context: Context, tokens: list[Token]) -> None:
    if not context.section_stack:
        raise ParseError("`.popsection` has no `.pushsection` to return from", tokens[0])
    name, context.is_discarding = context.section_stack.pop()
    context.layout.select_section(name)


def _run_previous(context: Context, tokens: list[Token]) -> None:
    _select_section(context, *context.previous_section)


def parse_size(context: Context, tokens: list[Token], start: int) -> tuple[int, Token, int]:
    """Parse a constant like `Context.parse_constant`, and require that it is not negative."""
    size, token, end = context.parse_constant(tokens, start)
    if size < 0:
        raise ParseError(
            f"{quote(tokens[0].text)} needs a number that is not negative, but got {size}", token
        )
    return size, token, end


def require_end(tokens: list[Token], index: int) -> None:
    if index < len(tokens):
        raise ParseError(
            f"unexpected {quote(tokens[index].text)} after the operands of `{tokens[0].text}`", tokens[index]
        )


def _run_space(context: Context, tokens: list[Token]) -> None:
    """Run `.space SIZE`, which may have a byte to fill with."""
    require_data_section(context, tokens[0])
    size, token, index = parse_size(context, tokens, 1)
    fill_byte = 0
    if index < len(tokens) and context.rules.has_expressions:
        fill_byte, _, index = context.parse_constant(tokens, index)
    require_end(tokens, index)
    if fill_byte:
        context.layout.store_bytes(bytes([fill_byte & 0xFF]), size, token)
    else:
        context.layout.reserve_bytes(size, token)


def _run_fill(context: Context, tokens: list[Token]) -> None:
    """Run `.fill COUNT, SIZE, VALUE`. The size defaults to 1, and the value to 0."""
    require_data_section(context, tokens[0])
    repeat_count, count_token, index = parse_size(context, tokens, 1)
    size = 1
    value = 0
    if index < len(tokens):
        size, token, index = parse_size(context, tokens, index)
        if size > _MAX_FILL_BYTES:
            raise ParseError(f"an item has at most {_MAX_FILL_BYTES} bytes, but this size is {size}", token)
    if index < len(tokens):
        value, _, index = context.parse_constant(tokens, index)
    require_end(tokens, index)
    if value and size:
        # The GNU assembler takes only the low 32 bits of the value.
        item = (value & ADDRESS_MASK).to_bytes(_MAX_FILL_BYTES, "little")[:size]
        context.layout.store_bytes(item, repeat_count, count_token)
    else:
        context.layout.reserve_bytes(size * repeat_count, count_token)


def _run_align(context: Context, tokens: list[Token]) -> None:
    """Run `.align` or `.p2align` with an exponent, or `.balign` with a byte count."""
    directive = tokens[0].text.lower()
    value, token, _ = parse_size(context, tokens, 1)
    if directive == ".balign":
        if value.bit_count() > 1:
            raise ParseError(f"an alignment is a power of two, but this one is {value}", token)
        value = max(value.bit_length() - 1, 0)
    if value > _MAX_ALIGNMENT_EXPONENT:
        hint = "`.align n` aligns to 2 to the power of n bytes, so `.align 2` aligns a word"
        raise ParseError(f"the largest alignment is 2 to the power of {_MAX_ALIGNMENT_EXPONENT}", token, hint)
    if context.layout.fragment.is_text:
        if context.rules.text_alignment == "error":
            hint = "remove it, since instructions are always aligned"
            raise ParseError(
                f"{context.rules.title} accepts `.align` only in a data section", tokens[0], hint
            )
        if context.rules.text_alignment == "ignore":
            return
    elif value == 0 and directive == ".align":
        context.aligns_data = False
    context.layout.align_address(1 << value, token)


def get_name_operand(tokens: list[Token], example: str) -> Token:
    """Return the name that is the first operand in `tokens`. `example` has valid operands, for the hint."""
    if len(tokens) < 2 or tokens[1].kind != NAME:
        directive = tokens[0].text
        raise ParseError(
            f"expected a name after `{directive}`", tokens[:2][-1], f"write `{directive} {example}`"
        )
    return tokens[1]


def _run_global(context: Context, tokens: list[Token]) -> None:
    get_name_operand(tokens, "main")
    for token in tokens[1:]:
        if token.kind == NAME:
            context.exports.append((token, context.line))
        elif token.kind not in (COMMA, COLON):
            raise ParseError(f"`{tokens[0].text}` lists labels, but found {quote(token.text)}", token)


def _run_extern(context: Context, tokens: list[Token]) -> None:
    """Run `.extern NAME SIZE`, which allocates a global variable unless another file has done so."""
    name = get_name_operand(tokens, "counter 4")
    if len(tokens) == 2 and context.rules.has_expressions:
        return
    size, token, index = parse_size(context, tokens, 2)
    require_end(tokens, index)
    if name.text not in context.global_symbols:
        entry = context.global_symbols[name.text] = SymbolEntry()
        entry.token = name
        entry.is_global = True
        _allocate_variable(context, entry, EXTERN, size, 1, token)


def _run_common(context: Context, tokens: list[Token]) -> None:
    """Run `.comm NAME, SIZE, ALIGNMENT` or `.lcomm`, which allocate a variable from any section."""
    name = get_name_operand(tokens, "buffer, 64")
    size, token, index = parse_size(context, tokens, 2)
    alignment = parse_size(context, tokens, index)[0] if index < len(tokens) else 4
    is_global = tokens[0].text.lower() == ".comm"
    if is_global and name.text in context.global_symbols:
        return
    _allocate_variable(context, context.unit.symbols.define_label(name), DATA, size, max(alignment, 1), token)
    if is_global:
        context.exports.append((name, context.line))


def _allocate_variable(
    context: Context, entry: SymbolEntry, section: str, size: int, alignment: int, token: Token
) -> None:
    """Place `entry` with `size` bytes and `alignment` in `section`. Errors are reported at `token`."""
    layout = context.layout
    previous_section = layout.fragment.name
    layout.select_section(section if layout.has_section(section) else DATA)
    try:
        layout.bind_label(entry)
        layout.align_address(alignment, token)
        layout.reserve_bytes(size, token)
    finally:
        layout.select_section(previous_section)


def _run_set(context: Context, tokens: list[Token]) -> None:
    """Run `.equ NAME, VALUE`. With one operand, `.set` is an assembler option."""
    name = get_name_operand(tokens, "SIZE, 10")
    is_option = len(tokens) == 2 or tokens[2].kind == EQUALS or not context.rules.has_assignments
    if not (is_option and tokens[0].text.lower() == ".set"):
        define_constant(context, name, tokens, skip_commas(tokens, 2))
    elif name.text in ("at", "noat"):
        context.reserved_registers = context.rules.reserved_registers if name.text == "at" else ()
    elif name.text in ("reorder", "noreorder"):
        context.fills_delay_slots = name.text == "reorder"


def define_constant(context: Context, name: Token, tokens: list[Token], start: int) -> None:
    """Define `name` as the expression from the index `start` of `tokens`."""
    if start + 1 == len(tokens) and tokens[start].text in context.table.names.registers:
        hint = f"give a register a name with `.eqv {name.text} {tokens[start].text}`"
        raise ParseError("a constant is a number, and cannot be a register", tokens[start], hint)
    expression, end = context.expressions.parse(tokens, start)
    require_end(tokens, skip_commas(tokens, end))
    context.unit.symbols.define_constant(name, fold_expression(expression, context.evaluator))


def _ignore_directive(context: Context, tokens: list[Token]) -> None:
    """Accept the statement `tokens`, which has no effect."""


SECTION_HANDLERS: dict[str, DirectiveHandler] = {
    **dict.fromkeys(
        [TEXT, DATA, ".ktext", ".kdata", ".rdata", ".sdata", ".rodata", ".bss"], _run_section_shorthand
    ),
    ".section": _run_section,
    ".pushsection": _run_push_section,
    ".popsection": _run_pop_section,
    ".previous": _run_previous,
}
HANDLERS: dict[str, DirectiveHandler] = {
    **SECTION_HANDLERS,
    **dict.fromkeys([*INTEGER_DIRECTIVES, *REAL_DIRECTIVES, *STRING_DIRECTIVES], run_data_directive),
    **dict.fromkeys([".space", ".zero", ".skip"], _run_space),
    ".fill": _run_fill,
    **dict.fromkeys([".align", ".p2align", ".balign"], _run_align),
    **dict.fromkeys([".globl", ".global"], _run_global),
    ".extern": _run_extern,
    **dict.fromkeys([".comm", ".lcomm"], _run_common),
    **dict.fromkeys([".set", ".equ", ".equiv"], _run_set),
    **dict.fromkeys(_IGNORED_DIRECTIVES.split(), _ignore_directive),
}
# Ignoring one of these GNU directives would change the program, so each is an error.
_UNSUPPORTED_NAMES = (
    ".irpc .incbin .insn .exitm .purgem .error .ifb .ifnb .ifc .ifnc .ifeq .ifne .iflt .ifle .ifgt .ifge "
    ".ifeqs .ifnes .ifnotdef"
)
UNSUPPORTED_DIRECTIVES = _UNSUPPORTED_NAMES.split()
# These run before statements are assembled.
PREPROCESSOR_DIRECTIVES = (
    *(".eqv", ".include", ".import", ".macro", ".end_macro", ".endm"),
    *sorted(BLOCK_DIRECTIVES),
)
