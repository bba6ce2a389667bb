"""Analyses of graphs and of the IR. None of them changes the code.

`graph`, `components`, `loop_forest` and `dataflow` work on any graph whose nodes are integers, so machines
use them on their own instructions too. `control_flow`, `calls` and `addresses` analyze IR steps.
"""
