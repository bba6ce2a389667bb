"""The WebAssembly back end. Start reading at `pipeline`, which lists the optimization passes in order.

`partitioning` divides the hot steps into functions. The passes transform the `region` of each into basic
blocks, and `call_sites` has those that concern calls. `module` then has `function` emit each with structured
control flow (`edges`, `loop_layout`, `unrolling`, `loop_predication`, `hammocks`, `loop_summaries`,
`promotion`). `steps` emits the body of a step, using `variables`, `operations` and `memory`. Functions call
each other by the `linkage`, and Python calls the `dispatcher`. `layout` defines the linear memory that a
module shares with Python, `context` encodes the accesses to it, and `encoding` writes the binary format.

Fuel is the number of steps that compiled code may still execute. A side exit leaves a compiled function.
A deoptimization is a side exit before a step that the interpreter must execute. A method named `emit_*`
appends code to a function body, and one named `encode_*` returns a code fragment.
"""
