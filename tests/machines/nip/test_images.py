"""Encoding, loading and disassembling `.nipx` images."""

import json
from random import Random

import pytest
from support.nip import GAME_PATH, IMAGE_HEADER_BYTES, add_image_header, assemble_main, build_image
from support.project import EXAMPLES_DIRECTORY, list_machine_programs
from support.random_runs import get_program_count

import tickwork


@pytest.mark.parametrize("path", list_machine_programs("nip"), ids=lambda path: path.stem)
def test_image_round_trips_through_disassembly_for_valid_source_prefixes(path, write_file):
    text = path.read_text(encoding="utf-8")
    for end in [*range(0, len(text), 11 + len(text) // 40), len(text)]:
        try:
            program = tickwork.assemble(text[:end], "nip")
        except tickwork.AssemblyError:
            continue
        image = program.assembly.disassembler.create_image()
        loaded = tickwork.load(write_file(image, "p.nipx"))
        assert tickwork.assemble(loaded.disassemble(), "nip").assembly.disassembler.create_image() == image
        assert loaded.show() == program.show()
        # Neither of these may raise.
        loaded.graph().dot()
        loaded.show("ir")


@pytest.mark.parametrize("padding", [*range(10, 14), *range(3274, 3278)])
def test_label_operand_has_the_smallest_sufficient_width(padding):
    program = assemble_main("cnt done;" + "add a, 1, a;" * padding + "done:")
    width = next(width for width in (1, 2, 4) if 2 + width + 5 * padding < 2 ** (8 * width - 2))
    assert len(program.show().splitlines()[5][8:50].split()) == 2 + width
    assert program.run().steps == 1


@pytest.mark.parametrize(
    ("corrupt_image", "reason"),
    [
        (lambda image: image[:-1], "cut off"),
        (lambda image: image[:9], "cut off"),
        (lambda image: b"", "cut off"),
        (lambda image: image + b"\0", "too long"),
        (lambda image: image[:40] + b"?" + image[41:], "damaged"),
        (lambda image: image[:4] + b"\2" + image[5:], "a newer Tickwork"),
        (lambda image: b"function main\nend", "no image"),
    ],
)
def test_corrupt_image_is_rejected_with_the_reason(corrupt_image, reason, run_cli, write_file):
    process = run_cli("run", write_file(corrupt_image(build_image(GAME_PATH)), "p.nipx"), "--json")
    assert (process.returncode, json.loads(process.stdout)["status"]) == (3, "invalid")
    assert reason in process.stderr


def test_mutated_image_is_rejected_or_runs_like_its_disassembly(write_file):
    """Each mutant gets a valid header, because the checksum would otherwise reject all of them."""
    image = build_image(EXAMPLES_DIRECTORY / "nip" / "sum.nip")
    rng = Random(0)
    loaded_count = 0
    for _ in range(get_program_count(600)):
        payload = bytearray(image[IMAGE_HEADER_BYTES:])
        for _ in range(rng.choice([1, 1, 3])):
            offset = rng.randrange(len(payload))
            byte = rng.choice([0, 1, 255, rng.randrange(256)])
            payload[offset : offset + rng.choice([1, 1, 1, 1, 0, 2])] = [
                rng.choice([byte, payload[offset] ^ 1 << byte % 8])
            ]
        try:
            program = tickwork.load(write_file(add_image_header(bytes(payload)), "p.nipx"))
        except tickwork.AssemblyError as error:
            assert "cannot load this image" in str(error)
            continue
        loaded_count += 1
        runs = [
            variant.run("12\n", max_steps=2000, max_memory=2**20)
            for variant in (program, tickwork.assemble(program.disassemble(), "nip"))
        ]
        assert len({(run.status, run.steps, run.output, run.result) for run in runs}) == 1
    assert loaded_count > 50
