"""Dialects of an assembly language. A dialect is a named set of settings for individual rules."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypedDict

from tickwork.errors import parse_choice


class DialectRule(NamedTuple):
    """A point on which dialects differ. The first of `settings` is the default, and `manual` describes it."""

    name: str
    settings: tuple[str, ...]
    manual: str


class AssemblerOptions(TypedDict, total=False):
    """The keyword arguments that select a `dialect`, override its `rules` and enable `quirks`.

    A quirk reproduces a bug of another tool.
    """

    dialect: str | None
    rules: Mapping[str, str]
    quirks: Collection[str]


class ResolvedOptions(NamedTuple):
    """The validated options of one assembly: a setting for each of the `rules`, and the enabled `quirks`."""

    rules: Mapping[str, str]
    quirks: frozenset[str]


class Language(NamedTuple):
    """The `rules`, `dialects` and `quirks` of a machine. A dialect maps rule names to settings."""

    rules: tuple[DialectRule, ...] = ()
    dialects: Mapping[str, Mapping[str, str]] = {}
    quirks: tuple[str, ...] = ()

    def resolve_options(
        self, dialect: str | None = None, rules: Mapping[str, str] | None = None, quirks: Collection[str] = ()
    ) -> ResolvedOptions:
        """Return the settings of `dialect` overridden by `rules`, with `quirks` enabled.

        Raise `UsageError` for an unknown name or setting.
        """
        choices = {rule.name: rule.settings for rule in self.rules}
        settings = {name: choices[name][0] for name in choices}
        if dialect is not None:
            dialects: dict[str, Mapping[str, str]] = {"default": {}, **self.dialects}
            settings |= dialects[parse_choice("dialect", dialect, dialects)]
        for name, setting in (rules or {}).items():
            rule = parse_choice("rule", name, choices)
            settings[rule] = parse_choice(f"setting of {rule}", setting, choices[rule])
        return ResolvedOptions(
            settings, frozenset(parse_choice("quirk", quirk, self.quirks) for quirk in quirks)
        )
