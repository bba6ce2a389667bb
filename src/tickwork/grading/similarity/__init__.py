"""Finds submissions that share unusual code. The result is evidence for a person, and never changes a score.

`fingerprints` hashes short runs of statements, in a form that does not depend on names, comments, data or the
order of functions. `matching` compares the fingerprints of a class.
"""
