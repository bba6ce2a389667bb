"""Equivalent small programs in each source format, for tests that cover every machine."""

from typing import NamedTuple


class Sample(NamedTuple):
    machine: str
    # Prints `Größe ✓`. It has consecutive labels, and a colon in a comment.
    source: str
    # Has an error at `bad`, which follows a tab and double-width characters.
    invalid_source: str


# The key is the file extension.
SAMPLES = {
    "ourMIPS": Sample(
        "ourmips",
        '# note: first\njmp two\none:\ntwo: three: sysout "Größe ✓"\nsysterm\n',
        "漢字:\tjmp\tbad\n",
    ),
    "rm": Sample(
        "register", '// note: first\nr0+ -> two\none:\ntwo: three: halt "Größe ✓"\n', "漢字:\tr0+\t-> bad(\n"
    ),
    "asm": Sample(
        "stack", '; note: first\njmp two\none:\ntwo: three: push "Größe ✓"\nint 0\n', "漢字:\tjmp\tbad\n"
    ),
    "stack": Sample(
        "stack",
        '[ # note: first\n:jmp, :two,\n:label, :one,\n:label, :two, :push, "Größe ✓",\n:inspect]\n',
        '[:push,\t"漢字",\tbad]\n',
    ),
    "nip": Sample(
        "nip",
        "include standard ; note: first\nfunction main\ncnt two\none:\n"
        'two: three: apply print_line, "Größe ✓", arg\nend\n',
        "function main\n漢字:\tcnt\tbad\nend\n",
    ),
}
# Each program prints the sum of its input numbers, which end with 0. The key is the file name.
SUM_SOURCES = {
    "p.ourMIPS": "addi zero v0 0\nl: sysin t0\nadd v0 t0 v0\nbgt t0 zero l\nsysout v0\nsysterm",
    "p.asm": "push 0\nl: int 1\ndup\njz end\nadd\njmp l\nend: drop\nint 0",
    "p.nip": "include standard\nfunction main\nslot n, total = 0\nl: apply read_line, 0, n\n"
    "apply parse_integer, n, n\ncbtm n, done\nadd total, n, total\ncgt n, l\n"
    "done: apply print_line, total, n\nend",
}
