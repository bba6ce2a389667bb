"""Finds mistakes in programs: breaches of the calling convention, causes of faults, and static warnings."""
