"""The run-time state of a guest program, and the interpreter that executes IR steps on it.

Read `interpreter` first, then `state`. The state consists of variables, guest `memory`, `arrays` and
`streams`. Every tier works on the same state, so this package is below the back ends and the engine.
"""
