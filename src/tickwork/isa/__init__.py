"""The base classes and interfaces with which a machine defines its instruction set architecture (ISA)."""
