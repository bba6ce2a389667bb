"""The pseudo-instructions. Those of MARS expand to the same machine code as there.

A statement takes the first form that matches, so narrow immediates come before wide ones. Most families are
one template with the operand `{x}`, which is a register, or an immediate that is loaded into `$at` first.
"""

from collections.abc import Iterable, Iterator

from tickwork.assembler.description import WORD_BYTES, PseudoInstruction
from tickwork.machines.mips32.placeholders import load_word
from tickwork.machines.mips32.pseudo_memory import generate_memory_forms

# How each placeholder that `{x}` can stand for gets into a register: the instructions, and that register.
_OPERAND_LOADS = {
    "rt": ("", "rt"),
    "s16": ("addi $at, $zero, s16; ", "$at"),
    "i32": (f"{load_word('i32')}; ", "$at"),
}
_ANY_OPERAND = tuple(_OPERAND_LOADS)
_IMMEDIATES = "s16", "i32"
_WIDE = ("i32",)

_BITWISE_MNEMONICS = "and", "or", "xor"
_SHIFT_MNEMONICS = "sll", "srl", "sra"
_INVERT_RESULT = "ori $at, $zero, 1; subu rd, $at, rd"
# Each suffix of a mnemonic, with the words that the manual adds for it.
_SIGNEDNESS = {"": "", "u": ", as unsigned numbers"}

# SPIM lacks these mnemonics, and limits these basic instructions to their 16-bit immediates.
_MARS_ONLY_MNEMONICS = "subi", "subiu", "mulu"
_IMMEDIATE_MNEMONICS = "addi", "addiu", "andi", "ori", "xori"


def list_pseudo_instructions(
    has_mars_forms: bool, has_spim_forms: bool, has_delay_slots: bool, is_compact: bool
) -> list[PseudoInstruction]:
    """Return the forms of one dialect, in the order in which they are tried.

    `has_mars_forms` and `has_spim_forms` add the forms that only that assembler has. `has_delay_slots` puts a
    `nop` after each internal branch, and `is_compact` says that every label fits 15 bits.
    """
    forms = [
        *_generate_moves(),
        *_generate_arithmetic(),
        *_generate_bitwise_operations(),
        *_generate_comparisons(),
        *_generate_branches(),
        *generate_memory_forms(is_compact),
    ]
    if not has_mars_forms:
        forms = [form for form in forms if not _is_mars_only(form)]
    if has_spim_forms:
        forms += _generate_spim_forms()
        forms += _list_shorthands(forms)
    return [_resolve_check(form, has_delay_slots) if "break" in form.template else form for form in forms]


def _generate_family(
    mnemonic: str, placeholders: Iterable[str], template: str, manual: str, pattern: str = "rd, rs, {x}"
) -> Iterator[PseudoInstruction]:
    """Yield `mnemonic` with each of `placeholders` as `{x}` in `pattern`, `template` and `manual`."""
    for name in placeholders:
        load, register = _OPERAND_LOADS[name]
        yield PseudoInstruction(
            mnemonic, pattern.format(x=name), load + template.format(x=register), manual.format(x=name)
        )


def _resolve_check(form: PseudoInstruction, has_delay_slots: bool) -> PseudoInstruction:
    """Return `form` with `passed` as the address after its `break`, and a `nop` if `has_delay_slots`."""
    template = form.template.replace("break", "nop; break") if has_delay_slots else form.template
    offset = WORD_BYTES * (template.split("; ").index("break") + 1)
    return form._replace(template=template.replace("passed", f". + {offset}"))


def _is_mars_only(form: PseudoInstruction) -> bool:
    """Return whether SPIM rejects `form`."""
    is_widened = form.mnemonic in _IMMEDIATE_MNEMONICS and form.pattern.endswith("i32")
    return is_widened or form.mnemonic in _MARS_ONLY_MNEMONICS


def _generate_moves() -> Iterator[PseudoInstruction]:
    """Yield the forms that copy a register or load a constant."""
    yield PseudoInstruction("move", "rd, rs", "addu rd, $zero, rs", "rd = rs")
    yield PseudoInstruction("li", "rd, s16", "addiu rd, $zero, s16", "rd = s16")
    yield PseudoInstruction("li", "rd, u16", "ori rd, $zero, u16", "rd = u16")
    yield PseudoInstruction("li", "rd, i32", load_word("i32", "rd"), "rd = i32")
    for mnemonic, manual in (
        ("mfc1", "rt and the next register = the bits of the double ft"),
        ("mtc1", "the bits of the double ft = rt and the next register"),
    ):
        template = f"{mnemonic} rt, ft; {mnemonic} rt + 1, ft + 1"
        yield PseudoInstruction(f"{mnemonic}.d", "rt, ft", template, manual)


def _generate_arithmetic() -> Iterator[PseudoInstruction]:
    """Yield the forms that add, subtract, multiply or divide."""
    yield PseudoInstruction(
        "abs", "rd, rs", "sra $at, rs, 31; xor rd, $at, rs; subu rd, rd, $at", "rd = abs(rs)"
    )
    yield PseudoInstruction("add", "rd, rs, s16", "addi rd, rs, s16", "rd = rs + s16; faults on overflow")
    for u, note, placeholders in ("", "; faults on overflow", _IMMEDIATES), ("u", "", _WIDE):
        yield PseudoInstruction(f"neg{u}", "rd, rs", f"sub{u} rd, $zero, rs", f"rd = -rs{note}")
        for suffix in u, f"i{u}":
            yield from _generate_family(
                f"add{suffix}", _WIDE, f"add{u} rd, rs, {{x}}", "rd = rs + {x}" + note
            )
            yield from _generate_family(
                f"sub{suffix}", placeholders, f"sub{u} rd, rs, {{x}}", "rd = rs - {x}" + note
            )

    yield from _generate_family("mul", _IMMEDIATES, "mul rd, rs, {x}", "rd = rs * {x}")
    yield from _generate_family(
        "mulu", _ANY_OPERAND, "multu rs, {x}; mflo rd", "rd = rs * {x}, as unsigned numbers"
    )
    overflow_checks = {"": "mflo rd; sra rd, rd, 31; beq $at, rd, passed", "u": "beq $at, $zero, passed"}
    for u, note in _SIGNEDNESS.items():
        template = f"mult{u} rs, {{x}}; mfhi $at; {overflow_checks[u]}; break; mflo rd"
        yield from _generate_family(
            f"mulo{u}", _ANY_OPERAND, template, f"rd = rs * {{x}}{note}; faults on overflow"
        )
        for stem, move, operator in ("div", "mflo", "/"), ("rem", "mfhi", "%"):
            template = f"div{u} rs, {{x}}; {move} rd"
            manual = f"rd = rs {operator} {{x}}{note}"
            yield from _generate_family(
                stem + u, ["rt"], f"bne rt, $zero, passed; break; {template}", f"{manual}; faults if rt is 0"
            )
            yield from _generate_family(stem + u, _IMMEDIATES, template, manual)


def _generate_bitwise_operations() -> Iterator[PseudoInstruction]:
    """Yield the logical operations and the rotations."""
    yield PseudoInstruction("not", "rd, rs", "nor rd, rs, $zero", "rd = NOT rs")
    for name in _BITWISE_MNEMONICS:
        operator = name.upper()
        yield PseudoInstruction(name, "rd, rs, u16", f"{name}i rd, rs, u16", f"rd = rs {operator} u16")
        for mnemonic in name, f"{name}i":
            yield PseudoInstruction(mnemonic, "rd, u16", f"{name}i rd, rd, u16", f"rd = rd {operator} u16")
        for pattern, source in ("rd, rs, {x}", "rs"), ("rd, {x}", "rd"):
            yield from _generate_family(
                f"{name}i", _WIDE, f"{name} rd, {source}, {{x}}", f"rd = {source} {operator} {{x}}", pattern
            )
    for mnemonic, direction, shift, opposite in ("rol", "left", "sll", "srl"), ("ror", "right", "srl", "sll"):
        for count, template in (
            ("rt", f"subu $at, $zero, rt; {opposite}v $at, rs, $at; {shift}v rd, rs, rt"),
            ("u5", f"{opposite} $at, rs, 32 - u5; {shift} rd, rs, u5"),
        ):
            manual = f"rd = rs rotated {direction} by {count} bits"
            yield PseudoInstruction(mnemonic, f"rd, rs, {count}", f"{template}; or rd, rd, $at", manual)


def _generate_comparisons() -> Iterator[PseudoInstruction]:
    """Yield the forms that set a register to the result of a comparison."""
    comparisons = [
        ("seq", "rs = {x}", "subu rd, rs, {x}; ori $at, $zero, 1; sltu rd, rd, $at"),
        ("sne", "rs != {x}", "subu rd, rs, {x}; sltu rd, $zero, rd"),
    ]
    for u, note in _SIGNEDNESS.items():
        comparisons += [
            (f"sgt{u}", "rs > {x}" + note, f"slt{u} rd, {{x}}, rs"),
            (f"sle{u}", "rs <= {x}" + note, f"slt{u} rd, {{x}}, rs; {_INVERT_RESULT}"),
            (f"sge{u}", "rs >= {x}" + note, f"slt{u} rd, rs, {{x}}; {_INVERT_RESULT}"),
        ]
    for mnemonic, condition, template in comparisons:
        yield from _generate_family(mnemonic, _ANY_OPERAND, template, f"rd = 1 if {condition}, else 0")


def _generate_branches() -> Iterator[PseudoInstruction]:
    """Yield the branches that compare with an immediate, or test an order."""
    pattern = "rs, {x}, label"
    yield PseudoInstruction("b", "label", "bgez $zero, label", "go to the label")
    for mnemonic, operator in ("beq", "="), ("bne", "!="):
        manual = f"go to the label if rs {operator} "
        yield PseudoInstruction(f"{mnemonic}z", "rs, label", f"{mnemonic} rs, $zero, label", manual + "0")
        yield from _generate_family(
            mnemonic, _IMMEDIATES, f"{mnemonic} {{x}}, rs, label", manual + "{x}", pattern
        )

    if_set, if_clear = "bne $at, $zero, label", "beq $at, $zero, label"
    # For signed `>` and `<=`, MARS adjusts one side by 1 in order to test `<`.
    is_below_successor = f"{load_word('i32 + 1')}; slt $at, rs, $at"
    special_templates = {
        ("bgt", "i32"): f"{is_below_successor}; {if_clear}",
        ("ble", "i32"): f"{is_below_successor}; {if_set}",
        ("ble", "s16"): f"addi $at, rs, -1; slti $at, $at, s16; {if_set}",
    }
    for u, note in _SIGNEDNESS.items():
        special_templates[f"blt{u}", "s16"] = f"slti{u} $at, rs, s16; {if_set}"
        special_templates[f"bge{u}", "s16"] = f"slti{u} $at, rs, s16; {if_clear}"
        for stem, operator, operands, branch in (
            ("blt", "<", "rs, {x}", if_set),
            ("bge", ">=", "rs, {x}", if_clear),
            ("bgt", ">", "{x}, rs", if_set),
            ("ble", "<=", "{x}, rs", if_clear),
        ):
            template = f"slt{u} $at, {operands}; {branch}"
            manual = f"go to the label if rs {operator} {{x}}{note}"
            forms = _generate_family(stem + u, _ANY_OPERAND, template, manual, pattern)
            for placeholder, form in zip(_ANY_OPERAND, forms, strict=True):
                yield form._replace(
                    template=special_templates.get((form.mnemonic, placeholder), form.template)
                )


def _generate_spim_forms() -> Iterator[PseudoInstruction]:
    """Yield the forms that SPIM has and MARS lacks, except for the two-operand shorthands."""
    yield PseudoInstruction("li.s", "ft, single", f"{load_word('single')}; mtc1 $at, ft", "ft = single")
    template = f"{load_word('double')}; mtc1 $at, ft; {load_word('double >> 32')}; mtc1 $at, ft + 1"
    yield PseudoInstruction("li.d", "ft, double", template, "ft = double")

    for name in *_BITWISE_MNEMONICS, "nor":
        yield from _generate_family(name, _WIDE, f"{name} rd, rs, {{x}}", f"rd = rs {name.upper()} {{x}}")
    for u, note in _SIGNEDNESS.items():
        manual = f"rd = 1 if rs < {{x}}{note}, else 0"
        yield PseudoInstruction(f"slt{u}", "rd, rs, s16", f"slti{u} rd, rs, s16", manual.format(x="s16"))
        yield from _generate_family(f"slt{u}", _WIDE, f"slt{u} rd, rs, {{x}}", manual)
    for name in _SHIFT_MNEMONICS:
        yield PseudoInstruction(name, "rd, rs, rt", f"{name}v rd, rs, rt", f"the same as `{name}v`")
        yield PseudoInstruction(f"{name}v", "rd, rs, u5", f"{name} rd, rs, u5", f"the same as `{name}`")

    for mnemonic, pattern, basic_form in (
        ("j", "rs", "jr rs"),
        ("jal", "rs", "jalr rs"),
        ("jal", "rd, rs", "jalr rd, rs"),
        ("jr", "label", "j label"),
        ("jalr", "label", "jal label"),
    ):
        yield PseudoInstruction(mnemonic, pattern, basic_form, f"the same as `{basic_form}`")
    yield PseudoInstruction("bal", "label", "bgezal $zero, label", "call the function at the label")


def _list_shorthands(forms: list[PseudoInstruction]) -> list[PseudoInstruction]:
    """Return SPIM's two-operand version, such as `add rd, s16`, of each suitable form in `forms`."""
    stems = "add", "addu", "sub", "subu", "nor", "slt", "sltu", "sllv", "srlv", "srav"
    long_forms = [
        *(
            PseudoInstruction(name, "rd, rs, s16", f"{name} rd, rs, s16", "")
            for name in ("addi", "addiu", "slti", "sltiu")
        ),
        *(form for form in forms if form.mnemonic in stems),
        *(form for form in forms if form.mnemonic in _BITWISE_MNEMONICS and form.pattern.endswith("i32")),
    ]
    return [
        PseudoInstruction(
            form.mnemonic,
            form.pattern.replace("rs, ", ""),
            form.template.replace("rs", "rd"),
            f"the same as `{form.mnemonic} {form.pattern.replace('rs', 'rd')}`",
        )
        for form in long_forms
    ]
