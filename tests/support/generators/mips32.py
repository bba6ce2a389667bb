"""Generates MIPS32 programs whose results the architecture defines, so that QEMU must agree with Tickwork.

A program runs a random sequence in a loop, adds each result to a checksum in `$s7`, and leaves its registers
and its scratch memory in the `STATE_BYTES` bytes at the start of its data. Every branch has a delay slot.
"""

import random

SCRATCH_BYTES = 64
_REGISTERS = [f"$t{number}" for number in range(8)]
_SINGLES = ["$f0", "$f2"]
_DOUBLES = [f"$f{number}" for number in range(4, 12, 2)]
_SAVED_REGISTERS = [*_REGISTERS, "$s7"]
STATE_BYTES = SCRATCH_BYTES + 4 * (len(_SAVED_REGISTERS) + 12)

_WORDS = 0, 1, -1, 2, 31, 32, 0x7FFF, 0x8000, -0x8000, 0xFFFF, 0x10000, 0x7FFFFFFF, -0x80000000
_FLOATS = 0.0, -0.0, 1.0, 0.5, 2.5, -3.5, 0.1, 1e-40, 3e38, -3e38, 2147483648.0, -2147483648.0, 16777217.0

# In a template, `d` is a result, `a` and `b` are sources, and `fd`, `fa` and `fb` have the precision `p`.
_INTEGER_TEMPLATES = [
    *(f"{name} {{d}}, {{a}}, {{b}}" for name in ("addu", "subu", "and", "or", "xor", "nor", "slt", "sltu")),
    *(f"{name} {{d}}, {{a}}, {{b}}" for name in ("sllv", "srlv", "srav", "movn", "movz", "rol", "rotrv")),
    *(f"{name} {{d}}, {{a}}, {{s16}}" for name in ("addiu", "slti", "sltiu")),
    *(f"{name} {{d}}, {{a}}, {{u16}}" for name in ("andi", "ori", "xori")),
    *(f"{name} {{d}}, {{a}}, {{u5}}" for name in ("sll", "srl", "sra", "rotr")),
    *(f"{name} {{d}}, {{a}}" for name in ("clz", "clo", "abs", "seb", "seh", "wsbh")),
    "lui {d}, {u16}",
    # The shifts exclude an overflow.
    *(f"sra $k0, {{a}}, 1; sra $k1, {{b}}, 1; {name} {{d}}, $k0, $k1" for name in ("add", "sub")),
    "sra $k0, {a}, 1; addi {d}, $k0, {s16}",
    # `mul` leaves HI and LO undefined.
    "mul {d}, {a}, {b}; mthi {a}; mtlo {b}",
    *(
        f"{name} {{a}}, {{b}}; mfhi $k0; mflo {{d}}; xor {{d}}, {{d}}, $k0"
        for name in ("mult", "multu", "madd", "maddu", "msub", "msubu")
    ),
    # The divisor is neither 0 nor -1.
    *(
        f"sll $k0, {{b}}, 2; ori $k0, $k0, 1; {name} {{a}}, $k0; mfhi $k0; mflo {{d}}; xor {{d}}, {{d}}, $k0"
        for name in ("div", "divu")
    ),
]
_ACCESS_ALIGNMENTS = {
    **dict.fromkeys(("lb", "lbu", "sb", "lwl", "lwr", "swl", "swr"), 1),
    **dict.fromkeys(("lh", "lhu", "sh"), 2),
    **dict.fromkeys(("lw", "sw"), 4),
}
_MEMORY_TEMPLATES = [
    *(
        f"andi $k0, {{a}}, {32 - alignment}; addu $k0, $k0, $s0; {name} {{d}}, 8($k0)"
        for name, alignment in _ACCESS_ALIGNMENTS.items()
    ),
    "s.{p} {fa}, 48($s0); l.{p} {fd}, 48($s0); lw {d}, 48($s0)",
]
# The bits of a NaN differ between processors, so each one is replaced by the zero in `$f30`.
_REPLACE_NAN = "c.eq.{p} 7, {fd}, {fd}; movf.{p} {fd}, $f30, 7; mfc1.d $k0, {fd}; xor {d}, $k0, $k1"
_FLOAT_TEMPLATES = [
    *(f"{name}.{{p}} {{fd}}, {{fa}}, {{fb}}; {_REPLACE_NAN}" for name in ("add", "sub", "mul", "div")),
    *(f"{name}.{{p}} {{fd}}, {{fa}}; {_REPLACE_NAN}" for name in ("sqrt", "abs", "neg", "mov")),
    *(f"{name}.w.{{p}} $f20, {{fa}}; mfc1 {{d}}, $f20" for name in ("round", "trunc", "ceil", "floor")),
    *(f"c.{name}.{{p}} {{flag}}, {{fa}}, {{fb}}" for name in ("eq", "lt", "le")),
    *(f"{name}.{{p}} {{fd}}, {{fa}}, {{b}}" for name in ("movn", "movz")),
    *(f"{name}.{{p}} {{fd}}, {{fa}}, {{flag}}" for name in ("movt", "movf")),
    *(f"{name} {{d}}, {{a}}, {{flag}}" for name in ("movt", "movf")),
    "mtc1 {a}, $f20; cvt.{p}.w {fd}, $f20",
    "cvt.d.s {double}, {single}",
    "cvt.s.d {single}, {double}",
]
_SKIP = "skip{index}; addiu {d}, {d}, 1; xor {d}, {d}, {b}; skip{index}:"
_BRANCH_TEMPLATES = [
    *(f"{name} {{a}}, {{b}}, {_SKIP}" for name in ("beq", "bne", "blt", "bgeu")),
    *(f"{name} {{a}}, {_SKIP}" for name in ("blez", "bgtz", "bltz", "bgez")),
    *(f"{name} {{flag}}, {_SKIP}" for name in ("bc1t", "bc1f")),
    *(f"{name} {{a}}, function; addiu {{d}}, {{d}}, 1" for name in ("bltzal", "bgezal")),
    f"j {_SKIP}",
    "jal function; move {d}, $ra",
    "la $k0, function; jalr $k0; move {d}, $ra",
]
_TEMPLATES = _INTEGER_TEMPLATES + _MEMORY_TEMPLATES + _FLOAT_TEMPLATES + _BRANCH_TEMPLATES


def _choose_word(generator):
    """Return a boundary value or a random word from `generator`."""
    return generator.choice([generator.choice(_WORDS), generator.getrandbits(32)])


def _fill_template(template, index, generator):
    """Return the statements of `template`, with operands from `generator` and labels that end in `index`."""
    precision, float_registers = generator.choice([("s", _SINGLES), ("d", _DOUBLES)])
    word = _choose_word(generator)
    # Without fresh operands, most registers would soon be 0.
    setup = [
        generator.choice(
            [f"li {name}, {_choose_word(generator)}", f"ror {name}, $s7, {generator.randrange(32)}"]
        )
        for name in ("{a}", "{b}", "{d}")
        if name in template
    ]
    setup += [
        generator.choice(
            [f"li.{{p}} {name}, {generator.choice(_FLOATS)}", f"mtc1 $s7, $f20; cvt.{{p}}.w {name}, $f20"]
        )
        for name in ("{fa}", "{fb}")
        if name in template
    ]
    text = "; ".join([*setup, template, "ror $s7, $s7, 1; addu $s7, $s7, {d}"]).format(
        **{name: generator.choice([*_REGISTERS, "$zero"]) for name in ("d", "a", "b")},
        **{name: generator.choice(float_registers) for name in ("fd", "fa", "fb")},
        p=precision,
        single=generator.choice(_SINGLES),
        double=generator.choice(_DOUBLES),
        flag=generator.randrange(7),
        s16=(word & 0xFFFF ^ 0x8000) - 0x8000,
        u16=word & 0xFFFF,
        u5=word & 31,
        index=index,
    )
    return text.split("; ")


def generate_program(seed, iteration_count):
    """Return a program that runs each template once in each of `iteration_count` iterations.

    `seed` determines their order and operands. The program runs off the end of its text.
    """
    generator = random.Random(seed)
    lines = [".data", f"state: .space {STATE_BYTES}", ".text", "b start", "nop"]
    lines += ["function: jr $ra", "addiu $s7, $s7, 3"]
    lines += ["start: la $s0, state", f"li $s1, {iteration_count}", "loop:"]
    for index, template in enumerate(generator.sample(_TEMPLATES, len(_TEMPLATES))):
        lines += _fill_template(template, index, generator)
    lines += ["addiu $s1, $s1, -1", "bnez $s1, loop", "nop"]
    stores = [f"sw {name}" for name in _SAVED_REGISTERS] + [f"swc1 $f{number}" for number in range(12)]
    lines += [f"{store}, {SCRATCH_BYTES + 4 * index}($s0)" for index, store in enumerate(stores)]
    return "\n".join(lines) + "\n"
