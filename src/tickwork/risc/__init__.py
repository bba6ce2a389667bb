"""The base classes of machines with 32-bit instructions in byte-addressed memory.

In this package, a `pc` is the byte address of an instruction, an `index` is its position among all
instructions, and a step address identifies an IR step.
"""
