"""The states that most languages have in common, to extend a lexer with."""

from tickwork.syntax.lexer import (
    COMMENT,
    DIGIT,
    IN_LINE,
    LINE_END,
    NEWLINE,
    SPACE,
    START,
    STRING,
    WORD,
    State,
    one_of,
)
from tickwork.syntax.numbers import DASHES

NUMBER, COMMA, COLON, EQUALS = "number", "comma", "colon", "equals"

_CURLY_QUOTES = "\u201c\u201d\u201e"


def _build_string_states(name: str, closing_quotes: str, expects: str) -> dict[str, State]:
    transitions = (one_of(closing_quotes), "string end"), (one_of("\\"), f"{name} escape"), (IN_LINE, name)
    return {
        name: State(transitions, expects=expects),
        f"{name} escape": State(((IN_LINE, name),), expects=expects),
    }


# A string has straight or curly double quotes, and backslash escapes.
STRINGS = {
    START: State(((one_of('"'), "string"), (one_of(_CURLY_QUOTES), "curly string"))),
    **_build_string_states("string", '"', 'a closing `"` (straight, not the curly `\u201d`)'),
    **_build_string_states("curly string", '"' + _CURLY_QUOTES, "a closing quote"),
    "string end": State(emits=STRING),
}


# Spaces are dropped, and the end of a line is a token.
BLANKS = {
    START: State(((SPACE, "space"), (LINE_END, "line end"))),
    "space": State(((SPACE, "space"),)),
    "line end": State(emits=NEWLINE),
}

# A number includes the letters and dots that follow it, so that `1.5` or `3x` causes only one error.
NUMBERS = {
    START: State(((DIGIT, "number"), (one_of("+" + DASHES, "+ -"), "sign"))),
    "sign": State(((DIGIT, "number"),), expects="a digit"),
    "number": State(((WORD, "number"), (one_of("."), "number")), emits=NUMBER),
}


def comments(markers: str) -> dict[str, State]:
    """Return the states for line comments, which start with any character of `markers`."""
    return {
        START: State(((one_of(markers), "comment"),)),
        "comment": State(((IN_LINE, "comment"),), emits=COMMENT),
    }


def punctuation(kinds: dict[str, str]) -> dict[str, State]:
    """Return the states for one-character tokens. `kinds` maps each kind to its characters."""
    start = State(tuple((one_of(characters), kind) for kind, characters in kinds.items()))
    return {START: start, **{kind: State(emits=kind) for kind in kinds}}
