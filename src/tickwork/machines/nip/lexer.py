"""NIP's lexer: a finite-state machine that combines the shared states with those for names and slots."""

from tickwork.syntax.lexer import DIGIT, NAME, START, WORD, Lexer, State, one_of
from tickwork.syntax.states import BLANKS, COLON, COMMA, EQUALS, NUMBERS, STRINGS, comments, punctuation

# The token kind of a slot number, such as `@1`.
SLOT = "slot"

_NAME_STATES = {
    START: State(
        ((WORD, "name"), (one_of("@"), "at")),
        expects="a name, a number, a string, a slot such as `@1`, or a comment, which starts with `;`",
    ),
    "name": State(((WORD, "name"), (one_of("."), "name")), emits=NAME),
    "at": State(((DIGIT, "slot"),), expects="a slot's number"),
    "slot": State(((DIGIT, "slot"),), emits=SLOT),
}
_PUNCTUATION_STATES = punctuation({COMMA: ",", COLON: ":", EQUALS: "="})

# Later states take precedence, so a digit starts a number and not a name.
LEXER = Lexer(STRINGS).extended(comments(";"), _PUNCTUATION_STATES, BLANKS, _NAME_STATES, NUMBERS)
