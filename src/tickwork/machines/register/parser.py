"""Parses tokens into bodies of statements: one for the program, and one for each macro.

body      = {label | "trace" | statement | macro | "scratch" names}
label     = name ":" | "L" digits
statement = name ("+" | "-") [targets] | "R" ("+" | "-") digits targets | name "(" [names] ")" [targets]
          | "init" name number [targets] | "halt" [string] | "goto" target
          | "eval" string name "::=" expression ";" [targets]
macro     = "macro" name "(" [names] ")" ["->" names] body "endmacro"

No word is reserved: one that is followed by a colon, a sign or a bracket is a name. `target_parser` has the
grammar of targets.
"""

__lazy_modules__ = [
    "tickwork.machines.register",
    "tickwork.machines.register.expressions",
    "tickwork.syntax.operand_syntax",
]

from collections.abc import Callable, Iterator
from typing import ClassVar

from tickwork.machines.register import hints, latex, lexer
from tickwork.machines.register.expressions import Expression, parse_expression
from tickwork.machines.register.lexer import ARROW, CLOSE, LEXER, MINUS, OPEN, PLUS
from tickwork.machines.register.literals import NumberParser, parse_string
from tickwork.machines.register.names import is_digits, normalize_name, parse_name_number
from tickwork.machines.register.syntax_tree import CALL, Body, ParsedStatement
from tickwork.machines.register.target_parser import (
    AFTER_LEADING_NAME,
    GOTO,
    SIGNS,
    TargetParser,
    is_same_statement,
)
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.cursor import END, SKIPPED_KINDS, Cursor, ParseError
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.lexer import NAME, STRING, Token
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.operand_syntax import explain_invalid_name
from tickwork.syntax.scopes import Statement
from tickwork.syntax.source import Source, Span
from tickwork.syntax.states import COLON, COMMA

# The keywords that start no instruction, each with its syntax and its manual text.
KEYWORDS = {
    "trace": ("trace statement", "log the statement whenever it is reached"),
    "macro": ("macro name(registers) -> exits", "define a macro, which is copied to wherever it is called"),
    "endmacro": ("endmacro", "end a macro"),
    "scratch": ("scratch registers", "give each call of this macro its own registers of these names"),
}
# Other simulators' spellings of a keyword.
SYNONYMS = {"h": "halt", "arrêt": "halt"}
DEFAULT_REASON = "Halt"

_UNICODE_DASHES = frozenset(DASHES[1:])


class Parser:
    """Parses `source`, and adds its syntax errors to `report`."""

    def __init__(self, source: Source, report: Report) -> None:
        self._source = source
        self._report = report
        self._has_markup = any(character in source.text for character in "\\{}|~")
        self._has_unicode_dashes = any(dash in source.text for dash in _UNICODE_DASHES)
        self._cursor = Cursor(source, self._read_tokens(0))
        self._number_parser = NumberParser(self._cursor)
        self._target_parser = TargetParser(self._cursor)
        self._top = self._body = Body()
        # A `trace` that is waiting for its statement.
        self._pending_trace: Token | None = None

    def parse_program(self) -> Body:
        """Return the program's body, which lists its macros."""
        cursor = self._cursor
        notes = self._report.notes
        # Only error recovery inside an `eval` restarts the lexer.
        if "::=" not in self._source.text:
            cursor.read_all()
        while cursor.next.kind != END:
            start = cursor.position
            try:
                if self._accept_label():
                    continue
                self._parse_item()
            except ParseError as error:
                error.report_to(self._report)
                self._recover_from_error(start)
            if notes:
                head, *rest = cursor.tokens[start : cursor.position]
                notes.statements.append(Statement(head, rest))
        self._check_pending_trace()
        if self._body.name:
            hint = "put `endmacro` after its last line"
            self._report.error("this macro never ends", self._body.name.span, hint)
        if self._target_parser.has_seen_bare_targets:
            self._prefix_numeric_registers()
        if notes and notes.source is self._source and self._has_markup:
            notes.tokens[:] = list(latex.join_styled_names(notes.tokens))
        return self._top

    def _read_tokens(self, start: int) -> Iterator[Token]:
        """Return the tokens from the offset `start`, without comments, line ends and LaTeX markup."""
        tokens = LEXER.tokens(self._source, self._report, start, SKIPPED_KINDS)
        if self._has_markup:
            tokens = latex.strip_markup(tokens)
        return map(_normalize_minus, tokens) if self._has_unicode_dashes else tokens

    def _prefix_numeric_registers(self) -> None:
        """Read the register `1` as R1, as the notation without arrows does in `1- 2 3`."""
        for body in (self._top, *self._top.macros):
            for statement in body.statements:
                statement.registers[:] = [
                    (token, f"r{name}" if is_digits(name) else name) for token, name in statement.registers
                ]

    def _recover_from_error(self, start: int) -> None:
        """Skip the rest of the line after an error in the statement that begins at the token index `start`.

        This is panic-mode recovery. A placeholder `halt` preserves the indices of the later statements.
        """
        cursor = self._cursor
        self._pending_trace = None
        first = cursor.tokens[start]
        self._body.statements.append(ParsedStatement("halt", first, first.span, [], []))
        while cursor.is_on_same_line():
            token = cursor.consume()
            if token.kind == NAME and cursor.next.kind == COLON and cursor.peek(1).text != "=":
                self._body.labels.append((token, len(self._body.statements)))
        kinds = [token.kind for token in cursor.tokens[start : cursor.position]]
        if kinds.count(lexer.ASSIGNMENT) > kinds.count(lexer.SEMICOLON):
            # The lexer would read all that follows as part of the expression.
            cursor.restart(self._read_tokens(cursor.last.span.end))

    def _accept_label(self) -> bool:
        """Consume a label, if one is next. One such as `L0` needs no colon before a statement on its line."""
        cursor = self._cursor
        name = cursor.next
        following = cursor.peek(1)
        if name.kind != NAME or following.kind not in (COLON, NAME):
            return False
        needs_colon = following.kind == NAME and not (
            _is_numbered(name, "l") and is_same_statement(name, following)
        )
        if needs_colon:
            return False
        self._body.labels.append((cursor.consume(), len(self._body.statements)))
        cursor.accept(COLON)
        return True

    def _parse_item(self) -> None:
        """Parse one statement, macro call or directive."""
        cursor = self._cursor
        head = cursor.consume()
        if head.kind != NAME:
            raise hints.explain_unexpected_token(head, cursor.next)
        if cursor.next.kind in SIGNS and not self._is_at_goto_offset(head):
            self._parse_counter_statement(head)
        elif cursor.next.kind == OPEN:
            self._add_statement(CALL, head, list(map(_pair_with_name, self._parse_register_list())))
        elif parse := self._KEYWORD_PARSERS.get(normalize_keyword(head.text)):
            parse(self, head)
        else:
            raise hints.explain_unknown_word(head, cursor.next, self._KEYWORD_PARSERS)

    def _is_at_goto_offset(self, head: Token) -> bool:
        return head.text.lower() == GOTO and self._target_parser.is_at_offset()

    def _parse_counter_statement(self, register: Token) -> None:
        """Parse an increment or a decrement of `register`, from its sign on."""
        cursor = self._cursor
        name = normalize_name(register.text)
        sign = cursor.consume()
        if name == "r" and (indexed_name := self._accept_displaced_index()):
            name = indexed_name
        elif cursor.next.kind == NAME and is_same_statement(sign, cursor.next):
            self._check_infix_sign(register, sign)
        targets = self._target_parser.parse_after_sign(is_decrement=sign.kind == MINUS)
        self._add_statement("+" if sign.kind == PLUS else "-", register, [(register, name)], targets)

    def _accept_displaced_index(self) -> str | None:
        """Consume a register's index that follows its sign, and return the register's full name.

        A PDF viewer copies a superscript before a subscript, and LaTeX allows that order too: `R^-_1`.
        """
        cursor = self._cursor
        index = cursor.next
        name = normalize_name("r" + index.text)
        if not is_digits(name[1:]):
            return None
        following = cursor.peek(1).kind
        is_subscript = not is_digits(index.text) and following not in AFTER_LEADING_NAME
        if following != ARROW and not is_subscript:
            return None
        cursor.consume()
        return name

    def _check_infix_sign(self, register: Token, sign: Token) -> None:
        """Refuse `n+1` and `next-item`, which would otherwise be read as a statement and its target."""
        cursor = self._cursor
        right = cursor.next
        following = cursor.peek(1)
        is_left_attached = register.span.end == sign.start
        is_right_attached = sign.span.end == right.start
        if len(sign.text) > 1 or is_left_attached != is_right_attached:
            return
        is_numbered = _is_numbered(register, "r")
        if following.kind in AFTER_LEADING_NAME:
            span = None if is_numbered else hints.find_hyphenated_name(register)
            if span and following.kind == COLON:
                message = f"this is read as a decrement and the label {quote(right.text)}, not as one name"
                self._report.warn(message, span, explain_invalid_name(span).hint)
        elif is_digits(right.text):
            has_second_target = following.kind in (NAME, COMMA) and is_same_statement(right, following)
            if not (is_numbered and has_second_target):
                raise hints.explain_infix_sign(register, right)
        elif is_right_attached and not is_numbered and right.text.lower() not in self._KEYWORD_PARSERS:
            raise hints.explain_infix_sign(register, right)

    def _parse_init(self, head: Token) -> None:
        cursor = self._cursor
        register = self._parse_name("a register", "write `init r1 10`")
        number = self._number_parser.parse_product()
        if cursor.next.kind in SIGNS and cursor.peek(1).kind == NAME and cursor.is_on_same_line():
            hint = "write the result as one number, or compute it with `eval`"
            raise ParseError("the number of an `init` may use only `*` and `^`", cursor.next, hint)
        self._add_statement("init", head, [_pair_with_name(register)], number=number)

    def _parse_halt(self, head: Token) -> None:
        reason = self._cursor.accept(STRING)
        self._add_statement("halt", head, [], [], text=parse_string(reason) if reason else DEFAULT_REASON)

    def _parse_goto(self, head: Token) -> None:
        if not self._cursor.is_on_same_line():
            raise self._cursor.create_expected_error("a target")
        self._add_statement(GOTO, head, [], self._target_parser.parse_list())

    def _parse_eval(self, head: Token) -> None:
        cursor = self._cursor
        hint = 'write `eval "description" r0 ::= r1 * 2;`'
        text = parse_string(cursor.expect(STRING, "a description in quotes", hint=hint))
        register = self._parse_name("a register", hint)
        cursor.expect(lexer.ASSIGNMENT, "`::=`", hint=hint)
        expression = parse_expression(cursor, self._number_parser)
        cursor.expect(lexer.SEMICOLON, "an operator or `;`")
        registers = list(map(_pair_with_name, [register, *expression.registers]))
        self._add_statement("eval", head, registers, text=text, expression=expression)

    def _parse_trace(self, head: Token) -> None:
        self._pending_trace = head

    def _parse_macro(self, head: Token) -> None:
        """Parse the macro header that starts with `head`, and make its body the current one."""
        if self._body.name:
            hint = f"end the macro of line {self._body.name.span.line} with `endmacro` first"
            self._report.error("a macro cannot be defined inside another", head.span, hint)
        self._check_pending_trace()
        name = self._cursor.expect(NAME, "the macro's name")
        self._set_body_end(head.start)
        self._body = Body(name, Span(self._source, head.start, len(self._source.text)))
        self._top.macros.append(self._body)
        self._body.parameters = self._parse_register_list()
        self._body.exits = self._parse_names("an exit's name") if self._cursor.accept(ARROW) else []

    def _parse_endmacro(self, head: Token) -> None:
        if self._body is self._top:
            raise ParseError(f"{quote(head.text)} has no macro to end", head)
        if not self._body.statements:
            self._report.error("this macro has no statements", head.span)
        self._check_pending_trace()
        self._set_body_end(head.span.end)
        self._body = self._top

    def _set_body_end(self, end: int) -> None:
        if self._body.span:
            self._body.span = self._body.span._replace(end=end)

    def _parse_scratch(self, head: Token) -> None:
        if self._body is self._top:
            raise ParseError("only a macro has scratch registers", head, "outside one, just use the register")
        self._body.scratch += self._parse_names("a register")

    def _check_pending_trace(self) -> None:
        """Report a `trace` prefix that no statement has followed."""
        if self._pending_trace:
            self._report.error("`trace` must be followed by a statement", self._pending_trace.span)
            self._pending_trace = None

    def _parse_register_list(self) -> list[Token]:
        self._cursor.expect(OPEN, "`(` and its registers")
        names = [] if self._cursor.next.kind == CLOSE else self._parse_names("a register")
        self._cursor.expect(CLOSE, "`,` or `)`")
        return names

    def _parse_names(self, description: str) -> list[Token]:
        """Consume a comma-separated list of names. `description` names an item in an error message."""
        names = [self._parse_name(description)]
        while self._cursor.accept(COMMA):
            names.append(self._parse_name(description))
        return names

    def _parse_name(self, description: str, hint: str | None = None) -> Token:
        """Consume a name. An incomplete line must not take the label or register of the next line."""
        cursor = self._cursor
        if cursor.peek(1).kind in AFTER_LEADING_NAME and not cursor.is_on_same_line():
            raise cursor.create_expected_error(description, hint)
        return cursor.expect(NAME, description, hint=hint)

    def _add_statement(
        self,
        kind: str,
        head: Token,
        registers: list[tuple[Token, str]],
        targets: list[Token | None] | None = None,
        text: str = "",
        number: int = 0,
        expression: Expression | None = None,
    ) -> None:
        """Append a statement to the current body. Unless `targets` is given, parse those after an arrow."""
        if targets is None:
            targets = self._target_parser.parse_after_arrow()
        if self._pending_trace and kind == CALL:
            hint = "trace a statement before or after it"
            self._report.error("a call cannot be traced", self._pending_trace.span, hint)
        span = head.get_span_through(self._cursor.last)
        fields = (
            kind,
            head,
            span,
            registers,
            targets,
            self._pending_trace is not None,
            text,
            number,
            expression,
        )
        self._body.statements.append(new_named_tuple(ParsedStatement, fields))
        self._pending_trace = None

    _KEYWORD_PARSERS: ClassVar[dict[str, Callable[[Parser, Token], None]]] = {
        "init": _parse_init,
        "halt": _parse_halt,
        GOTO: _parse_goto,
        "eval": _parse_eval,
        "trace": _parse_trace,
        "macro": _parse_macro,
        "endmacro": _parse_endmacro,
        "scratch": _parse_scratch,
    }


def normalize_keyword(word: str) -> str:
    """Return the usual lower-case spelling of the keyword `word`."""
    word = normalize_name(word)
    return SYNONYMS.get(word, word)


def _is_numbered(name: Token, letter: str) -> bool:
    """Return whether `name` is `letter` followed by a number, as `R1` and `L0` are."""
    return parse_name_number(normalize_name(name.text), letter) is not None


def _normalize_minus(token: Token) -> Token:
    """Return `token`, or an ASCII minus operator if it is a Unicode dash."""
    is_minus = token.kind == lexer.OPERATOR and token.text in _UNICODE_DASHES
    return token._replace(text="-") if is_minus else token


def _pair_with_name(register: Token) -> tuple[Token, str]:
    return register, normalize_name(register.text)
