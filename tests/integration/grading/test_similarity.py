"""`--similarity` finds disguised copies, and discounts the template and what most of the class has."""

import json
from itertools import combinations
from pathlib import Path
from random import Random

import pytest
from support.disguises import disguise_source, generate_functions
from support.project import EXAMPLES_DIRECTORY

import tickwork
from tickwork.grading.similarity.fingerprints import compute_fingerprints
from tickwork.grading.similarity.matching import find_similar_pairs

SPEC = 'machine = "mips32"\n[[case]]\noutput = ""\n'
MAIN = "main: li $v0, 10\nsyscall\n"


def get_fingerprints(source, machine="mips32"):
    return compute_fingerprints(tickwork.assemble(source, machine, name="p").assembly, ["p"])


def find_pairs(sources, templates=()):
    programs = dict(enumerate(map(get_fingerprints, sources)))
    return {
        (pair.first, pair.second) for pair in find_similar_pairs(programs, map(get_fingerprints, templates))
    }


def test_finds_exactly_the_disguised_copies_despite_code_that_everyone_has():
    rng = Random(1)
    given_code = MAIN + generate_functions(rng, "given", 8)
    sources = [given_code + generate_functions(rng, "own", 4) for _ in range(60)]
    sources += [disguise_source(source, rng, insertion_rate=0.03) for source in sources[:20]]
    assert find_pairs(sources) == {(index, 60 + index) for index in range(20)}


def test_template_is_ignored_in_a_small_class():
    rng = Random(2)
    template = MAIN + generate_functions(rng, "given", 8)
    sources = [template + generate_functions(rng, "own", 2) for _ in range(3)]
    assert find_pairs(sources) == set(combinations(range(3), 2))
    assert find_pairs(sources, [template]) == set()


def test_each_member_of_a_large_group_of_copies_is_reported():
    rng = Random(3)
    original = MAIN + generate_functions(rng, "own", 4)
    sources = [disguise_source(original, rng) for _ in range(40)]
    sources += [MAIN + generate_functions(rng, "own", 4) for _ in range(60)]
    assert {index for pair in find_pairs(sources) for index in pair} == set(range(40))


@pytest.mark.parametrize(
    ("path", "machine", "old_name"),
    [
        ("ourmips/primes.ourMIPS", "ourmips", "t0"),
        ("nip/lighthouse.nip", "nip", None),
        ("stack/cube.asm", "stack", None),
    ],
)
def test_fingerprints_of_other_machines_ignore_blank_lines_and_register_names(path, machine, old_name):
    path = EXAMPLES_DIRECTORY / path
    source = path.read_text()
    copy = source.replace("\n", "\n\n")
    copy = copy.replace(old_name, "t9") if old_name else copy
    programs = [tickwork.load(path, files={str(path): text.encode()}) for text in (source, copy)]
    original, disguised = (compute_fingerprints(program.assembly, [str(path)]) for program in programs)
    assert len(set(original.hashes)) > 5
    assert original.hashes == disguised.hashes


def test_reports_show_the_pair_and_keep_the_scores(run_cli, write_file):
    rng = Random(4)
    Path("class").mkdir()
    for name in ("anna", "ben", "cem"):
        write_file(MAIN + generate_functions(rng, "own", 4), f"class/{name}.mips")
    write_file(disguise_source(Path("class/ben.mips").read_text(), rng) + "\n# <script>", "class/dora.mips")
    write_file("not a program", "class/emil.mips")
    process = run_cli(
        "grade", write_file(SPEC, "s.toml"), "class", "--similarity", "--json", "--html", "r.html"
    )
    rows = json.loads(process.stdout)
    assert [[match["student"] for match in row["similar"]] for row in rows] == [[], ["dora"], [], ["ben"], []]
    assert [row["points"] for row in rows] == [1, 1, 1, 1, 0]
    assert "1 similar pair: ben and dora" in process.stderr
    page = Path("r.html").read_text()
    assert "<mark>" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
