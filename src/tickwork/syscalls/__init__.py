"""System call services and devices for byte-addressed machines.

Read `convention` first, then `site`, which lifts a system call to one step. `tables` numbers the services of
each simulator. A service emits IR, which calls a function on the run's `process` where it needs the host.
"""
