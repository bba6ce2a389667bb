"""Runs one fuzz target under atheris. `make fuzz` runs every target.

Usage: fuzz.py TARGET [LIBFUZZER_OPTION...], with tests/ on PYTHONPATH. The corpus and any crashing input are
saved in build/fuzz.
"""

import pkgutil
import re
import sys
from contextlib import suppress
from importlib import import_module
from random import Random

import atheris

with atheris.instrument_imports(include=["tickwork"]):
    import tickwork

    # A module that is imported lazily, after this block, would get no coverage instrumentation.
    for module in pkgutil.walk_packages(tickwork.__path__, "tickwork."):
        if not re.search(r"__main__|browser_runtime|cluster|\.(lsp|notebook|web)", module.name):
            import_module(module.name)

from support.project import PROJECT_ROOT
from targets import TARGETS

TARGET_NAME = sys.argv[1]
TARGET = TARGETS[TARGET_NAME]
TOKEN = re.compile(rb"\w+|\s+|.")
EDGE_VALUES = b"0 1 -1 255 32768 65536 2147483648 4294967296 9223372036854775808".split()
SEED_TOKENS = sorted({token for seed in TARGET.seeds for token in TOKEN.findall(seed)} | set(EDGE_VALUES))
SEED_LINES = [line for seed in TARGET.seeds for line in seed.splitlines(keepends=True)]


def mutate_input(data, max_size, seed):
    """Return a mutant of `data` with at most `max_size` bytes, determined by `seed`.

    Byte mutations rarely give a program that assembles, so most mutations insert, replace or delete a whole
    token or line.
    """
    rng = Random(seed)
    if rng.random() < 0.3:
        return atheris.Mutate(data, max_size)
    units, seed_units = rng.choice(
        [(TOKEN.findall(data), SEED_TOKENS), (data.splitlines(keepends=True), SEED_LINES)]
    )
    index = rng.randint(0, len(units))
    inserted = rng.choices(rng.choice([seed_units, units or seed_units]), k=rng.randrange(2))
    units[index : index + rng.randrange(2)] = inserted
    return b"".join(units)[:max_size]


def run_target(data):
    with suppress(tickwork.TickworkError):
        TARGET.check_input(data)


corpus_directory = PROJECT_ROOT / "build/fuzz" / TARGET_NAME
corpus_directory.mkdir(parents=True, exist_ok=True)
for index, seed in enumerate(TARGET.seeds):
    (corpus_directory / f"seed-{index}").write_bytes(seed)
options = "-timeout=60", f"-artifact_prefix={corpus_directory}-", *sys.argv[2:]
atheris.Setup([sys.argv[0], str(corpus_directory), *options], run_target, custom_mutator=mutate_input)
atheris.Fuzz()
