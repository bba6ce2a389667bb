"""Random settings of the cache, predictor and pipeline models, for the portable programs."""

import tickwork

MACHINE_NAMES = "mips32", "rv32", "ourmips"


def generate_cache_settings(rng, blocks):
    block = rng.choice(blocks)
    line_count = rng.choice([1, 2, 8, 16, 64])
    return {
        "size": block * line_count,
        "block": block,
        "ways": rng.choice(["full", *(ways for ways in (1, 1, 2, 4, 8) if ways <= line_count)]),
        "replace": rng.choice(["lru", "lru", "fifo"]),
        "write": rng.choice(["back", "back", "through"]),
        "penalty": rng.randrange(20),
    }


def generate_settings(rng):
    settings = {
        "dcache": generate_cache_settings(rng, [4, 16, 32]),
        "icache": generate_cache_settings(rng, [4, 16, 32]),
        "l2": generate_cache_settings(rng, [32, 64]),
        "predictor": {
            "kind": rng.choice(["not-taken", "taken", "btfn", "1bit", "2bit", "2bit", "gshare", "gshare"]),
            "entries": rng.choice([1, 4, 7, 1024]),
            "history": rng.choice([0, 2, 8]),
        },
        "pipeline": {
            "forwarding": rng.choice(["on", "on", "off"]),
            "branch": rng.choice(["id", "ex", "mem"]),
        },
    }
    settings = {name: pairs for name, pairs in settings.items() if rng.random() < 0.75}
    if not {"dcache", "icache"} & settings.keys():
        settings.pop("l2", None)
    return settings


def assemble_portable(portable):
    rules = {"delayed-branches": "on"} if portable.has_delay_slots else {}
    return tickwork.assemble(portable.source, portable.machine, rules=rules)
