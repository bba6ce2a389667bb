"""The terminal debugger: `shell` reads lines, `commands` executes them, and `view` formats the state."""
