"""The OurMIPS lexer, as a transition table."""

from tickwork.syntax.lexer import DIGIT, LETTER, NAME, START, WORD, Lexer, State, one_of
from tickwork.syntax.states import BLANKS, COLON, COMMA, EQUALS, NUMBERS, STRINGS, comments, punctuation

# These two are MIPS, not OurMIPS. They are tokens so that the parser can say what to write instead.
BRACKET = "bracket"
DIRECTIVE = "directive"

_NAME_STATES = {
    START: State(
        ((LETTER, "name"), (one_of("$"), "dollar"), (one_of("."), "directive")),
        expects='a name that starts with a letter, a number, a string in `"`, '
        "or a comment, which starts with `#` or `;`",
    ),
    "dollar": State(((WORD, "name"),), expects="a register or a parameter"),
    "name": State(((WORD, "name"), (one_of("["), "index start")), emits=NAME),
    "index start": State(((DIGIT, "index"),), expects="a register's number"),
    "index": State(((DIGIT, "index"), (one_of("]"), "index end")), expects="`]`"),
    "index end": State(emits=NAME),
    "directive": State(((WORD, "directive"),), emits=DIRECTIVE),
}
_PUNCTUATION_STATES = punctuation({COMMA: ",", COLON: ":", EQUALS: "=", BRACKET: "()"})

LEXER = Lexer(STRINGS).extended(comments(";#"), NUMBERS, _PUNCTUATION_STATES, BLANKS, _NAME_STATES)
