"""Reads grading specs from text, and grades single programs with them."""

from tickwork import grading

DOUBLE_SOURCE = "sysin t0\nadd t0 t0 v0\nsysout v0\nsysterm"
EXTENSIONS = {"ourmips": "ourMIPS", "register": "rm", "stack": "asm", "nip": "nip"}


def parse_spec(text, machine=None, **files):
    """Parse the spec `text`. `files` holds the texts that it refers to, with `_` for the dot in a name."""
    files = {name.replace("_", "."): content.encode() for name, content in files.items()}
    return grading.read_spec(text, files=files, machine=machine)


def grade_first_case(spec, source, machine, engine="auto"):
    """Return the outcome of the first case of `spec` for the program `source`."""
    name = f"p.{EXTENSIONS[machine]}"
    return grading.Attempt(spec, name, {name: source.encode()}, engine).grade(spec.cases[0])


def grade_case(case, source, machine="ourmips", engine="auto", header=""):
    """Grade `source` with a spec that has the top-level TOML `header` and one case with the TOML `case`."""
    return grade_first_case(parse_spec(f"{header}\n[[case]]\n{case}", machine), source, machine, engine)
