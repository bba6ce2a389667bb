"""Reads and writes users' files.

A failure is reported as a `UsageError` that names the file. Only `archives` raises `OSError` instead.
"""
