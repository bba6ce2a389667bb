"""Generates MIPS32 sources, and disguises one as a student might without changing what it computes."""

import re

TEMPORARIES = [f"$t{number}" for number in range(8)]
SAVED_REGISTERS = [f"$s{number}" for number in range(8)]
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*"|\'\\?.\')|#.*')
_LABEL = re.compile(r"^\s*([A-Za-z_]\w*)\s*:", re.MULTILINE)
_UNCONDITIONAL_JUMP = re.compile(r"\s*(\w+:)?\s*(jr|j|b)\s")


def generate_functions(rng, prefix, count):
    """Return the source of `count` random functions, whose labels start with `prefix`."""
    lines = []
    for index in range(count):
        lines.append(f"{prefix}{index}:")
        for _ in range(rng.randrange(8, 14)):
            first, second, third = rng.choices(TEMPORARIES[:4], k=3)
            forms = [f"{mnemonic} {first}, {second}, {third}" for mnemonic in ("addu", "subu", "and")]
            forms += (
                f"addiu {first}, {first}, 1",
                f"lw {first}, ({second})",
                f"bne {first}, {second}, {prefix}{index}",
            )
            lines.append(rng.choice(forms))
        lines.append("jr $ra")
    return "\n".join(lines) + "\n"


def disguise_source(source, rng, insertion_rate=0.0):
    """Return `source` with other names, comments and order. `insertion_rate` adds useless instructions."""
    source = _STRING_OR_COMMENT.sub(lambda match: match[1] or "", source)
    names = {label: f"name{rng.randrange(10**9)}" for label in _LABEL.findall(source) if label != "main"}
    for registers in (TEMPORARIES, SAVED_REGISTERS):
        names |= dict(zip(registers, rng.sample(registers, len(registers)), strict=True))
    source = re.sub(r'"(?:\\.|[^"\\\n])*"|[$.]?\w+', lambda match: names.get(match[0], match[0]), source)

    # Control never falls from one chunk into the next, so those in the middle can be reordered.
    chunks = [[]]
    for line in source.splitlines():
        chunks[-1].append(line + rng.choice(["", "", f"  # step {rng.randrange(99)}"]))
        if "$" in line and '"' not in line and rng.random() < insertion_rate:
            chunks[-1].append("move $k0, $k0")
        if _UNCONDITIONAL_JUMP.match(line):
            chunks.append([])
    middle = chunks[1:-1]
    if not any(line.strip().startswith(".") for chunk in middle for line in chunk):
        chunks[1:-1] = rng.sample(middle, len(middle))
    return "\n".join(line for chunk in chunks for line in chunk)
