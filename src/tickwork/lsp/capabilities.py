"""The optional parts of the protocol that the client has declared support for.

A capability that the client leaves out has the default that the specification gives it.
"""

from collections.abc import Collection
from functools import reduce
from typing import Any, NamedTuple

from lsprotocol import types

# The first version of the protocol had the completion kinds and the symbol kinds 1 to 18.
_ORIGINAL_KINDS = range(1, 19)


class ClientSupport(NamedTuple):
    """What responses to one client may contain."""

    prefers_markdown: bool
    completion_kinds: Collection[int]
    symbol_kinds: Collection[int]
    hierarchical_symbols: bool
    parameter_offsets: bool
    active_parameter_per_signature: bool
    code_action_literals: bool
    preferred_actions: bool
    apply_edit: bool
    document_changes: bool
    related_information: bool
    diagnostic_versions: bool
    max_folding_ranges: int | None
    # None if the client lists none, though it asks for semantic tokens.
    token_types: Collection[str] | None
    token_modifiers: Collection[str] | None


def read_client_support(capabilities: types.ClientCapabilities) -> ClientSupport:
    """Return the support that `capabilities`, from the `initialize` request, declare."""

    def get_value(path: str, default: Any = False) -> Any:
        return _get_field(capabilities.text_document, path, default)

    # The formats are in the client's order of preference.
    hover_formats = get_value("hover.content_format", ())
    return ClientSupport(
        prefers_markdown=next(iter(hover_formats), None) == types.MarkupKind.Markdown,
        completion_kinds=get_value("completion.completion_item_kind.value_set", _ORIGINAL_KINDS),
        symbol_kinds=get_value("document_symbol.symbol_kind.value_set", _ORIGINAL_KINDS),
        hierarchical_symbols=get_value("document_symbol.hierarchical_document_symbol_support"),
        parameter_offsets=get_value(
            "signature_help.signature_information.parameter_information.label_offset_support"
        ),
        active_parameter_per_signature=get_value(
            "signature_help.signature_information.active_parameter_support"
        ),
        code_action_literals=get_value("code_action.code_action_literal_support", None) is not None,
        preferred_actions=get_value("code_action.is_preferred_support"),
        apply_edit=_get_field(capabilities.workspace, "apply_edit", False),
        document_changes=_get_field(capabilities.workspace, "workspace_edit.document_changes", False),
        related_information=get_value("publish_diagnostics.related_information"),
        diagnostic_versions=get_value("publish_diagnostics.version_support"),
        max_folding_ranges=get_value("folding_range.range_limit", None),
        token_types=get_value("semantic_tokens.token_types", None) or None,
        token_modifiers=get_value("semantic_tokens.token_modifiers", None),
    )


def _get_field(section: object, path: str, default: object) -> Any:
    """Return the field at the dotted `path` in `section`, or `default` if any part of the path is absent."""
    value = reduce(lambda parent, name: getattr(parent, name, None), path.split("."), section)
    return default if value is None else value
