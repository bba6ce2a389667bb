"""Errors and warnings as data, and the report that collects them."""

__lazy_modules__ = ["tickwork.syntax.semantic_index"]

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tickwork import limits
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Definition
from tickwork.syntax.semantic_index import SemanticIndex
from tickwork.syntax.source import Source, Span

Severity = Literal["error", "warning", "note"]

# A spelling suggestion considers only this many characters of a name.
_MAX_COMPARED_LENGTH = 80


class Fix(str):
    """A hint with a quick fix, which replaces `old_text` with `new_text` inside the diagnostic's span.

    The string's value is the hint, so a `Fix` can be passed wherever a hint is expected.
    """

    old_text: str
    new_text: str
    # The span to search for `old_text`, if not the diagnostic's own.
    span: Span | None
    # The text of the editor's menu item, if "Write `new_text`" does not say enough.
    menu_title: str | None = None


def create_fix(hint: str, old_text: str, new_text: str, span: Span | None = None) -> Fix:
    """Return `hint` with a quick fix that replaces `old_text` with `new_text`, inside `span` if given."""
    quick_fix = Fix(hint)
    quick_fix.old_text = old_text
    quick_fix.new_text = new_text
    quick_fix.span = span
    return quick_fix


class MacroCall(NamedTuple):
    """One link in the chain of calls that produced a statement."""

    name: str
    span: Span
    caller: MacroCall | None
    # The source of the outermost call.
    source: Source

    def walk_chain(self) -> Iterator[MacroCall]:
        """Yield this call, and then each enclosing call."""
        call: MacroCall | None = self
        while call:
            yield call
            call = call.caller

    @property
    def outermost(self) -> MacroCall:
        """The top-level call that this call results from, which may be this call."""
        *_, last = self.walk_chain()
        return last


class Caller(NamedTuple):
    """A call stack entry, repeated `times` times. Without a span, it stands for all omitted entries."""

    span: Span | None
    times: int


class Diagnostic(NamedTuple):
    """An error, a warning or a note about a program.

    `severity` is `"error"`, `"warning"` or `"note"`. `message` describes the problem at `span`, and `hint`
    may say how to fix it. `call` is the innermost macro call that produced the code, and `callers` is the
    call stack of a run-time diagnostic.
    """

    severity: Severity
    message: str
    span: Span
    hint: str | None = None
    call: MacroCall | None = None
    # For a macro's argument: the statement in the body that it was passed to.
    use: Span | None = None
    # The uninitialized variable that this warns of. A run that sets it drops the diagnostic.
    uninitialized_variable: str | None = None
    callers: Sequence[Caller] = ()

    @property
    def calls(self) -> list[MacroCall]:
        """The macro calls that produced the code, innermost first."""
        return list(self.call.walk_chain()) if self.call else []

    def to_json(self) -> dict[str, object]:
        """Return the diagnostic as a dictionary of JSON values."""
        return {
            "severity": self.severity,
            "message": self.message,
            **span_to_json(self.span),
            "hint": self.hint,
            "use": span_to_json(self.use) if self.use else None,
            "calls": [{"macro": call.name, **span_to_json(call.span)} for call in self.calls],
            "callers": [
                {**(span_to_json(span) if span else {}), "times": times} for span, times in self.callers
            ],
        }


def span_to_json(span: Span) -> dict[str, object]:
    """Return the file, line, column and length of `span`."""
    return {"file": span.source.name, "line": span.line, "column": span.column, "length": len(span.text)}


class TooManyErrors(Exception):  # noqa: N818
    """Aborts assembly when further errors would not be useful."""


class Report:
    """Collects diagnostics. One in a macro body is kept once, however often the macro is called."""

    # A spelling suggestion takes time proportional to the number of names, so the total is limited.
    MAX_NAME_COMPARISONS = 200_000

    def __init__(self, notes: SemanticIndex | None = None) -> None:
        """Start an empty report. An editor passes `notes`, for the assembler to record its symbols in."""
        # The semantic index for an editor, or None. An assembler sets its `top` to the outermost `Scope`.
        self.notes = notes
        self._diagnostics: dict[tuple[Span, str], Diagnostic] = {}
        self._remaining_comparisons = self.MAX_NAME_COMPARISONS
        self._looked_up_names: set[str] = set()
        self.error_count = 0

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The collected diagnostics, sorted by file and offset."""
        return sorted(self._diagnostics.values(), key=lambda item: (item.span.source.name, item.span.start))

    def add(self, diagnostic: Diagnostic) -> None:
        """Add `diagnostic`, unless it is a duplicate. Raise `TooManyErrors` at the limit of errors."""
        key = diagnostic.span, diagnostic.message
        if key in self._diagnostics:
            return
        if diagnostic.severity == "error":
            self.error_count += 1
            if self.error_count > limits.MAX_DIAGNOSTICS:
                message = f"giving up after {limits.MAX_DIAGNOSTICS} errors"
                self._diagnostics[key] = Diagnostic(
                    "error", message, diagnostic.span, "is this the right file?"
                )
                raise TooManyErrors
        elif len(self._diagnostics) - self.error_count >= limits.MAX_DIAGNOSTICS:
            return
        self._diagnostics[key] = diagnostic

    def error(self, message: str, span: Span, hint: str | None = None, call: MacroCall | None = None) -> None:
        """Add an error with `message` at `span`.

        `hint` says how to fix it, and `call` is the macro call that produced the code.
        """
        self.add(Diagnostic("error", message, span, hint, call))

    def warn(self, message: str, span: Span, hint: str | None = None, call: MacroCall | None = None) -> None:
        """Add a warning. The parameters are those of `error`."""
        self.add(Diagnostic("warning", message, span, hint, call))

    def replace_errors(self, errors: Iterable[Diagnostic], replacement: Diagnostic) -> None:
        """Remove `errors`, which were reported before, and add `replacement`."""
        for error in errors:
            del self._diagnostics[error.span, error.message]
            self.error_count -= 1
        self.add(replacement)

    def start_token_log(self, source: Source, position: int) -> list[Token] | None:
        """Return the list that logs the tokens of `source` from `position` on, if an editor needs them."""
        if self.notes is None or source is not self.notes.source:
            return None
        self.notes.discard_tokens_from(position)
        return self.notes.tokens

    def record_definition(self, definition: Definition) -> None:
        """Add `definition` to the semantic index `notes`, if there is one."""
        if self.notes:
            self.notes.definitions.append(definition)

    def report_duplicate(self, definition: Definition, earlier: Definition, reason: str | None) -> None:
        """Report that `definition` repeats `earlier`. `reason` says why different spellings are one name."""
        span = earlier.token.span
        location = f"on line {span.line}" if span.source is definition.token.source else f"at {span}"
        hint = f"it is also the {earlier.role} {quote(earlier.token.text)} {location}"
        if reason:
            hint += f", as {reason}"
        self.error(f"{quote(definition.token.text)} is defined twice", definition.token.span, hint)

    def report_instruction_limit(self, span: Span) -> None:
        """Report that the instruction at `span` is the first past the limit."""
        self.error(f"here the program passes the limit of {limits.MAX_INSTRUCTIONS:,} instructions", span)

    @property
    def can_suggest(self) -> bool:
        """Whether `suggest` has comparisons left, so that collecting candidates is worthwhile."""
        return self._remaining_comparisons >= 0

    def suggest(self, name: str, *candidates: Collection[str]) -> Fix | None:
        """Return the quick fix that replaces `name` with the closest of `candidates`, if any is similar."""
        if not self.can_suggest:
            return None
        candidate_count = sum(map(len, candidates))
        # A repeated name is found in the cache, so it is charged a twentieth of the comparisons.
        self._remaining_comparisons -= (
            candidate_count // 20 if name in self._looked_up_names else candidate_count
        )
        self._looked_up_names.add(name)
        return suggest_spelling(name, (candidate for names in candidates for candidate in names))


class NullReport(Report):
    """A report that discards its diagnostics."""

    def add(self, diagnostic: Diagnostic) -> None:
        pass


def suggest_spelling(name: str, candidates: Iterable[str]) -> Fix | None:
    """Return the quick fix that replaces `name` with the most similar of `candidates`, if any is similar."""
    closest = _find_closest_name(name.lower()[:_MAX_COMPARED_LENGTH], tuple(candidates))
    return None if closest is None else create_fix(f"did you mean `{closest}`?", name, closest)


# A typo tends to be repeated, and an editor assembles the text again after every keystroke.
@lru_cache(maxsize=256)
def _find_closest_name(name: str, candidates: tuple[str, ...]) -> str | None:
    # Only errors need this module, and the page's Python has no lazy imports.
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in candidates}
    # Transposed letters are the most common typo, and give a short name a low similarity ratio.
    transpositions = (
        name[:index] + name[index + 1] + name[index] + name[index + 2 :] for index in range(len(name) - 1)
    )
    matches = [candidate for candidate in (name, *transpositions) if candidate in spellings]
    matches = matches or get_close_matches(name, spellings, n=1)
    return spellings[matches[0]] if matches else None


def index_hints_by_word(hints: Mapping[str, str]) -> dict[str, str]:
    """Return `hints`, whose keys list words between spaces, with one entry for each word."""
    return {word: hint for words, hint in hints.items() for word in words.split()}


def find_user_location(span: Span, call: MacroCall | None) -> tuple[Span, MacroCall | None]:
    """Return the location of `span` in the program's own source, which for library code is the macro call."""
    source = call and call.source
    while call and span.source is not source:
        span = call.span
        call = call.caller
    return span, call


def format_origin(span: Span, call: MacroCall | None) -> str:
    """Return the source line and the macro calls of the instruction at `span`, for a listing."""
    if call is None:
        return f"line {span.line}"
    span, call = find_user_location(span, call)
    calls = call.walk_chain() if call else ()
    return f"line {span.line}" + "".join(f", in {caller.name} at {caller.span.line}" for caller in calls)


def quote(text: str) -> str:
    """Return the user's `text` in backticks, truncated for use in a message."""
    return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"


def quote_lines(lines: Iterable[str]) -> str:
    """Return consecutive source `lines` for use inside a message."""
    return ", then ".join(map(quote, lines))
