"""The lexer that the machines with byte addresses share, as a transition table."""

from tickwork.syntax.lexer import (
    COMMENT,
    DIGIT,
    IN_LINE,
    NAME,
    START,
    WORD,
    CharacterClass,
    Lexer,
    State,
    one_of,
)
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.states import BLANKS, COLON, COMMA, EQUALS, NUMBER, STRINGS, comments, punctuation

CHARACTER = "character"
OPERATOR = "operator"
OPEN = "open"
CLOSE = "close"
SEMICOLON = "semicolon"
# A macro parameter or a relocation operator: `%name` or `\name`.
PARAMETER = "parameter"

CURLY_APOSTROPHES = "\u2018\u2019"

_NAME_START = CharacterClass("letter, _ . $ or @", r"[\w.$@]")
_NAME_PART = CharacterClass("letter, digit, _ . $ or @", r"[\w.$@\u0300-\u036f]")
_APOSTROPHE = one_of("'" + CURLY_APOSTROPHES, "'")
_NUMBER_TRANSITIONS = (one_of("eE"), "exponent"), (WORD, "number"), (one_of("."), "number")
_ANY = CharacterClass("any", r"[\s\S]")
# A quote that ends a string irregularly must be the last of its line. This tells it from the opening quote of
# the next string, so that a forgotten quote remains an error on its own line.
_REST_OF_LINE = r'[ \t]*+(?:#[^"\n]*+)?(?:\n|\Z)'
_FINAL_CURLY_QUOTE = CharacterClass("curly quote that ends the line", f"[\u201c\u201d](?={_REST_OF_LINE})")
_CONTINUED_LINE_END = CharacterClass(
    'line end, if the next " ends a line', rf'\n(?=(?:[^"\\]|\\.)*+"{_REST_OF_LINE})'
)

_STATES = {
    START: State(
        (
            (DIGIT, "number"),
            (_NAME_START, "name"),
            (one_of("%"), "percent"),
            (one_of("\\"), "backslash"),
            (_APOSTROPHE, "character"),
            (one_of("/"), "slash"),
            (one_of("<"), "less"),
            (one_of(">"), "greater"),
            (one_of("="), "equals sign"),
            (one_of("!"), "exclamation mark"),
            (one_of("&"), "ampersand"),
            (one_of("|"), "bar"),
        ),
        expects='a name, a number, a string in `"`, or a comment, which starts with `#`',
    ),
    "string": State(((_FINAL_CURLY_QUOTE, "string end"), (_CONTINUED_LINE_END, "multi-line string"))),
    "multi-line string": State(
        ((one_of('"'), "string end"), (one_of("\\"), "multi-line escape"), (_ANY, "multi-line string")),
        expects='a closing `"`',
    ),
    "multi-line escape": State(((IN_LINE, "multi-line string"),), expects='a closing `"`'),
    "name": State(((_NAME_PART, "name"),), emits=NAME),
    # A number includes the letters and dots that follow it, so that `3x` causes only one error.
    "number": State(((one_of("xX"), "hexadecimal"), *_NUMBER_TRANSITIONS), emits=NUMBER),
    "exponent": State(((one_of("+-"), "number"), (WORD, "number")), emits=NUMBER),
    "hexadecimal": State(((WORD, "hexadecimal"),), emits=NUMBER),
    "percent": State(((_NAME_PART, "parameter"),), emits=OPERATOR),
    "backslash": State(((_NAME_PART, "parameter"),), expects="the name of a macro parameter"),
    "parameter": State(((_NAME_PART, "parameter"),), emits=PARAMETER),
    "character": State(
        ((one_of("\\"), "character escape"), (IN_LINE, "character read")), expects="a character"
    ),
    "character escape": State(((IN_LINE, "character read"),), expects="a character"),
    "character read": State(
        ((_APOSTROPHE, "character end"), (IN_LINE, "character read")),
        expects="a closing `'` (a string needs double quotes)",
    ),
    "character end": State(emits=CHARACTER),
    "less": State(((one_of("<="), OPERATOR),), emits=OPERATOR),
    "greater": State(((one_of(">="), OPERATOR),), emits=OPERATOR),
    "equals sign": State(((one_of("="), OPERATOR),), emits=EQUALS),
    "exclamation mark": State(((one_of("="), OPERATOR),), expects="`!=`"),
    "ampersand": State(((one_of("&"), OPERATOR),), emits=OPERATOR),
    "bar": State(((one_of("|"), OPERATOR),), emits=OPERATOR),
    "slash": State(((one_of("/"), "comment"), (one_of("*"), "block comment")), emits=OPERATOR),
    "block comment": State(((one_of("*"), "block star"), (_ANY, "block comment")), expects="`*/`"),
    "block star": State(
        (
            (one_of("/"), "block end"),
            (one_of("*"), "block star"),
            (_ANY, "block comment"),
        ),
        expects="`*/`",
    ),
    "block end": State(emits=COMMENT),
}
_PUNCTUATION = {
    OPERATOR: "+*^~" + DASHES,
    SEMICOLON: ";",
    COLON: ":",
    OPEN: "(",
    CLOSE: ")",
    COMMA: ",",
}

LEXER = Lexer(STRINGS).extended(comments("#"), punctuation(_PUNCTUATION), BLANKS, _STATES)
