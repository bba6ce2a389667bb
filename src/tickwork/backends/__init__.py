"""The back ends, which compile the IR to Python source and to WebAssembly. They name no machine.

Compiled code either completes a step or deoptimizes before it. It deoptimizes on any rare case, such as a
fault, a limit or missing input, and the interpreter then executes that step. So only the interpreter
implements those cases.
"""
