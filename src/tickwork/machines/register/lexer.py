"""The register machine's lexer, as a transition table.

`::=` switches to a second start state, for the expression of an `eval`, and `;` switches back. The state
names appear in the lexer's graph.
"""

from tickwork.syntax.lexer import (
    COMMENT,
    DIGIT,
    IN_LINE,
    LETTER,
    LINE_END,
    NAME,
    NEWLINE,
    SPACE,
    START,
    WORD,
    Lexer,
    State,
    create_symbol_states,
    one_of,
)
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.states import BLANKS, COLON, COMMA, NUMBER, STRINGS, comments, punctuation

PLUS = "plus"
MINUS = "minus"
ARROW = "arrow"
OPEN = "open"
CLOSE = "close"
POWER = "power"
TIMES = "times"
# A LaTeX command such as `\to`, and a brace, a tie or a column rule.
COMMAND = "command"
MARKUP = "markup"
# The `::=` of an `eval`.
ASSIGNMENT = "becomes"
OPERATOR = "operator"
SEMICOLON = "semicolon"

_PLUS = one_of("+\u207a", "+")
_MINUS = one_of(DASHES + "\u207b", "-")
_EXPRESSION = "expression"
# `=` is not a supported operator. It is listed because every prefix of an operator must be a token.
_OPERATORS = "+ - * ** / % < <= << > >= >> >>> = == === ! != !== & && | || ^ ~ ? : ( ) , ."

_STATEMENT_STATES = {
    START: State(
        (
            (WORD, "name"),
            (_PLUS, "plus"),
            (_MINUS, "dash"),
            (one_of(":"), "colon"),
            (one_of("\u2192\u27f6\u21a6\u279d\u2794\u21d2", "\u2192"), "arrow"),
            (one_of("/"), "slash"),
            (one_of("^"), "caret"),
            (one_of("\\"), "backslash"),
            (one_of("$&;"), "layout"),
        ),
        expects="a statement such as `r1+`, a label, or a comment, which starts with `//` or `#`",
    ),
    "name": State(((WORD, "name"), (one_of("{"), "index")), emits=NAME),
    "index": State(((WORD, "index"), (one_of("}"), "index end")), expects="an index and `}`"),
    "index end": State(emits=NAME),
    "layout": State(),
    "slash": State(((one_of("/"), "comment"),), expects="a second `/`, to start a comment"),
    "plus": State(emits=PLUS),
    "dash": State(((one_of(">"), "arrow"),), emits=MINUS),
    "minus": State(emits=MINUS),
    "arrow": State(emits=ARROW),
    "caret": State(((_PLUS, "plus"), (_MINUS, "minus"), (one_of("{"), "raised")), emits=POWER),
    "raised": State(((_PLUS, "raised plus"), (_MINUS, "raised minus")), expects="`+` or `-`"),
    "raised plus": State(((one_of("}"), "plus"),), expects="`}`"),
    "raised minus": State(((one_of("}"), "minus"),), expects="`}`"),
    "backslash": State(
        ((LETTER, "command"), (one_of("\\,;:! []()"), "layout"), (LINE_END, "layout")),
        expects="a LaTeX command such as `to`",
    ),
    "command": State(((LETTER, "command"),), emits=COMMAND),
    "colon": State(((one_of(":"), "colons"),), emits=COLON),
    "colons": State(((one_of("="), "becomes"),), expects="`=`, as in `::=`"),
    "becomes": State(emits=ASSIGNMENT, then=_EXPRESSION),
}

_EXPRESSION_STATES = {
    _EXPRESSION: State(
        (
            (DIGIT, "number"),
            (WORD, "word"),
            (SPACE, "gap"),
            (LINE_END, "break"),
            (one_of("#"), "remark"),
            (one_of(";"), "semicolon"),
        ),
        expects="a number, a register, an operator, or the `;` that ends the expression",
    ),
    "number": State(((WORD, "number"), (one_of("."), "number")), emits=NUMBER, then=_EXPRESSION),
    "word": State(((WORD, "word"),), emits=NAME, then=_EXPRESSION),
    "gap": State(((SPACE, "gap"),), then=_EXPRESSION),
    "break": State(emits=NEWLINE, then=_EXPRESSION),
    "remark": State(((IN_LINE, "remark"),), emits=COMMENT, then=_EXPRESSION),
    "semicolon": State(emits=SEMICOLON),
}

LEXER = (
    Lexer(STRINGS)
    .extended(
        comments("#"), punctuation({COMMA: ",", OPEN: "(", CLOSE: ")", TIMES: "*", MARKUP: "{}~|"}), BLANKS
    )
    .extended(_STATEMENT_STATES, _EXPRESSION_STATES)
    .extended(create_symbol_states(_EXPRESSION, _OPERATORS.split(), OPERATOR))
    .extended({"`/`": State(((one_of("/"), "remark"),)), "`.`": State(((DIGIT, "number"),))})
    .extended({_EXPRESSION: State(((one_of(DASHES[1:], "dash"), "`-`"),))})
)
