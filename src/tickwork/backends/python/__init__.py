"""The Python back end, which compiles trace trees and loop summaries to Python functions.

`emitter` generates the source of expressions and actions, and the other two modules generate control flow.
No text from a guest program is pasted into the source: strings and other objects are bound to global names.
"""
