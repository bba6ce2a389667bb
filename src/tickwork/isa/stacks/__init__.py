"""Support for any machine that has an operand stack, and calls with their own locals.

The machine declares the stack effect of each instruction (`effects`). A dataflow analysis finds how many of
the top values can be cached in variables at each instruction (`analysis`). `layout` allocates variables for
those values and for the locals, and `lowering` builds the IR steps. The back ends and the loop solver
therefore see a register machine, with arrays for the rest of the stack and for the call frames.
"""
