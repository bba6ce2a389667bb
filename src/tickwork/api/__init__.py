"""The library. The `tickwork` package exports its public names, and the command line is built on it."""
