"""Caches of any geometry agree with the reference model, on long traces with phases of varied locality."""

from random import Random

import pytest
from support.random_runs import get_program_count
from support.reference_models.processor import ReferenceCache

import tickwork

BUFFER_ADDRESS = 0x10040000
BUFFER_BYTES = 2**16
ACCESS_COUNT = 20_000
# The input has the offset of each access, plus 1 if it is a write.
SOURCE = f"""
      li $a0, {BUFFER_BYTES}
      li $v0, 9
      syscall
      move $s0, $v0
next: li $v0, 5
      syscall
      bltz $v0, end
      andi $t0, $v0, 1
      addu $t1, $s0, $v0
      bnez $t0, save
      lw $t2, ($t1)
      j next
save: sw $zero, -1($t1)
      j next
end:
"""


def generate_cache_settings(rng, block):
    line_count = rng.choice([4, 16, 64, 256])
    return {
        "size": block * line_count,
        "block": block,
        "ways": rng.choice(["full", *(ways for ways in (1, 1, 2, 8, 16, 32) if ways <= line_count)]),
        "replace": rng.choice(["lru", "lru", "lru", "fifo"]),
        "write": rng.choice(["back", "back", "through"]),
        "penalty": 0,
    }


def generate_offsets(rng, cache_bytes):
    offsets = []
    while len(offsets) < ACCESS_COUNT:
        span = min(BUFFER_BYTES, rng.choice([1, 4, 5, 8, 32]) * cache_bytes // 4)
        start = rng.randrange(0, BUFFER_BYTES - span + 1, 4)
        length = rng.choice([50, 500, 4000])
        if rng.random() < 0.5:
            offsets += [start + rng.randrange(0, span, 4) for _ in range(length)]
        else:
            stride = rng.choice([4, 16, 68, cache_bytes // 2])
            offsets += [start + index * stride % span for index in range(length)]
    return offsets


@pytest.mark.parametrize("seed", range(get_program_count() // 12))
def test_counts_equal_the_reference(seed):
    rng = Random(seed)
    first_settings = generate_cache_settings(rng, rng.choice([4, 16]))
    second_settings = generate_cache_settings(rng, 32)
    accesses = [(offset, rng.random() < 0.3) for offset in generate_offsets(rng, first_settings["size"])]
    second_level = ReferenceCache(None, **second_settings)
    first_level = ReferenceCache(second_level, **first_settings)
    for offset, is_write in accesses:
        first_level.access_address(BUFFER_ADDRESS + offset, is_write)
    input_text = "".join(f"{offset + is_write}\n" for offset, is_write in accesses) + "-1\n"

    program = tickwork.assemble(SOURCE, "mips32")
    engine = "python" if seed % 4 == 0 else "native"
    result = program.run(input_text, dcache=first_settings, l2=second_settings, engine=engine)

    assert result.models == {"dcache": first_level.counts, "l2": second_level.counts}
