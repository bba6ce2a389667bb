"""The parts that all assemblers share: sources, the lexer, scopes, macro expansion and diagnostics."""
