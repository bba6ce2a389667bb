"""The format of the buffer of parsed input: 64-bit integers, which `streams` writes and every tier reads."""

MAX_BUFFERED_INPUTS = 2**16
# Marks the end of the buffer, and replaces any token that is not an integer of up to 64 bits.
INPUT_SENTINEL = -(2**63)
