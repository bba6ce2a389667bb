"""Grades MIPS32 and RV32 submissions from files, as a lecturer does."""

from tickwork import grading

EXIT = "li $v0, 10\nsyscall\n"
READ_TWO = "li $v0, 5\nsyscall\nmove $t0, $v0\nli $v0, 5\nsyscall\nmove $t1, $v0\n"


def write_files(directory, files):
    """Write each text or bytes in `files` below `directory`, by its relative path."""
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def grade_class(directory, spec, files):
    """Grade the `files` below `class` in `directory` with the TOML `spec`, and return the rows by student."""
    write_files(directory, {"spec.toml": spec, **files})
    return {row.student: row for row in grading.grade(directory / "spec.toml", directory / "class", jobs=1)}


def grade_source(spec, source, machine="mips32", engine="auto", **files):
    """Return the outcomes of `source` for the TOML `spec`. In the names of `files`, `_` stands for a dot."""
    contents = {
        name.replace("_", "."): content if isinstance(content, bytes) else content.encode()
        for name, content in files.items()
    }
    parsed = grading.read_spec(f'machine = "{machine}"\n{spec}', files=contents)
    attempt = grading.Attempt(parsed, "p.txt", {"p.txt": source.encode()}, engine)
    return [attempt.grade(case) for case in parsed.cases]


def print_items(*items):
    """Return MIPS32 code that prints each of `items`: a register as a number, and anything else as text."""
    code = ""
    for item in items:
        if item.startswith("$"):
            code += f"move $a0, {item}\nli $v0, 1\nsyscall\n"
        else:
            code += f'.data\n1: .asciiz "{item}"\n.text\nla $a0, 1b\nli $v0, 4\nsyscall\n'
    return code
