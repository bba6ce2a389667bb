"""Optimization passes over the IR. Each is a pure function of steps, and names no machine or back end.

`backends/wasm/pipeline.py` lists the order in which the WebAssembly back end runs them.
"""
