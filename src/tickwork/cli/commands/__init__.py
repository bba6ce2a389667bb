"""One module for each subcommand. The module and its click command both have the subcommand's name.

Click shows a command's docstring as its help, so those docstrings address users.
"""
