"""A Debug Adapter Protocol front end for the debugger.

`server` alternates between requests and the time slices of the current command, in one thread. `session` is
the state of one client, and `debuggee` that of one run. Each module in `requests` handles one group of
requests, whose arguments msgspec validates.
"""
