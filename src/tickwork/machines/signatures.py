"""Chooses among the machines that share a file extension, by the statements in a source.

Each machine has a pattern for the statements that are typical of it, and the machine with the most matches
wins. Nothing is assembled, so a typo does not change the result, and no machine is imported.
"""

import re
from collections.abc import Sequence

# Only this many characters from each end of a source are examined, unless they leave a tie.
_SAMPLE_LENGTH = 8192

_STRING_OR_COMMENT = r'"(?:[^"\\\n]|\\.)*+"|[#;].*|//.*'
_LABELS = r"(?m)^(?:[^\S\n]*+[^\s:,]++[^\S\n]*+:)*+[^\S\n]*+"
_LIST_NOTATION = r"\s*+[\[{]"
# Both instruction sets have these, so they only count against the stack machine.
_RISC_STATEMENT = r"\.[a-z]|(?:li|la|lw|sw|addi|beq|bne|jal|j|nop)\s"
_RV32_REGISTER = r"(?:x\d\d?|[ast]\d\d?|f[ast]?\d\d?|zero|ra|sp|gp|tp|fp)\b"
# Each pattern matches at the start of a statement, which is in lower case.
_STATEMENT_PATTERNS = {
    "stack": r"(?:push|dup|drop|swap|add|sub|mul|div|mod|gt|lt|eq|store|load|jmp|jz|call_to|inspect|int|halt"
    r"|hcf)(?:\s+[^\s,]+)?\s*$",
    "mips32": r"syscall\b|\.(?:asciiz|ktext|kdata|ent)\b|.*\$\w",
    "rv32": r"(?:ecall|ebreak|ret|call|tail|mv)\b|\.(?:string|asciz|dword|option|attribute)\b"
    rf"|[a-z][\w.]*\s+{_RV32_REGISTER}",
}
# The stack machine shares these with RV32. They are evidence only where it is not a candidate.
_SHARED_STATEMENT = r"(?:ret|call)(?:\s+[^\s,]+)?\s*$"
# A whole program for one of these machines has a section directive or a system call.
_PROGRAM_PATTERNS = {
    "mips32": r"(?i)\.(?:text|data)\b|\bsyscall\b",
    "rv32": r"(?i)\.(?:text|data)\b|\becall\b",
}


def is_plausible_program(name: str, text: str) -> bool:
    """Return whether `text` may be a program for the machine `name`, and not just share some mnemonics."""
    return name not in _PROGRAM_PATTERNS or re.search(_PROGRAM_PATTERNS[name], text) is not None


def choose_machine(candidates: Sequence[str], data: bytes) -> str:
    """Return the one of `candidates` that the source `data` is written for. The first wins a tie."""
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = data.decode(encoding, "replace").replace("\r", "\n")
    if len(text) > 2 * _SAMPLE_LENGTH:
        head = text[:_SAMPLE_LENGTH].rpartition("\n")[0]
        tail = text[-_SAMPLE_LENGTH:].partition("\n")[2]
        leaders = _find_leaders(candidates, f"{head}\n{tail}") if head else candidates
        if len(leaders) == 1:
            return leaders[0]
    return _find_leaders(candidates, text)[0]


def _find_leaders(candidates: Sequence[str], text: str) -> list[str]:
    """Return those of `candidates` for which `text` has the most typical statements."""
    code = re.sub(_STRING_OR_COMMENT, "", text).lower()
    if "stack" in candidates and re.match(_LIST_NOTATION, code):
        return ["stack"]
    patterns = {name: re.compile(_STATEMENT_PATTERNS[name]) for name in candidates}
    scores = dict.fromkeys(candidates, 0)
    for statement in filter(None, re.sub(_LABELS, "", code).split("\n")):
        if "stack" in candidates and re.match(_SHARED_STATEMENT, statement):
            continue
        if name := next((name for name, pattern in patterns.items() if pattern.match(statement)), None):
            scores[name] += 1
        elif "stack" in candidates and re.match(_RISC_STATEMENT, statement):
            scores["stack"] -= 1
    max_score = max(scores.values())
    return [name for name, score in scores.items() if score == max_score]
