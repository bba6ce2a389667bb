"""The intermediate representation (IR), which describes what instructions do and names no machine.

Read `nodes` first, then `operations`. The other modules build, rewrite, verify, print and parse those nodes.
`docs/ir.md` is the reference.
"""
