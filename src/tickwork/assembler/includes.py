"""Reads the files that a program includes."""

import re
from pathlib import Path

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import STRING, Token
from tickwork.syntax.source import Source

INCLUDE_DIRECTIVES = ".include", ".import"


def parse_include_path(tokens: list[Token]) -> Path:
    """Return the path of the file that the statement `tokens` names, or raise `ParseError`."""
    directive = tokens[0]
    if directive.text.lower() == ".import" and len(tokens) > 1 and tokens[1].kind != STRING:
        name = tokens[1].get_span_through(tokens[-1]).text
    elif len(tokens) > 1 and tokens[1].kind == STRING:
        name = tokens[1].text[1:-1]
    else:
        hint = f'write `{directive.text} "macros.asm"`'
        raise ParseError("expected a file name in double quotes", tokens[:2][-1], hint)
    if not name.isprintable():
        raise ParseError("the file name has a control character", tokens[1])
    return Path(directive.source.name).parent / re.sub(r"\\+", "/", name)


class IncludeLoader:
    """Loads each included file once, through `files`."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._sources: dict[Path, Source] = {}

    def get_identity(self, source: Source) -> Path:
        """Return the canonical path of `source`."""
        return self._files.resolve(Path(source.name))

    def load_source(self, tokens: list[Token]) -> Source:
        """Return the file that the statement `tokens` names, or raise `ParseError`."""
        path = parse_include_path(tokens)
        identity = self._files.resolve(path)
        if identity not in self._sources:
            if len(self._sources) + 1 >= limits.MAX_PROGRAM_FILES:
                raise ParseError(f"a program has at most {limits.MAX_PROGRAM_FILES} files", tokens[1])
            try:
                self._sources[identity] = self._files.load_source(path)
            except UsageError as error:
                raise ParseError(
                    str(error), tokens[1], "the name is relative to the including file"
                ) from None
        return self._sources[identity]
