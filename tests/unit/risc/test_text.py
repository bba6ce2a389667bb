"""The mapping between byte addresses, indices and step addresses."""

import random
import struct

from tickwork.risc.steps import StepMap, StepOrigin
from tickwork.risc.text import Text


def test_adjacent_sections_form_one_block_and_each_block_has_an_end_step():
    text = Text([(0x9000, bytes(4)), (0x1008, bytes(4)), (0x1000, bytes(8))], default_pc=0)
    assert [text.get_pc(index) for index in range(len(text))] == [0x1000, 0x1004, 0x1008, 0x9000]
    pcs = [0xFFC, 0x1000, 0x1002, 0x1008, 0x100C, 0x1010, 0x9000, 0x9004, 0x9008]
    assert [text.find_step_address(pc) for pc in pcs] == [None, 0, None, 2, 3, None, 4, 5, None]
    assert [text.find_index(pc) for pc in pcs] == [None, 0, None, 2, None, None, 3, None, None]


def test_every_step_address_maps_back_to_its_origin():
    steps = StepMap(Text([(0, bytes(12)), (64, bytes(8))], 0), has_delay_slots=True, has_exceptions=True)
    origins = {address: steps.find_origin(address) for address in range(steps.step_count)}
    assert [address for address, origin in origins.items() if origin is None] == [3, 6]
    assert all(steps.get_address(origin) == address for address, origin in origins.items() if origin)
    assert steps.get_pc(steps.get_address(StepOrigin(4, is_in_delay_slot=True))) == 68


def test_find_words_ignores_matches_that_straddle_two_words():
    rng = random.Random(1)
    content = bytes(rng.choice(b"\0\n]\\^-") for _ in range(4000))
    words = [word for (word,) in struct.iter_unpack("<I", content)]
    for mask in 0xFF, 0xFFFF0000, 0x00F0F00F, 0:
        bits = words[7] & mask
        expected = [index for index, word in enumerate(words) if word & mask == bits]
        assert Text([(0, content)], 0).find_words(mask, bits) == expected
