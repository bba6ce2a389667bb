"""Generates random RV32 programs, in assembly and in C, that print a digest of everything they compute."""

import random
import struct

# s10 counts the iterations, s11 points at the scratch memory, and s9 accumulates the digest.
INTEGER_REGISTERS = ["zero", "ra", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4"]
FLOAT_REGISTERS = {"s": ["ft0", "ft1", "ft2", "fs0", "fa0"], "d": ["ft8", "ft9", "fs1", "fs2", "fa1"]}
REGISTER_OPERATIONS = "add sub and or xor sll srl sra slt sltu mul mulh mulhu mulhsu div divu rem remu"
ACCESS_WIDTHS = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "sb": 1, "sh": 2, "sw": 4}
ROUNDING_MODES = ["rne", "rtz", "rdn", "rup", "rmm", "dyn", "dyn", "dyn"]
EDGE_WORDS = [0, 1, 2, 31, 32, 0x7FF, 0x800, 0xFFFFFF, 0x1000001, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
EDGE_NUMBERS = [0.0, 0.5, 1.0, 1.5, 2.5, 0.1, 2.0**31, 2.0**32, 2.0**31 - 0.5, 2.0**-126, 2.0**-149]
# The widths of the exponent and of the fraction.
FLOAT_FIELDS = {"s": (8, 23), "d": (11, 52)}
CONSTANT_COUNT = 32
SCRATCH_BYTES = 64

EPILOGUE = """
        la a1, text
        li t1, 8
digit:  srli t0, s9, 28
        addi t0, t0, 65
        sb t0, 0(a1)
        slli s9, s9, 4
        addi a1, a1, 1
        addi t1, t1, -1
        bnez t1, digit
        li a0, 1
        la a1, text
        li a2, 8
        li a7, 64
        ecall
        li a0, 0
        li a7, 93
        ecall
"""


def generate_float_bits(generator, suffix):
    """Return the bits of a number in the format `suffix`, often one at a boundary of the format."""
    exponent_width, fraction_width = FLOAT_FIELDS[suffix]
    sign = generator.getrandbits(1) << exponent_width + fraction_width
    if generator.random() < 0.3:
        packed = struct.pack("<f" if suffix == "s" else "<d", generator.choice(EDGE_NUMBERS))
        return sign | int.from_bytes(packed, "little")
    max_exponent = (1 << exponent_width) - 1
    near_one = max_exponent // 2 + generator.randint(-4, 33)
    exponent = generator.choice([0, 1, max_exponent - 1, max_exponent, *[near_one] * 6])
    fraction = generator.choice(
        [0, 1, (1 << fraction_width) - 1, *[generator.getrandbits(fraction_width)] * 3]
    )
    return sign | exponent << fraction_width | fraction


def generate_integer_lines(generator):
    """Return the lines of one random integer operation, whose result is added to the digest."""
    rd, rs1, rs2 = generator.choices(INTEGER_REGISTERS, k=3)
    access, width = generator.choice(list(ACCESS_WIDTHS.items()))
    branch = generator.choice(["beq", "bne", "blt", "bge", "bltu", "bgeu"])
    operation = f"{generator.choice(REGISTER_OPERATIONS.split())} {rd}, {rs1}, {rs2}"
    immediate_mnemonic = generator.choice(["addi", "andi", "ori", "xori", "slti", "sltiu"])
    immediate = generator.choice([-2048, -1, 0, 2047, generator.randint(-2048, 2047)])
    choices = [
        *[[operation]] * 4,
        [f"{immediate_mnemonic} {rd}, {rs1}, {immediate}"],
        [f"{generator.choice(['slli', 'srli', 'srai'])} {rd}, {rs1}, {generator.randrange(32)}"],
        [f"li {rd}, {generator.choice([*EDGE_WORDS, generator.getrandbits(32)])}"],
        [f"lui {rd}, {generator.getrandbits(20)}"],
        [f"mv {rd}, s9"],
        [f"{access} {rd}, {generator.randrange(0, SCRATCH_BYTES, width)}(s11)"],
        [f"{branch} {rs1}, {rs2}, 1f", operation, "1:"],
    ]
    return [*generator.choice(choices), *generate_digest_lines(rd)]


def generate_float_lines(generator, uses_control_registers):
    """Return the lines of one random floating-point operation, whose result is added to the digest."""
    suffix, other_suffix = generator.sample("sd", 2)
    # An operand of the other format tests NaN boxing.
    operand_suffix = suffix if generator.random() < 0.95 else other_suffix
    fd = generator.choice(FLOAT_REGISTERS[suffix])
    f1, f2, f3 = generator.choices(FLOAT_REGISTERS[operand_suffix], k=3)
    register = generator.choice(INTEGER_REGISTERS)
    other_register = generator.choice(FLOAT_REGISTERS[other_suffix])
    mode = generator.choice(ROUNDING_MODES)
    integer = generator.choice(["w", "wu"])
    # GNU as accepts no rounding mode on an exact conversion.
    conversion_mode = f", {mode}" if suffix == "s" else ""
    arithmetic = generator.choice(["fadd", "fsub", "fmul", "fdiv"])
    fused = generator.choice(["fmadd", "fmsub", "fnmadd", "fnmsub"])
    unrounded = generator.choice(["fmin", "fmax", "fsgnj", "fsgnjn", "fsgnjx"])
    choices = [
        *[f"{arithmetic}.{suffix} {fd}, {f1}, {f2}, {mode}"] * 4,
        *[f"{fused}.{suffix} {fd}, {f1}, {f2}, {f3}, {mode}"] * 2,
        f"fsqrt.{suffix} {fd}, {f1}, {mode}",
        f"{unrounded}.{suffix} {fd}, {f1}, {f2}",
        f"{generator.choice(['feq', 'flt', 'fle'])}.{suffix} {register}, {f1}, {f2}",
        f"fclass.{suffix} {register}, {f1}",
        f"fcvt.{integer}.{suffix} {register}, {f1}, {mode}",
        f"fcvt.{suffix}.{integer} {fd}, {register}{conversion_mode}",
        f"fcvt.{suffix}.{other_suffix} {fd}, {other_register}{conversion_mode}",
        generator.choice([f"fmv.x.w {register}, {f1}", f"fmv.w.x {fd}, {register}"]),
    ]
    # The first operand changes with the iteration, so that the compilers cannot treat it as a constant.
    lines = [
        f"addi t5, s10, {generator.randrange(CONSTANT_COUNT)}",
        f"andi t5, t5, {CONSTANT_COUNT - 1}",
        "slli t5, t5, 3",
        f"la t6, constants_{operand_suffix}",
        "add t5, t5, t6",
        f"{'flw' if operand_suffix == 's' else 'fld'} {generator.choice([f1, f2])}, 0(t5)",
        generator.choice(choices),
        f"fsd {fd}, 0(s11)",
        "lw t5, 0(s11)",
        "lw t6, 4(s11)",
        *(line for name in ("t5", "t6", register) for line in generate_digest_lines(name)),
    ]
    if uses_control_registers:
        control_choices = [
            *["csrrw t5, fflags, zero"] * 3,
            "frflags t5",
            "frcsr t5",
            f"csrrci t5, fflags, {generator.randrange(32)}",
            f"csrrsi t5, fcsr, {generator.randrange(32)}",
            f"csrrwi t5, frm, {generator.randrange(5)}",
        ]
        lines += [generator.choice(control_choices), *generate_digest_lines("t5")]
    return lines


def generate_digest_lines(register):
    """Return the lines that mix `register` into the digest."""
    return ["mul s9, s9, s8", "srli t4, s9, 15", "xor s9, s9, t4", f"add s9, s9, {register}"]


def generate_assembly_program(seed, operation_count=40, iteration_count=64):
    """Return a loop of `operation_count` random operations, for both GNU as and Tickwork.

    Depending on `seed`, the program has only integer operations, floating point too, or also accesses to the
    rounding mode and the exception flags.
    """
    generator = random.Random(seed)
    variant = seed % 3
    lines = [".data", ".balign 8", f"scratch: .zero {SCRATCH_BYTES}"]
    for suffix in "sd":
        lines.append(f"constants_{suffix}:")
        lines += [f".dword {generate_float_bits(generator, suffix):#x}" for _ in range(CONSTANT_COUNT)]
    lines += ["text: .zero 8", ".text", ".globl _start", "_start:", "la s11, scratch", "li s8, 0x9e3779b1"]
    lines += [f"li {name}, {generator.getrandbits(32)}" for name in [*INTEGER_REGISTERS, "s9"]]
    lines += [f"fcvt.{suffix}.w {name}, s9" for suffix in "sd" for name in FLOAT_REGISTERS[suffix]]
    lines += [f"li s10, {iteration_count}", "loop:"]
    for _ in range(operation_count):
        if variant == 0 or generator.random() < 0.3:
            lines += generate_integer_lines(generator)
        else:
            lines += generate_float_lines(generator, uses_control_registers=variant == 2)
    lines += ["addi s10, s10, -1", "beqz s10, done", "j loop", "done:"]
    return "\n".join(lines) + EPILOGUE


C_INTEGER_TYPES = ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"]
C_VARIABLE_COUNT = 6
C_FUNCTION_COUNT = 4
C_LIBRARY_HEADERS = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>"
C_LIBRARY_STUBS = """
static uint64_t table_memory[32];
#define scanf(format, pointer) (*(pointer) = 5, 1)
#define calloc(count, size) ((void *)table_memory)
#define printf(format, value, ...) (digest = digest * 31 + (value))
#define sqrt __builtin_sqrt
"""


def generate_c_expression(generator, depth):
    """Return an integer expression of at most `depth` levels, whose value is defined under `-fwrapv`."""
    if depth == 0:
        variable = f"v{generator.randrange(C_VARIABLE_COUNT)}"
        return generator.choice([variable, variable, "a", "b", f"{generator.choice(EDGE_WORDS)}u"])
    left, right, third = (generate_c_expression(generator, generator.randrange(depth)) for _ in range(3))
    # Division and shifts of 64 bits would call the compiler's library.
    word_type = generator.choice(["int32_t", "uint32_t"])
    float_type = generator.choice(["float", "double"])
    return generator.choice(
        [
            *[f"({left} {generator.choice('+-*&|^')} {right})"] * 4,
            f"(({word_type}){left} {generator.choice('/%')} ((uint16_t){right} + 1))",
            f"(({word_type}){left} {generator.choice(['<<', '>>'])} ({right} & 31))",
            f"({left} {generator.choice(['<', '>=', '=='])} {right} ? {third} : {left})",
            f"(({generator.choice(C_INTEGER_TYPES)}){left})",
            f"table[{left} & 31]",
            f"(int32_t)(({float_type})(int16_t){left} * 1000 / (({float_type})(uint8_t){right} + 0.75f))",
        ]
    )


def generate_c_statement(generator, function_index):
    """Return a statement of the function `function_index`, which calls only earlier functions."""
    first, second, third = (generate_c_expression(generator, 3) for _ in range(3))
    variable = f"v{generator.randrange(C_VARIABLE_COUNT)}"
    cases = " ".join(f"case {case}: a += {generate_c_expression(generator, 1)}; break;" for case in range(6))
    choices = [
        f"{variable} += {first};",
        f"table[{first} & 31] ^= {second};",
        f"if ({first} & 1) a ^= {second}; else b += {third};",
        f"for (int index = {first} & 7; index > 0; index--) b += {second} + index;",
        f"switch ((int){first} & 7) {{ {cases} }}",
        f"real = real * 0.5 + sqrt((uint16_t){first}) - (int8_t){second};",
    ]
    if function_index:
        choices += [f"b = functions[(uint32_t){first} % {function_index}](a, {second});"] * 2
    return generator.choice(choices)


def generate_c_program(seed, iteration_count=40, uses_library=True):
    """Return a C program that calls random functions `iteration_count` times, and prints its variables.

    Unless it `uses_library`, it calls no function of a library, and its only result is its exit code.
    """
    generator = random.Random(seed)
    lines = ["#include <stdint.h>", C_LIBRARY_HEADERS if uses_library else C_LIBRARY_STUBS]
    lines += [
        f"{generator.choice(C_INTEGER_TYPES)} v{index} = {generator.randrange(128)};"
        for index in range(C_VARIABLE_COUNT)
    ]
    lines += [
        f"{generator.choice(C_INTEGER_TYPES)} *table;",
        "double real;",
        f"uint32_t (*functions[{C_FUNCTION_COUNT}])(uint32_t, int32_t);",
    ]
    for index in range(C_FUNCTION_COUNT):
        statements = [generate_c_statement(generator, index) for _ in range(5)]
        lines += [f"uint32_t f{index}(uint32_t a, int32_t b) {{", *statements, "return a * 31 + b;", "}"]
    lines += [
        "int main(void) {",
        "unsigned digest;",
        'if (scanf("%u", &digest) != 1) return 255;',
        "table = calloc(32, sizeof *table);",
        *(f"functions[{index}] = f{index};" for index in range(C_FUNCTION_COUNT)),
        f"for (int index = 0; index < {iteration_count}; index++)",
        f"digest += functions[index % {C_FUNCTION_COUNT}](digest, index);",
        *(f'printf("%lld\\n", (long long)v{index});' for index in range(C_VARIABLE_COUNT)),
        'printf("%x %.17g\\n", digest, real);',
        "return digest % 251;",
        "}",
    ]
    return "\n".join(lines) + "\n"
