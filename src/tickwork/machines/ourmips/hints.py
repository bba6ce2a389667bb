"""Hints for the mistakes that students make, most of which come from knowing real MIPS.

A hint that shows code with the student's own operands gets it from `translation`, and so is exact.
Otherwise the hint describes the OurMIPS instructions to use, and offers no quick fix.
"""

__lazy_modules__ = ["tickwork.machines.ourmips", "tickwork.machines.ourmips.translation"]

import re
from collections.abc import Sequence

from tickwork.isa.declarations import Declaration, Kind
from tickwork.machines.ourmips import dialects
from tickwork.machines.ourmips.dialects import Dialect
from tickwork.machines.ourmips.instructions import INSTRUCTIONS
from tickwork.machines.ourmips.lexer import BRACKET
from tickwork.machines.ourmips.literals import describe_constant_load, parse_literal
from tickwork.machines.ourmips.registers import REGISTER_NAMES, parse_register
from tickwork.machines.ourmips.translation import (
    SCRATCH_REGISTER,
    WORD_VALUES,
    Immediate,
    Name,
    Operand,
    Register,
    Translation,
    format_short_immediate,
    translate_instruction,
)
from tickwork.syntax.diagnostics import Fix, create_fix, index_hints_by_word, quote, quote_lines
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.scopes import Case, Role, Scope, Statement
from tickwork.syntax.states import NUMBER

OPERAND_ORDER = "in OurMIPS the destination comes after the sources"


def describe_forms(forms: Sequence[Declaration]) -> str:
    """Return the syntax and the manual text of each declaration in `forms`."""
    return "; ".join(f"`{form.syntax}`: {form.manual}" for form in forms)


def _recommend_instructions(*mnemonics: str) -> str:
    forms = [form for mnemonic in mnemonics for form in INSTRUCTIONS.by_mnemonic[mnemonic]]
    return f"in OurMIPS, use {describe_forms(forms)}"


# The hints for other assemblers' mnemonics, where `translation` has none. A similar OurMIPS mnemonic must not
# be suggested for any of these, as it would mean something else.
_GENERAL_HINTS = {
    "li lui ldi": "in OurMIPS, add to `zero`: `addi zero t0 5` sets `t0`. The number has 16 bits and a sign",
    "move mov mv movz movn": "in OurMIPS, add to `zero`: `add zero t0 t1` copies `t0` to `t1`",
    "la": "OurMIPS has no data labels: an address is a number, and `ldpc` gives an instruction's own index",
    "nop": "in OurMIPS, `add zero zero zero` does nothing",
    "addu addiu inc": _recommend_instructions("add", "addi"),
    "subu subiu neg negu dec": _recommend_instructions("sub", "subi"),
    "abs": "test the sign with `bgt`, and subtract a negative number from `zero`",
    "mul mult muli mulu multu mulo madd imul": "OurMIPS cannot multiply: add in a loop, or shift and add",
    "div divu divi idiv rem remu mod": "OurMIPS cannot divide: subtract in a loop, or shift and subtract",
    "mfhi mflo mthi mtlo": "OurMIPS has no `hi` and `lo` registers, as it cannot multiply or divide",
    "andi ori xori xnori orr eor": "put the number in a register first, then use `and`, `or` or `xor`",
    "not nor nand": "in OurMIPS, `xnor` with `zero` inverts every bit: `xnor zero t0 t0`",
    "sll sllv slli lsl sal": _recommend_instructions("shl", "shli"),
    "srl srlv srli lsr": _recommend_instructions("shr", "shri"),
    "rotl rotr rotrv": _recommend_instructions("rol", "ror"),
    "sra srav srai asr sar shra": "OurMIPS has no arithmetic shift: `shr` and `shri` do not keep the sign",
    "lw ld ldr load": _recommend_instructions("ldd"),
    "sw sd st str store": _recommend_instructions("sto"),
    "lb lbu lh lhu sb sh": "OurMIPS addresses whole words with `ldd` and `sto`: use a word for each byte",
    "push pop": "the stack pointer is `sp`: move it with `subi` or `addi`, and use `sto` or `ldd`",
    "j b": _recommend_instructions("jmp"),
    "jr ret return": _recommend_instructions("stpc"),
    "jal jalr bal call": "to call, write `ldpc ra`, `addi ra ra 3` and `jmp label`; to return, `stpc ra`",
    "bne blt bge ble beqz bnez bgtz bltz bgez blez beqi bgti cmp je jne jz jnz jg jge jl jle jeq jgt jlt": (
        "OurMIPS compares two registers and branches, with `beq`, `bneq` and `bgt`"
    ),
    "slt slti sgt sge sle seq sne": (
        "OurMIPS has no instruction that stores a comparison: branch with `beq`, `bneq` or `bgt`"
    ),
    "sltu sltiu sgtu sgeu sleu bltu bgtu bgeu bleu": (
        "`bgt` compares signed numbers; to compare unsigned ones, first flip the top bit of both"
    ),
    "syscall ecall break halt exit": "use `sysin` to read, `sysout` to print and `systerm` to stop",
}
_HINTS_BY_MNEMONIC = index_hints_by_word(_GENERAL_HINTS)
_LOAD_STORE_MNEMONICS = "lw", "sw", "ldd", "sto"


def get_general_advice(mnemonic: str) -> str | None:
    """Return the hint for `mnemonic` if it belongs to another assembly language."""
    return _HINTS_BY_MNEMONIC.get(mnemonic.lower())


def suggest_translation(statement: Statement, scope: Scope, case: Case) -> Fix | None:
    """Return the quick fix that replaces the MIPS `statement`, whose names are looked up in `scope`."""
    mnemonic = statement.head.text.lower()
    # Without brackets it is unclear which operand is the base.
    if mnemonic in _LOAD_STORE_MNEMONICS:
        return None
    translation = _translate_tokens(mnemonic, statement.operands, scope, case)
    return translation and _create_fix(
        f"in OurMIPS, {_describe_translation(translation)}", translation, statement
    )


def advise_on_brackets(statement: Statement, scope: Scope, case: Case) -> str:
    """Return the hint for a `statement` with brackets, such as `lw t0, 4(sp)`."""
    mnemonic = statement.head.text.lower()
    if mnemonic not in _LOAD_STORE_MNEMONICS:
        return get_general_advice(mnemonic) or "separate the operands with spaces or commas"
    # The operands with `_` for each token other than a bracket, so that `t0, 4(sp)` is `__(_)`.
    shape = "".join(token.text if token.kind == BRACKET else "_" for token in statement.operands)
    tokens = [token for token in statement.operands if token.kind != BRACKET]
    if shape == "_(_)":
        tokens.insert(1, tokens[0]._replace(kind=NUMBER, text="0"))
    if shape in ("_(_)", "__(_)") and (translation := _translate_tokens(mnemonic, tokens, scope, case)):
        hint = (
            f"{_describe_translation(translation)}: the base, the value, then the offset, which counts words"
        )
        return _create_fix(hint, translation, statement)
    return _recommend_instructions("sto" if mnemonic in ("sw", "sto") else "ldd")


def advise_on_operand_kinds(declaration: Declaration, values: list[Token], kinds: list[Kind | None]) -> str:
    """Return the hint for operands that do not fit `declaration`.

    `values` are the operands with aliases and parameters resolved, and `kinds` are their actual kinds.
    """
    mnemonic = declaration.mnemonic
    if kinds == [Kind.REGISTER] * 3 and mnemonic.endswith("i"):
        line = " ".join([mnemonic[:-1], *(value.text for value in values)])
        return f"for three registers, write {quote(line)}, which sets {quote(values[2].text)}"
    if kinds == [Kind.REGISTER, Kind.NUMBER, Kind.REGISTER] and mnemonic in _LOAD_STORE_MNEMONICS:
        return f"the offset comes last: {describe_forms([declaration])}"
    if mnemonic not in _LOAD_STORE_MNEMONICS and (hint := _advise_on_immediate(declaration, values, kinds)):
        return hint
    for value, kind, expected_kind in zip(values, kinds, declaration.kinds, strict=True):
        if kind is Kind.NUMBER and expected_kind is Kind.REGISTER:
            if value.text == "0":
                return "the register `zero` always holds 0"
            literal = parse_literal(value.text)
            if literal and literal.number in WORD_VALUES:
                return describe_constant_load(literal.number) + _suggest_register_number(value.text)
        if kind is Kind.NUMBER and expected_kind is Kind.LABEL:
            return "put a label such as `loop:` before the instruction to go to, and name that"
    return describe_forms(INSTRUCTIONS.by_mnemonic[mnemonic])


def _advise_on_immediate(
    declaration: Declaration, values: list[Token], kinds: list[Kind | None]
) -> str | None:
    """Return the hint for a three-operand instruction that has one number in the wrong position."""
    mnemonic = declaration.mnemonic
    if len(values) != 3 or kinds.count(Kind.NUMBER) != 1:
        return None
    number = values[kinds.index(Kind.NUMBER)]

    def translate_operands(base_mnemonic: str, *indices: int) -> Translation | None:
        return _translate_tokens(base_mnemonic, [values[index] for index in indices], Scope(), Case.SENSITIVE)

    if kinds == [Kind.REGISTER, Kind.NUMBER, Kind.LABEL] and number.text != "0":
        if declaration.kinds[2] is Kind.LABEL and (translation := translate_operands(mnemonic, 0, 1, 2)):
            return f"a branch compares two registers: {_describe_translation(translation)}"
        return None
    if kinds.count(Kind.REGISTER) != 2 or Kind.LABEL in declaration.kinds:
        return None
    base_mnemonic = mnemonic.removesuffix("i")
    if kinds[2] is Kind.NUMBER:
        # A number cannot be the destination, so the operands are in MIPS order.
        destination = 0
        source = 1
        immediate = 2
    elif kinds[1] is Kind.NUMBER:
        destination = 2
        source = 0
        immediate = 1
    elif base_mnemonic in ("add", "and", "or", "xor", "xnor"):
        destination = 2
        source = 1
        immediate = 0
    else:
        return None
    translation = translate_operands(base_mnemonic, destination, source, immediate)
    if translation is None:
        return None
    advice = _describe_translation(translation, values[destination].text)
    if mnemonic != base_mnemonic:
        return f"the number comes last: {advice}"
    if destination == 0:
        return f"with a number, {advice}; {OPERAND_ORDER}"
    return f"with a number, {advice}{_suggest_register_number(number.text)}"


def advise_on_operand_count(statement: Statement, forms: list[Declaration]) -> str:
    """Return the hint for a `statement` whose operand count fits none of `forms`."""
    operands = statement.operands
    mnemonic = forms[0].mnemonic
    if mnemonic == "sysout" and operands:
        return 'it prints one register or one string, such as `sysout "two words"`'
    if mnemonic in _LOAD_STORE_MNEMONICS and len(operands) == 2 and operands[1].kind != NUMBER:
        return f"the offset is needed even if it is 0; {describe_forms(forms)}"
    return describe_forms(forms)


def advise_on_register_like_name(name: str, dialect: Dialect) -> str | None:
    """Return the hint for an undefined `name` that resembles a register or a hexadecimal number."""
    if re.fullmatch(r"\$?r\[?[0-9]+\]?|\$[0-9]+", name, re.IGNORECASE):
        return "the registers are `r0` to `r31`"
    if match := re.fullmatch(r"\$?([vatsk])[0-9]+", name.lower()):
        family = sorted(
            register for register in REGISTER_NAMES if register[0] == match[1] and register[1].isdigit()
        )
        return f"there are `{family[0]}` to `{family[-1]}`"
    if re.fullmatch("[0-9A-Fa-f]{1,4}[hH]", name):
        hint = f"a number starts with a digit: write `0x{name[:-1]:0>4}`"
        is_lenient = dialect.is_lenient(dialects.SUFFIXES) and dialect.is_lenient(dialects.LITERAL_LENGTH)
        return f"{hint} or `0{name}`" if is_lenient else hint
    return None


def _translate_tokens(mnemonic: str, tokens: list[Token], scope: Scope, case: Case) -> Translation | None:
    operands = [_classify_operand(token, scope, case) for token in tokens]
    valid_operands = [operand for operand in operands if operand is not None]
    return translate_instruction(mnemonic, valid_operands) if len(valid_operands) == len(tokens) else None


def _classify_operand(token: Token, scope: Scope, case: Case) -> Operand | None:
    """Return what `token` stands for in `scope`, or None if it is a string or is invalid."""
    value = token
    visited_aliases = set()
    while value.kind == NAME and (definitions := scope.find(value.text, case, "$")):
        definition = definitions[0]
        if definition.role is Role.PARAMETER:
            return Name(token.text, is_parameter=True)
        if definition.role is not Role.ALIAS:
            break
        if definition in visited_aliases:
            return None
        visited_aliases.add(definition)
        value = definition.value
        scope = definition.scope
    if value.kind == NUMBER and (literal := parse_literal(value.text)):
        if value is token:
            return Immediate(literal.number)
        # An alias has its OurMIPS value, in which 0xFFFF is -1, so only -32768 to 32767 is unambiguous.
        immediate = Immediate(literal.number, token.text)
        return immediate if format_short_immediate(immediate) == token.text else None
    if value.kind != NAME:
        return None
    number = parse_register(value.text)
    return Name(token.text) if number is None else Register(token.text, number)


def _describe_translation(translation: Translation, destination: str | None = None) -> str:
    description = f"write {quote_lines(translation.lines)}"
    if destination:
        description += f", which sets {quote(destination)}"
    if translation.uses_scratch:
        description += f" (this also overwrites `{SCRATCH_REGISTER}`)"
    return description


def _create_fix(hint: str, translation: Translation, statement: Statement) -> Fix:
    """Return `hint` with the edit that puts `translation` in place of `statement`, in the same column."""
    span = statement.span
    indent = re.sub(r"[^\t]", " ", span.line_text[: span.column - 1])
    quick_fix = create_fix(hint, span.text, f"\n{indent}".join(translation.lines), span)
    quick_fix.menu_title = "W" + _describe_translation(translation).removeprefix("w")
    return quick_fix


def _suggest_register_number(text: str) -> str:
    return f"; for register {text}, write `${text}`" if text in map(str, range(len(REGISTER_NAMES))) else ""
