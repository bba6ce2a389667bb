"""Converts between a TOML file and a `Spec`. Start at `reader`."""
