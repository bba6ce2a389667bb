"""The stack machine's lexers, as finite-state machines.

The base lexer has the four states of Robert Gawron's articles. The line assembly lexer adds two states for
strings, and the lexer for lists adds brackets, commas and `#` comments to that.
"""

import re

from tickwork.syntax.lexer import COMMENT, IN_LINE, LINE_END, SPACE, START, WORD, Lexer, State, one_of
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.states import COMMA, punctuation

# Token kinds. `TOKEN` covers mnemonics, labels, numbers and strings, which only the parser distinguishes.
TOKEN = "token"
BRACKET = "bracket"

_TOKEN_TRANSITIONS = (WORD, "token"), (one_of(".:"), "token")

# The state "end" skips a comment, up to the end of its line.
_BASE_LEXER = Lexer(
    {
        START: State(
            (
                *_TOKEN_TRANSITIONS,
                (one_of("+" + DASHES, "+ -"), "token"),
                (SPACE, "separator"),
                (LINE_END, "separator"),
                (one_of(";"), "end"),
            ),
            expects="a name, a number, a string in straight quotes, or a comment, which starts with `;`",
        ),
        "token": State(_TOKEN_TRANSITIONS, emits=TOKEN),
        "separator": State(((SPACE, "separator"), (LINE_END, "separator"))),
        "end": State(((IN_LINE, "end"),), emits=COMMENT),
    }
)

_STRING_STATES = {
    START: State(((one_of('"'), "string"),)),
    "string": State(
        ((one_of('"'), "token"), (one_of("\\"), "escape"), (IN_LINE, "string")), expects='a closing `"`'
    ),
    "escape": State(((IN_LINE, "string"),), expects='a closing `"`'),
}

_LIST_STATES = {
    START: State(
        ((one_of("#"), "end"),),
        expects="an atom such as `:push`, a number, a string in straight quotes, or a comment after `#`",
    ),
    "token": State(((one_of("?!"), "token"),)),
}

LINE_LEXER = _BASE_LEXER.extended(_STRING_STATES)
LIST_LEXER = LINE_LEXER.extended(_LIST_STATES, punctuation({BRACKET: "[]{}", COMMA: ","}))

_LIST_START = re.compile(rf"(?:{SPACE.pattern}|\n|[#;][^\n]*+)*+[\[{{]")


def is_list(text: str) -> bool:
    """Return whether `text` is in list notation: its first token, apart from comments, is `[` or `{`."""
    return _LIST_START.match(text) is not None
