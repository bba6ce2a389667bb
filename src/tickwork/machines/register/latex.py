"""Reduces the tokens of a program that was pasted from LaTeX source to those of the plain notation.

Font commands, spacing, braces and environments carry no meaning, and are dropped.
"""

import re
from collections.abc import Iterable, Iterator

from tickwork.machines.register.lexer import ARROW, COMMAND, MARKUP
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.states import COLON

_ARROWS = "to rightarrow longrightarrow Rightarrow Longrightarrow mapsto longmapsto"
_FONTS = (
    "text texttt textbf textit textrm textsf textsc textsl textup textnormal emph mbox operatorname "
    "mathtt mathbf mathit mathrm mathsf mathcal mathbb mathnormal boldsymbol bm "
    "tt bf it rm sf sc ttfamily bfseries"
)
_LAYOUT = "quad qquad enspace space hline newline cr item displaystyle boxed nonumber notag noindent"

_TOKEN_KIND_BY_COMMAND = {f"\\{name}": ARROW for name in _ARROWS.split()} | {"\\colon": COLON}
_IGNORED_COMMANDS = {f"\\{name}" for name in f"{_FONTS} {_LAYOUT}".split()}
# The arguments of these are not part of the program, as in `\begin{array}{l}`.
_COMMANDS_WITH_ARGUMENTS = "\\begin", "\\end", "\\hspace", "\\label", "\\tag"
_ARGUMENTS = r"(?:\{[^{}\n]*\})*"
# A name whose letter has a font, and whose subscript follows the brace: `\mathrm{R}_1`.
_STYLED_NAME = r"\\[A-Za-z]+\{\w+\}_(?:\{\w+\}|\w+)"


def is_markup(token: Token) -> bool:
    """Return whether `token` is a brace or a command other than an arrow."""
    return token.kind == MARKUP or (token.kind == COMMAND and _TOKEN_KIND_BY_COMMAND.get(token.text) != ARROW)


def join_styled_names(tokens: Iterable[Token]) -> Iterator[Token]:
    """Yield `tokens`, with each name such as `\\mathrm{R}_1` as one token."""
    joined_end = 0
    for token in tokens:
        if token.start < joined_end:
            continue
        is_font = token.kind == COMMAND and token.text in _IGNORED_COMMANDS
        if is_font and (match := re.compile(_STYLED_NAME).match(token.source.text, token.start)):
            joined_end = match.end()
            yield token._replace(kind=NAME, text=match[0])
        else:
            yield token


def strip_markup(tokens: Iterable[Token]) -> Iterator[Token]:
    """Yield the `tokens` that carry meaning. An unknown command is kept, for the parser to report."""
    arguments_end = 0
    for token in join_styled_names(tokens):
        if token.start < arguments_end or token.kind == MARKUP:
            continue
        if token.kind != COMMAND:
            yield token
        elif token.text in _COMMANDS_WITH_ARGUMENTS:
            arguments = re.compile(_ARGUMENTS).match(token.source.text, token.span.end)
            arguments_end = arguments.end() if arguments else 0
        elif token.text not in _IGNORED_COMMANDS:
            yield token._replace(kind=_TOKEN_KIND_BY_COMMAND.get(token.text, COMMAND))
