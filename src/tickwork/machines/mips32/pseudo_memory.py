"""The pseudo-instructions that take a memory address: loads, stores and `la`.

They expand as in MARS, which decides by the syntax and the magnitude of the address.
"""

from collections.abc import Iterator

from tickwork.assembler.description import PseudoInstruction
from tickwork.machines.mips32.instructions import INSTRUCTIONS
from tickwork.machines.mips32.placeholders import load_word

_WORD_ACCESSES = "lb", "lbu", "lh", "lhu", "lw", "lwl", "lwr", "ll", "sb", "sh", "sw", "swl", "swr", "sc"
_FLOAT_ACCESSES = {"l.s": "lwc1", "s.s": "swc1", "l.d": "ldc1", "s.d": "sdc1"}

_JOIN_BYTES = "sll rt, rt, 8; or rt, rt, $at"
_ROTATE_RIGHT = "sll $at, rt, 24; srl rt, rt, 8; or rt, rt, $at"
_ROTATE_LEFT = f"srl $at, rt, 24; {_JOIN_BYTES}"

# A pair in a sequence is an access, and the number of bytes that it adds to the address.
_SEQUENCES: dict[str, tuple[list[str | tuple[str, int]], str]] = {
    "ulw": ([("lwl rt", 3), ("lwr rt", 0)], "rt = the word at an unaligned address"),
    "usw": ([("swl rt", 3), ("swr rt", 0)], "the word at an unaligned address = rt"),
    "ulh": (
        [("lb rt", 1), ("lbu $at", 0), _JOIN_BYTES],
        "rt = the halfword at an unaligned address, sign-extended",
    ),
    "ulhu": (
        [("lbu rt", 1), ("lbu $at", 0), _JOIN_BYTES],
        "rt = the halfword at an unaligned address, zero-extended",
    ),
    "ush": (
        [("sb rt", 0), _ROTATE_RIGHT, ("sb rt", 1), _ROTATE_LEFT],
        "the halfword at an unaligned address = rt",
    ),
    "ld": ([("lw rt", 0), ("lw rt + 1", 4)], "rt and the next register = the two words at the address"),
    "sd": ([("sw rt", 0), ("sw rt + 1", 4)], "the two words at the address = rt and the next register"),
}


def generate_memory_forms(is_compact: bool) -> Iterator[PseudoInstruction]:
    """Yield the forms of all loads and stores, and of `la`. With `is_compact`, every label fits 15 bits."""
    for mnemonic in _WORD_ACCESSES:
        yield from _generate_access_forms(mnemonic, mnemonic, "rt", is_compact)
    for alias, mnemonic in _FLOAT_ACCESSES.items():
        yield from _generate_access_forms(mnemonic, mnemonic, "ft", is_compact)
        yield from _generate_access_forms(alias, mnemonic, "ft", is_compact)
    for mnemonic, (sequence, manual) in _SEQUENCES.items():
        for mode in "(base)", "s16(base)", "i32", "i32(base)", "address", "address(base)":
            parts = [part if isinstance(part, str) else _access_part(*part, mode) for part in sequence]
            yield PseudoInstruction(mnemonic, f"rt, {mode}", "; ".join(parts), manual)
    yield from _generate_address_forms(is_compact)


def _access_far(access: str, mode: str, addend: int = 0) -> str:
    """Return the template for `access` at the address `mode` plus `addend`, with the upper half in `$at`."""
    offset = mode.removesuffix("(base)")
    add_base = "" if offset == mode else "addu $at, $at, base; "
    if addend:
        offset += f" + {addend}"
    return f"lui $at, %hi({offset}); {add_base}{access}, %lo({offset})($at)"


def _access_part(access: str, addend: int, mode: str) -> str:
    """Return the template for one `access` of a sequence, at the address `mode` plus `addend`."""
    if mode == "(base)":
        return f"{access}, {addend}(base)"
    if mode == "s16(base)" and not addend:
        return f"{access}, s16(base)"
    return _access_far(access, mode, addend)


def _generate_access_forms(
    mnemonic: str, basic_mnemonic: str, register: str, is_compact: bool
) -> Iterator[PseudoInstruction]:
    """Yield the forms of `mnemonic`, which applies `basic_mnemonic` to the placeholder `register`."""
    access = f"{basic_mnemonic} {register}"
    templates = {"(base)": f"{access}, 0(base)", "s16": f"{access}, s16($zero)"}
    if register == "rt":
        templates["u16"] = f"ori $at, $zero, u16; {access}, 0($at)"
        templates["u16(base)"] = f"ori $at, $zero, u16; addu $at, $at, base; {access}, 0($at)"
    if is_compact:
        templates["label"] = f"{access}, %lo(label)($zero)"
        templates["label(base)"] = f"{access}, %lo(label)(base)"
    for mode in "i32", "i32(base)", "address", "address(base)":
        templates[mode] = _access_far(access, mode)
    manual = INSTRUCTIONS.by_mnemonic[basic_mnemonic][0].manual.replace("base + offset", "the address")
    for mode, template in templates.items():
        yield PseudoInstruction(mnemonic, f"{register}, {mode}", template, manual)


def _generate_address_forms(is_compact: bool) -> Iterator[PseudoInstruction]:
    """Yield the forms of `la`. With `is_compact`, a label is an immediate."""
    templates = {
        "(base)": "addi rd, base, 0",
        "s16": "addiu rd, $zero, s16",
        "u16": "ori rd, $zero, u16",
        "u16(base)": "ori $at, $zero, u16; add rd, base, $at",
    }
    if is_compact:
        templates["label"] = "addi rd, $zero, %lo(label)"
        templates["label(base)"] = "addi rd, base, %lo(label)"
    for offset in "i32", "address":
        templates[offset] = load_word(offset, "rd")
        templates[f"{offset}(base)"] = f"{load_word(offset)}; add rd, base, $at"
    for mode, template in templates.items():
        yield PseudoInstruction("la", f"rd, {mode}", template, "rd = the address itself, without a load")
