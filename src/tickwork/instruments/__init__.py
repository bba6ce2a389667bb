"""IR passes that observe a run: the sanitizer, the profiler, and the debugger's call tracker.

An instrument adds variables to a program, and rewrites each step to update them. To pause the run, it inserts
a `Guard` before the step's side effects. The result is ordinary IR, so no tier needs to know about
instruments, and loop acceleration computes their variables together with the program's.
"""

# The packed shadow of a word of memory in which every bit is defined. `shadows` describes the encoding.
CLEAN_PACKED_SHADOW = -1
