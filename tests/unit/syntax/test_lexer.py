"""The regular expression that a lexer compiles is equivalent to its transition table."""

import re

from hypothesis import given
from hypothesis import strategies as st

from tickwork.machines.ourmips.lexer import LEXER
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.lexer import INVALID, START, State, one_of
from tickwork.syntax.source import Source


def find_next_state(state, character):
    """Return the name of the state that `character` leads to from `state`, or None."""
    return next(
        (target for characters, target in state.transitions if re.match(characters.pattern, character)), None
    )


def simulate_automaton(lexer, text):
    """Yield the kind and text of each token of `text`, by taking the transitions of `lexer` one at a time."""
    start = 0
    while start < len(text):
        state = lexer.states[START]
        end = start
        while end < len(text) and (target := find_next_state(state, text[end])):
            state = lexer.states[target]
            end += 1
        end = max(end, start + 1)
        if state.emits or state.expects:
            yield state.emits or INVALID, text[start:end]
        start = end


@given(st.text('ar1[]$"\\“ \n#-.:@ä', max_size=25))
def test_compiled_lexer_matches_its_automaton(text):
    extension = {START: State(((one_of("@"), "at"),)), "at": State(((one_of("@"), "at"),), emits="at")}
    for lexer in (LEXER, LEXER.extended(extension)):
        tokens = lexer.tokens(Source(text), Report())
        assert [(token.kind, token.text) for token in tokens] == list(simulate_automaton(lexer, text))
