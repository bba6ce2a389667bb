"""Macro definitions, and the arguments of their calls."""

from typing import NamedTuple

from tickwork.assembler.expressions import starts_signed_item
from tickwork.assembler.lexer import CHARACTER, CLOSE, OPEN, PARAMETER
from tickwork.assembler.lines import Line
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import NAME, STRING, Token
from tickwork.syntax.states import COMMA, NUMBER

MACRO_START = ".macro"
MACRO_ENDS = ".end_macro", ".endm"

_VALUE_KINDS = frozenset([NAME, NUMBER, STRING, CHARACTER, PARAMETER])


class Macro(NamedTuple):
    """The macro `name`. `parameters` are spelled as in its `body`, which defines the local `labels`."""

    name: Token
    parameters: list[str]
    body: list[Line]
    labels: set[str]


def list_parameter_tokens(tokens: list[Token]) -> list[Token]:
    """Return the parameters in `tokens`, a `.macro` statement."""
    return [token for token in tokens[2:] if token.kind not in (OPEN, CLOSE, COMMA)]


def get_parameter_spelling(token: Token) -> str:
    r"""Return how a body refers to the parameter `token`: `%a` and `$a` as they are, and `a` as `\a`."""
    return token.text if token.text[0] in "%$\\" else f"\\{token.text}"


def parse_macro_header(tokens: list[Token]) -> Macro:
    """Return the macro, with an empty body, that the `.macro` statement `tokens` opens."""
    if len(tokens) < 2 or tokens[1].kind != NAME:
        raise ParseError("expected a name after `.macro`", tokens[:2][-1], "write `.macro name(%parameter)`")
    parameters: list[str] = []
    for token in list_parameter_tokens(tokens):
        if token.kind not in (NAME, PARAMETER):
            raise ParseError(f"expected a parameter such as `%value`, but found {quote(token.text)}", token)
        parameters.append(get_parameter_spelling(token))
    return Macro(tokens[1], parameters, [], set())


def split_arguments(tokens: list[Token]) -> list[list[Token]]:
    """Return the tokens of each argument of the macro call `tokens`. Commas and parentheses are optional."""
    tokens = tokens[1:]
    if len(tokens) > 1 and tokens[0].kind == OPEN and _find_closing_index(tokens) == len(tokens) - 1:
        tokens = tokens[1:-1]
    arguments: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        argument = arguments[-1]
        is_complete = (
            depth == 0 and argument and (argument[-1].kind in _VALUE_KINDS or argument[-1].kind == CLOSE)
        )
        if token.kind == COMMA and depth == 0:
            arguments.append([])
        elif is_complete and (token.kind in _VALUE_KINDS or starts_signed_item(token)):
            arguments.append([token])
        else:
            argument.append(token)
        depth += _get_depth_change(token)
    return [argument for argument in arguments if argument]


def _get_depth_change(token: Token) -> int:
    if token.kind == OPEN:
        return 1
    return -1 if token.kind == CLOSE else 0


def _find_closing_index(tokens: list[Token]) -> int | None:
    """Return the index of the parenthesis that closes the first of `tokens`."""
    depth = 0
    for index, token in enumerate(tokens):
        depth += _get_depth_change(token)
        if depth == 0:
            return index
    return None
