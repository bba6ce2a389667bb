"""A lexer is a finite-state machine, declared as data.

Reading a token begins in a start state. Each character takes the first transition that matches it.
When none does, the state emits a token, discards the lexeme, or reports what it expected.

The driver does not walk the table a character at a time. It compiles the table to a regular expression
with an empty group for each state that a token can end in, and tests which group matched. A program repeats
its lexemes, so the result for each is cached.
"""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from itertools import accumulate, compress, repeat
from typing import NamedTuple, Protocol

from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.source import Source, Span

START = "start"
NEWLINE = "newline"
COMMENT = "comment"
NAME = "name"
STRING = "string"
# The kind of a token that the lexer has reported, so that a parser can skip its line without another error.
INVALID = "invalid"
# From this length on, scanning a text in bulk saves more time than compiling a second pattern takes.
_MIN_BULK_CHARACTERS = 50_000


class Token(NamedTuple):
    """A token of the kind `kind`, whose `text` starts at the offset `start` in `source`."""

    kind: str
    text: str
    start: int
    source: Source

    @property
    def span(self) -> Span:
        """The source range of the token."""
        return new_named_tuple(Span, (self.source, self.start, self.start + len(self.text)))

    def get_span_through(self, last: Token) -> Span:
        """Return the span from this token to the end of `last`."""
        return new_named_tuple(Span, (self.source, self.start, last.start + len(last.text)))


class LexerReport(Protocol):
    """The part of `diagnostics.Report` that a lexer uses."""

    def error(self, message: str, span: Span, hint: str | None = None) -> None:
        """Report a lexical error."""

    def start_token_log(self, source: Source, position: int) -> list[Token] | None:
        """Return the list that logs the tokens of `source` from `position` on, if an editor needs them."""


class CharacterClass(NamedTuple):
    """A character class: its name, and a regular expression that matches one character of it."""

    name: str
    pattern: str


def one_of(characters: str, name: str | None = None) -> CharacterClass:
    """Return the class of `characters`. `name` is its label in a state diagram."""
    return CharacterClass(name or " ".join(characters), f"[{re.escape(characters)}]")


LETTER = CharacterClass("letter", r"[^\W\d_]")
DIGIT = CharacterClass("digit", "[0-9]")
# Combining accents are included, as macOS and PDF viewers produce decomposed umlauts.
WORD = CharacterClass("letter, digit or _", r"[\w\u0300-\u036f]")
# This includes the zero-width characters that pasted text often contains.
SPACE = CharacterClass("space", r"(?:[^\S\n]|[\u200b-\u200f\u2060\ufeff\u00ad\x1a])")
LINE_END = CharacterClass("line end", r"\n")
IN_LINE = CharacterClass("any but line end", r"[^\n]")


class State(NamedTuple):
    """A state of a lexer.

    `transitions` pairs each character class with the name of the next state. If no transition matches, the
    state emits a token of the kind `emits`, or reports an error that it `expects` something else. A state
    with neither discards its text.

    The next token is read from the state `then`, which allows one language to be nested in another.
    """

    transitions: tuple[tuple[CharacterClass, str], ...] = ()
    emits: str | None = None
    expects: str | None = None
    then: str = START


def create_symbol_states(start: str, texts: Iterable[str], kind: str) -> dict[str, State]:
    """Return the states that read each of `texts` from the state `start` as a token of `kind`.

    The longest match wins. Every prefix of a text must be in `texts` too.
    """
    spellings = sorted(texts)

    def list_transitions(prefix: str) -> tuple[tuple[CharacterClass, str], ...]:
        return tuple((one_of(text[-1]), f"`{text}`") for text in spellings if text[:-1] == prefix)

    states = {f"`{text}`": State(list_transitions(text), emits=kind, then=start) for text in spellings}
    return {start: State(list_transitions("")), **states}


class Lexer:
    """Splits a source into tokens. `states` maps each state's name to its `State`, and includes `START`."""

    def __init__(self, states: dict[str, State]) -> None:
        self.states = states
        self._compiled: dict[str, tuple[re.Pattern[str], list[State]]] = {}

    def extended(self, *additions: dict[str, State]) -> Lexer:
        """Return a lexer that adds the states of `additions`, whose transitions take priority."""
        merged = dict(self.states)
        for name, state in (item for states in additions for item in states.items()):
            if existing := merged.get(name):
                transitions = state.transitions + existing.transitions
                state = existing._replace(transitions=transitions, expects=state.expects or existing.expects)
            merged[name] = state
        return Lexer(merged)

    def tokenize_lines(
        self, source: Source, report: LexerReport, optional: str = COMMENT
    ) -> Iterator[list[Token]]:
        """Yield the tokens of each line of `source`, without comments and those of the kind `optional`."""
        line: list[Token] = []
        for token in self.tokens(source, report, without=(COMMENT, optional)):
            if token.kind == NEWLINE:
                yield line
                line = []
            else:
                line.append(token)
        if source.text and not source.text.endswith("\n"):
            yield line

    def tokens(
        self, source: Source, report: LexerReport, position: int = 0, without: Container[str] = ()
    ) -> Iterator[Token]:
        """Return the tokens of `source` from the offset `position`, except for the kinds in `without`.

        Lexical errors are added to `report`. If that keeps a token log for an editor, the log receives the
        omitted kinds too.
        """
        log = report.start_token_log(source, position)
        if log is None:
            is_long = position == 0 and len(source.text) >= _MIN_BULK_CHARACTERS
            tokens = self._scan_in_bulk(source, without) if is_long else None
            return tokens or self._scan_tokens(source, report, position, without)
        return _log_tokens(self._scan_tokens(source, report, position, ()), log, without)

    def _scan_in_bulk(self, source: Source, without: Container[str]) -> Iterator[Token] | None:
        """Return the tokens of `source` except those in `without`, with no Python code for each token.

        Return None if `source` has a lexical error, or leaves the start state.
        """
        pattern, final_states = self._compile_pattern(START)
        matched_texts: list[str] = re.findall(pattern.pattern.replace("()", ""), source.text)
        kinds: dict[str, str | None] = {}
        lexemes: dict[str, str] = {}
        for matched_text in set(matched_texts):
            match = pattern.match(matched_text)
            assert match
            group = match.lastindex or 0
            _, kind, expects, next_state = final_states[group]
            if next_state != START or (expects and not kind):
                return None
            kinds[matched_text] = None if kind in without else kind
            lexemes[matched_text] = matched_text[: match.end(group)]
        token_kinds = list(map(kinds.__getitem__, matched_texts))
        starts = accumulate(map(len, matched_texts), initial=0)
        fields = zip(
            token_kinds, map(lexemes.__getitem__, matched_texts), starts, repeat(source), strict=False
        )
        return map(new_named_tuple, repeat(Token), compress(fields, token_kinds), strict=False)

    def _scan_tokens(
        self, source: Source, report: LexerReport, position: int, without: Container[str]
    ) -> Iterator[Token]:
        """Implement `tokens`, without the token log. This is a hot path, so it is one loop."""
        text = source.text
        start_state = START
        # Further errors up to this offset, the end of the line, are likely to be part of the same error.
        suppress_errors_until = -1
        # For each start state: the kind, text and length of each match that leads back to that state.
        match_caches: dict[str, dict[str, tuple[str | None, str, int]]] = {}
        while position < len(text):
            pattern, final_states = self._compile_pattern(start_state)
            match_cache = match_caches.setdefault(start_state, {})
            for match in pattern.finditer(text, position):
                if cached := match_cache.get(matched_text := match[0]):
                    kind, lexeme, length = cached
                    if kind:
                        yield new_named_tuple(Token, (kind, lexeme, position, source))
                    position += length
                    continue
                group = match.lastindex or 0
                _, kind, expects, next_state = final_states[group]
                start = position
                end = match.end(group)
                position += len(matched_text)
                lexeme = text[start:end]
                if kind and kind not in without:
                    yield new_named_tuple(Token, (kind, lexeme, start, source))
                elif expects and not kind:
                    if start > suppress_errors_until:
                        _report_unexpected(report, Span(source, start, end), end if group else start, expects)
                        line_end = text.find("\n", start)
                        suppress_errors_until = line_end if line_end >= 0 else len(text)
                    yield Token(INVALID, lexeme, start, source)
                if next_state != start_state:
                    position = end
                    start_state = next_state
                    break
                if kind or not expects:
                    match_cache[matched_text] = None if kind in without else kind, lexeme, len(matched_text)

    def _compile_pattern(self, start_state: str) -> tuple[re.Pattern[str], list[State]]:
        """Return the pattern for one token from `start_state`, and the final state for each of its groups.

        The automaton is converted to a regular expression by enumerating its simple paths and their cycles.
        """
        if start_state not in self._compiled:
            final_states = [State(expects=self.states[start_state].expects or "a token", then=start_state)]
            alternatives = self._build_exit_patterns(start_state, frozenset([start_state]), final_states)
            # Matching the spaces after a token with it nearly halves the number of matches.
            spaces = r"[ \t]*+" if self._skips_spaces(start_state) else ""
            # A character that cannot begin a token is matched without a group.
            pattern = re.compile(f"{_join_alternatives(alternatives)}{spaces}|(?s:.)")
            self._compiled[start_state] = pattern, final_states
        return self._compiled[start_state]

    def _skips_spaces(self, start_state: str) -> bool:
        """Return whether a run of spaces emits nothing, and leads from `start_state` back to it."""
        name = dict(self.states[start_state].transitions).get(SPACE)
        if name is None:
            return False
        transitions, *actions = self.states[name]
        return actions == [None, None, start_state] and set(transitions) <= {(SPACE, name), (LINE_END, name)}

    def _build_exit_patterns(
        self, name: str, visited: frozenset[str], final_states: list[State]
    ) -> list[str]:
        """Return the patterns for the rest of a token that leaves the state `name` for the last time.

        The states in `visited` are not entered again. The state of each new group is added to `final_states`.
        """
        patterns = []
        for characters, target in self._list_disjoint_edges(name):
            if target not in visited:
                continuations = self._build_exit_patterns(target, visited | {target}, final_states)
                final_states.append(self.states[target])
                loops = self._build_loop_pattern(target, visited)
                patterns.append(characters + loops + _join_alternatives([*continuations, "()"]))
        return patterns

    def _build_loop_pattern(self, name: str, visited: frozenset[str]) -> str:
        """Return the pattern for any number of cycles through the state `name` that avoid `visited`."""
        paths = self._build_path_patterns(name, name, visited | {name})
        # `++` and `*+` are possessive quantifiers, which never backtrack.
        if len(paths) == 1 and paths[0].endswith("++"):
            return paths[0].removesuffix("++") + "*+"
        return _join_alternatives(paths) + "*+" if paths else ""

    def _build_path_patterns(self, name: str, goal: str, visited: frozenset[str]) -> list[str]:
        """Return the patterns for the paths from the state `name` to `goal` that avoid `visited`."""
        paths = []
        for characters, target in self._list_disjoint_edges(name):
            if target == goal:
                # A run of one class is matched far faster than a repeated alternation.
                paths.append(f"(?:{characters})++" if name == goal else characters)
            elif target not in visited and (
                rest := self._build_path_patterns(target, goal, visited | {target})
            ):
                paths.append(
                    characters + self._build_loop_pattern(target, visited) + _join_alternatives(rest)
                )
        return paths

    def _list_disjoint_edges(self, name: str) -> Iterator[tuple[str, str]]:
        """Yield the transitions of the state `name`, each with a pattern that excludes the earlier ones."""
        earlier: list[str] = []
        for characters, target in self.states[name].transitions:
            # Alternatives are tried in order, and `START` has no cycle that would be tried before them.
            guard = f"(?!{'|'.join(earlier)})" if earlier and name != START else ""
            yield guard + characters.pattern, target
            earlier.append(characters.pattern)


def _log_tokens(tokens: Iterator[Token], log: list[Token], without: Container[str]) -> Iterator[Token]:
    for token in tokens:
        log.append(token)
        if token.kind not in without:
            yield token


def _join_alternatives(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def _report_unexpected(report: LexerReport, span: Span, offset: int, expected: str) -> None:
    """Report that the character at `offset` cannot continue the incomplete token `span`."""
    character = span.source.text[offset : offset + 1]
    if character in ("", "\n"):
        report.error(f"the line ends where {expected} should follow", span)
    else:
        character_span = Span(span.source, offset, offset + 1)
        report.error(
            f"unexpected character {describe_character(character)}", character_span, f"expected {expected}"
        )


def describe_character(character: str) -> str:
    """Return `character` as a message shows it, with its Unicode name unless it is printable ASCII."""
    if character.isascii() and character.isprintable() and character != " ":
        return f"`{character}`"
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    return f"`{character}` ({name})" if character.isprintable() and character != " " else name
