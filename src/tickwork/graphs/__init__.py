"""Control-flow graphs of programs, and state diagrams of lexers, for any machine.

`programs` and `lexers` build a `graph.Graph`, which formats itself as DOT, and with `graphviz` as SVG.
"""
