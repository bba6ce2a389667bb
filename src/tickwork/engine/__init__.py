"""The tiered JIT, which executes a program's IR in the interpreter, as Python code and as WebAssembly.

Read `executor` first, then `tiering` for its decisions, and `code_cache` for the code that runs share.
`compilation_planner` chooses the functions of `native_code`, and `linker` installs them for `native_tier`.
`docs/jit.md` describes the design. These terms recur:

- Fuel is the number of steps that compiled code may still execute.
- Work is an estimate of CPU time, in the units that `tuning` defines.
- A skip is one application of a loop accelerator, which computes the effect of many iterations at once.
- A sample is a short interpreted sequence of steps, from which the execution profile is collected.
- A stop is a `StopReason`. A predicted stop is reported before its step is reached (see `checkpoints`).
"""
