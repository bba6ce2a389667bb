"""Helpers that collect diagnostics and apply quick fixes as an editor would."""

import tickwork
from tickwork.language import Document


def get_errors(source, machine, **options):
    """Return the errors of `source`, which must not assemble."""
    try:
        tickwork.assemble(source, machine, **options)
    except tickwork.AssemblyError as error:
        return [diagnostic for diagnostic in error.diagnostics if diagnostic.severity == "error"]
    raise AssertionError(f"expected errors in {source!r}")


def get_quick_fixes(source, machine, **options):
    """Return every quick fix that an editor offers for `source`."""
    diagnostics = Document(source, machine, units="utf-32", **options).diagnostics()
    return [quick_fix for diagnostic in diagnostics for quick_fix in diagnostic["fixes"]]


def apply_edits(source, edits):
    """Return `source` after `edits`, each of which lies within one line."""
    lines = source.split("\n")
    for edit in sorted(edits, key=lambda edit: edit["range"], reverse=True):
        line, start, _, end = edit["range"]
        lines[line] = lines[line][:start] + edit["text"] + lines[line][end:]
    return "\n".join(lines)
