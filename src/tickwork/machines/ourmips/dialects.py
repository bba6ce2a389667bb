"""The syntax rules on which Philosonline and Yapjoma, two other OurMIPS simulators, differ.

The first setting of each rule is its default, which accepts the syntax of both.
"""

from tickwork.isa.dialects import DialectRule, Language, ResolvedOptions
from tickwork.machines.ourmips.instructions import PHILOS_BGT
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.scopes import Case
from tickwork.syntax.source import Span

ALLOWED, FORBIDDEN = PERMISSIONS = "allowed", "forbidden"

CASE = DialectRule(
    "case",
    tuple(Case),
    "Whether your own names are case-sensitive. `closest` prefers an exact match, and otherwise ignores case",
)
MACRO_END = DialectRule("macro-end", ("either", "endmacro", "mend"), "Which keyword ends a macro")
MACRO_COLON = DialectRule("macro-colon", PERMISSIONS, "Whether a colon can follow the parameters of a macro")
EARLY_CALLS = DialectRule("early-calls", PERMISSIONS, "Whether a macro can be called above its definition")
NESTED_MACROS = DialectRule(
    "nested-macros", PERMISSIONS, "Whether a macro can be defined inside another macro"
)
ALIASES = DialectRule("aliases", PERMISSIONS, "Whether `alias` is available")
PARAMETER_NAMES = DialectRule(
    "parameter-names",
    ("any", "numbered"),
    "With `numbered`, parameters and only parameters are named `reg`, `const` or `label` plus 0 to 99",
)
SUFFIXES = DialectRule(
    "suffixes", PERMISSIONS, "Whether a literal can have a base suffix, as in `1Fh` and `101b`"
)
LITERAL_LENGTH = DialectRule(
    "literal-length",
    ("any", "full"),
    "With `full`, a hexadecimal literal has 4 digits, a binary literal has 16, and neither has a sign",
)
LARGE_DECIMALS = DialectRule("large-decimals", PERMISSIONS, "Whether a decimal literal can be 32768 or more")

_FORBIDDEN_IN_YAPJOMA = MACRO_COLON, NESTED_MACROS, ALIASES, SUFFIXES, LARGE_DECIMALS

LANGUAGE = Language(
    rules=(CASE, MACRO_END, EARLY_CALLS, PARAMETER_NAMES, LITERAL_LENGTH, *_FORBIDDEN_IN_YAPJOMA),
    dialects={
        "philos": {CASE.name: Case.SENSITIVE, MACRO_END.name: "endmacro", EARLY_CALLS.name: FORBIDDEN},
        "yapjoma": {
            CASE.name: Case.INSENSITIVE,
            MACRO_END.name: "mend",
            PARAMETER_NAMES.name: "numbered",
            LITERAL_LENGTH.name: "full",
            **{rule.name: FORBIDDEN for rule in _FORBIDDEN_IN_YAPJOMA},
        },
    },
    quirks=(PHILOS_BGT,),
)


class Dialect:
    """The rule settings in `options`. Violations of them are added to `report`."""

    def __init__(self, options: ResolvedOptions, report: Report) -> None:
        self._settings = options.rules
        self._report = report
        self.case = Case(self[CASE])

    def __getitem__(self, rule: DialectRule) -> str:
        """Return the active setting of `rule`."""
        return self._settings[rule.name]

    def is_lenient(self, rule: DialectRule) -> bool:
        """Return whether `rule` has its default setting, which accepts every dialect's spelling."""
        return self[rule] == rule.settings[0]

    def has_keyword(self, keyword: str) -> bool:
        """Return whether the dialect allows the lower-case `keyword`."""
        if keyword == "alias":
            return self.is_lenient(ALIASES)
        return keyword == "macro" or self.is_lenient(MACRO_END) or self[MACRO_END] == keyword

    def enforce_rule(self, rule: DialectRule, subject: str, span: Span, hint: str) -> None:
        """Report an error with `hint` at `span`, unless `rule` has its default, lenient setting.

        The caller has found a construct that `rule` restricts. `subject` names it, and starts the message.
        """
        if not self.is_lenient(rule):
            self._report.error(f"{subject} breaks the dialect's rule `{rule.name}={self[rule]}`", span, hint)
