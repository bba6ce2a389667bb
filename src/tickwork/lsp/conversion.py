"""Converts the language service's plain results to the protocol types that the client supports."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lsprotocol import types
from lsprotocol.types import CompletionItemKind as ItemKind
from lsprotocol.types import SymbolKind

from tickwork.language import results
from tickwork.language.positions import slice_code_units
from tickwork.lsp.capabilities import ClientSupport

# Returns the URI of a file. None stands for the document that the request is about.
type UriResolver = Callable[[str | None], str]


class _ProtocolKinds(NamedTuple):
    token_type: str
    completion_kind: ItemKind
    symbol_kind: SymbolKind


_KINDS = {
    "instruction": _ProtocolKinds("keyword", ItemKind.Operator, SymbolKind.Operator),
    "keyword": _ProtocolKinds("keyword", ItemKind.Keyword, SymbolKind.Key),
    "register": _ProtocolKinds("variable", ItemKind.Variable, SymbolKind.Variable),
    "slot": _ProtocolKinds("variable", ItemKind.Variable, SymbolKind.Variable),
    "parameter": _ProtocolKinds("parameter", ItemKind.Variable, SymbolKind.Variable),
    "alias": _ProtocolKinds("enumMember", ItemKind.Constant, SymbolKind.Constant),
    "constant": _ProtocolKinds("enumMember", ItemKind.Constant, SymbolKind.Constant),
    "label": _ProtocolKinds("type", ItemKind.Reference, SymbolKind.Key),
    "macro": _ProtocolKinds("macro", ItemKind.Function, SymbolKind.Function),
    "function": _ProtocolKinds("function", ItemKind.Function, SymbolKind.Function),
}
# Substitutes for the kinds that the first version of the protocol lacks.
_ORIGINAL_ITEM_KINDS = {ItemKind.Operator: ItemKind.Keyword, ItemKind.Constant: ItemKind.Value}
_ORIGINAL_SYMBOL_KINDS = {SymbolKind.Operator: SymbolKind.Function, SymbolKind.Key: SymbolKind.Constant}

_TOKEN_TYPES = {kind: kind for kind in ("comment", "string", "number", "operator")}
_TOKEN_TYPES |= {kind: protocol_kinds.token_type for kind, protocol_kinds in _KINDS.items()}
_DEFINITION_MODIFIER = "definition"
LEGEND = types.SemanticTokensLegend(list(dict.fromkeys(_TOKEN_TYPES.values())), [_DEFINITION_MODIFIER])

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
# Code in backticks, or a character that Markdown would interpret.
_MARKDOWN_SYNTAX = re.compile(r"(`[^`\n]+`(?!`))|[\\`*_<\[&~|]|^[#>=+-]", re.MULTILINE)


def convert_range(source_range: results.Range) -> types.Range:
    return types.Range(types.Position(*source_range[:2]), types.Position(*source_range[2:]))


def convert_location(location: results.Location, resolve_uri: UriResolver) -> types.Location:
    return types.Location(resolve_uri(location["file"]), convert_range(location["range"]))


def convert_edit(edit: results.Edit) -> types.TextEdit:
    return types.TextEdit(convert_range(edit["range"]), edit["text"])


def convert_diagnostic(
    problem: results.Problem, resolve_uri: UriResolver, support: ClientSupport
) -> types.Diagnostic:
    """Convert `problem`. Its related locations become lines of the message if the client cannot list them."""
    lines = [problem["message"]]
    related_information = []
    for related in problem["related"]:
        if support.related_information:
            location = convert_location(related, resolve_uri)
            related_information.append(types.DiagnosticRelatedInformation(location, related["message"]))
        else:
            prefix = f"{related['file']}, " if related["file"] else ""
            lines.append(f"{prefix}line {related['range'][0] + 1}: {related['message']}")
    if problem["hint"]:
        lines.append(f"help: {problem['hint']}")
    return types.Diagnostic(
        convert_range(problem["range"]),
        "\n".join(lines),
        _SEVERITIES[problem["severity"]],
        source="tickwork",
        related_information=related_information or None,
    )


def convert_completion_kind(kind: str, support: ClientSupport) -> ItemKind:
    """Return the protocol's item kind for the highlighting `kind`, within the client's `support`."""
    item_kind = _KINDS[kind].completion_kind
    return (
        item_kind if item_kind in support.completion_kinds else _ORIGINAL_ITEM_KINDS.get(item_kind, item_kind)
    )


def _convert_symbol_kind(kind: str, support: ClientSupport) -> SymbolKind:
    symbol_kind = _KINDS[kind].symbol_kind
    if symbol_kind in support.symbol_kinds:
        return symbol_kind
    return _ORIGINAL_SYMBOL_KINDS.get(symbol_kind, symbol_kind)


def convert_symbol_tree(symbol: results.Symbol, support: ClientSupport) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        symbol["name"],
        _convert_symbol_kind(symbol["kind"], support),
        convert_range(symbol["range"]),
        convert_range(symbol["name_range"]),
        symbol["detail"],
        children=[convert_symbol_tree(child, support) for child in symbol["children"]],
    )


def flatten_symbols(
    symbols: Iterable[results.Symbol], uri: str, support: ClientSupport, container_name: str | None = None
) -> Iterator[types.SymbolInformation]:
    """Yield `symbols` and their descendants in the document `uri`, for a client that has no symbol trees."""
    for symbol in symbols:
        yield types.SymbolInformation(
            location=types.Location(uri, convert_range(symbol["range"])),
            name=symbol["name"],
            kind=_convert_symbol_kind(symbol["kind"], support),
            container_name=container_name,
        )
        yield from flatten_symbols(symbol["children"], uri, support, symbol["name"])


def convert_signature(
    signature: results.Signature, encoding: str, support: ClientSupport
) -> types.SignatureHelp:
    """Convert `signature`, whose operand offsets count code units of the position `encoding`."""
    # VS Code reads a missing `activeParameter` of a signature as "none is active".
    active_parameter = signature["operand"] if support.active_parameter_per_signature else None
    forms = []
    for form in signature["forms"]:
        parameters = [
            types.ParameterInformation(
                (start, end)
                if support.parameter_offsets
                else slice_code_units(form["text"], start, end, encoding)
            )
            for start, end in form["operands"]
        ]
        forms.append(
            types.SignatureInformation(form["text"], form["manual"] or None, parameters, active_parameter)
        )
    return types.SignatureHelp(forms, signature["form"], signature["operand"])


def encode_semantic_tokens(
    tokens: Iterable[results.HighlightedToken], support: ClientSupport
) -> types.SemanticTokens:
    """Delta-encode those `tokens` whose type the client knows."""
    type_indices = {
        kind: LEGEND.token_types.index(token_type)
        for kind, token_type in _TOKEN_TYPES.items()
        if support.token_types is None or token_type in support.token_types
    }
    marks_definitions = support.token_modifiers is None or _DEFINITION_MODIFIER in support.token_modifiers
    data: list[int] = []
    previous_line = previous_column = 0
    for line, column, length, kind, is_definition in tokens:
        if kind in type_indices:
            column_delta = column - previous_column if line == previous_line else column
            modifiers = int(is_definition and marks_definitions)
            data += line - previous_line, column_delta, length, type_indices[kind], modifiers
            previous_line = line
            previous_column = column
    return types.SemanticTokens(data)


def convert_blocks(blocks: Iterable[results.Block], support: ClientSupport) -> types.MarkupContent:
    """Return `blocks` as Markdown or as plain text, according to the client's `support`."""
    if support.prefers_markdown:
        return types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(map(_format_markdown, blocks)))
    return types.MarkupContent(types.MarkupKind.PlainText, "\n\n".join(block["text"] for block in blocks))


def _format_markdown(block: results.Block) -> str:
    """Return `block` as Markdown, escaped so that a program's comments stay plain text."""
    text = block["text"]
    if not block["is_code"]:
        return _MARKDOWN_SYNTAX.sub(lambda match: match[1] or "\\" + match[0], text).replace("\n", "  \n")
    fence = "`" * max(3, 1 + max(map(len, re.findall("`*", text))))
    return f"{fence}text\n{text}\n{fence}"
