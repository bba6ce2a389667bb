"""Source prefixes with definitions, to which tests of the language service append a line."""

OURMIPS_PREFIX = """\
alias n = t0
alias big = 0xFFFF
# Counts down.
macro drain r, done
again: subi r r 1
    bgt r zero again
    jmp done
endmacro
top:
"""
REGISTER_PREFIX = """\
init R1 4
macro test(a) -> yes, no
    scratch s
again: a- -> again, no
    s+
endmacro
top: R2+
"""
STACK_PREFIX = "main: push 1\nstore 3\nagain:dup\n"
STACK_LIST_PREFIX = "[:label, :top, :push, 1, "
NIP_PREFIX = (
    "include standard\n; Doubles it.\nfunction twice\nslot mine\nend\nfunction main\nslot a, b = 4\ntop:\n"
)
