"""Seeded operands for the floating-point operations, most of them at the edges of rounding and range."""

from tickwork.ir.operations import INT, WORD, to_word
from tickwork.ir.softfloat import BINARY32, BINARY64

FORMATS = {WORD: BINARY32, INT: BINARY64}
_WORD_CONVERSIONS = "from_signed", "from_unsigned"


def draw_number(rng, binary):
    """Return the signed bit pattern of a number in the format `binary`."""
    fraction_bits = binary.fraction_bits
    max_exponent = binary.infinity >> fraction_bits
    bias = max_exponent // 2
    exponents = [0, 0, 1, 2, max_exponent - 1, max_exponent, rng.randrange(max_exponent), bias // 2]
    # The limits of a single and of a word matter for conversions.
    exponents += [max(0, bias - rng.randrange(125, 152)), bias + 127, bias + 30, bias + 31, bias + 32]
    exponents += [bias + rng.randint(-width, width) for width in (1, 1, 2, 4, 30, fraction_bits + 2) * 3]
    shift = rng.randrange(fraction_bits)
    random_bits = rng.getrandbits(fraction_bits)
    fractions = [0, 0, 1, -1, -2, 1 << shift, -1 << shift, 1 << shift | 1, random_bits >> shift << shift]
    fraction = rng.choice([*fractions, random_bits, random_bits]) % binary.min_normal
    return rng.choice([0, binary.sign_bit]) | rng.choice(exponents) << fraction_bits | fraction


def draw_operands(rng, name, operand_types):
    """Return operands of `operand_types` for the operation `name`, such as `add`, without a rounding mode."""
    if name in _WORD_CONVERSIONS:
        return [
            to_word(rng.choice([rng.getrandbits(32), 1 << rng.randrange(32), 2**24 + 1]) - rng.randrange(3))
        ]
    binary = FORMATS[operand_types[0]]
    operands = [draw_number(rng, binary) for _ in operand_types]
    if len(operands) > 1 and rng.random() < 0.3:
        # The last operand nearly cancels the others.
        nearby = binary.multiply(*operands[:2], 0)[0] if name == "fma" else operands[0]
        operands[-1] = nearby ^ rng.choice([0, binary.sign_bit]) ^ rng.choice([0, 0, 1, 3])
    return operands
