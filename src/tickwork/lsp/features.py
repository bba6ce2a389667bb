"""The handlers of the protocol's messages. Each request is one call of the language service."""

from collections.abc import Callable
from typing import Any

from lsprotocol import types

from tickwork.errors import UsageError
from tickwork.language import Document, EditRefusedError, results
from tickwork.lsp import conversion
from tickwork.lsp.conversion import convert_location, convert_range
from tickwork.lsp.server import RequestFailedError, Server

APPLY_FIX_COMMAND = "tickwork.applyFix"

_MAX_COMPLETION_ITEMS = 200

# pygls passes the server to a handler whose first parameter is named `ls`, for "language server".
# Each entry has the method, the registration options and the handler of a feature.
FEATURES: list[tuple[str, object, Callable[..., object]]] = []


def register_request[Handler: Callable[..., object]](
    method: str, options: object = None
) -> Callable[[Handler], Handler]:
    """Return a decorator that registers a handler, which takes the server, document and parameters."""

    def register_handler(handler: Handler) -> Handler:
        def handle_request(ls: Server, params: Any) -> object:
            try:
                return handler(ls, ls.get_document(params.text_document.uri), params)
            except UsageError:
                return None  # The document's diagnostic gives the reason.
            except EditRefusedError as error:
                raise RequestFailedError(str(error)) from None

        FEATURES.append((method, options, handle_request))
        return handler

    return register_handler


def _create_change_handler() -> Callable[..., None]:
    """Return a new function for each notification, as pygls stores the method name on the handler."""
    return lambda ls, params: ls.invalidate_document(params.text_document.uri)


def _record_shutdown(ls: Server, params: None) -> None:
    ls.was_shut_down = True


FEATURES += [
    (types.TEXT_DOCUMENT_DID_OPEN, None, _create_change_handler()),
    (types.TEXT_DOCUMENT_DID_CHANGE, None, _create_change_handler()),
    (types.TEXT_DOCUMENT_DID_CLOSE, None, _create_change_handler()),
    (types.SHUTDOWN, None, _record_shutdown),
]


def _get_position(params: Any) -> tuple[int, int]:
    return params.position.line, params.position.character


@register_request(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["$", ":", "("]))
def list_completions(ls: Server, document: Document, params: types.CompletionParams) -> types.CompletionList:
    """Return the completions at the cursor. A long list is filtered by the typed prefix, and truncated."""
    completions = document.completions(*_get_position(params))
    word_range = convert_range(completions["range"])
    # The colon that ends a label starts no word.
    ends_label = (
        params.context and params.context.trigger_character == ":" and word_range.start == word_range.end
    )
    candidates = [] if ends_label else completions["items"]
    # The client repeats the request after each keystroke if the list is marked as incomplete.
    is_incomplete = len(candidates) > _MAX_COMPLETION_ITEMS
    if is_incomplete:
        typed = completions["typed"].lower()
        candidates = [item for item in candidates if typed in item["label"].lower()]
        if typed:
            candidates.sort(key=lambda item: len(item["label"]))
    items = [
        types.CompletionItem(
            item["label"],
            kind=conversion.convert_completion_kind(item["kind"], ls.client_support),
            detail=item["detail"],
            documentation=item["manual"] or None,
            sort_text=f"{rank:06}",
            text_edit=types.TextEdit(word_range, item["label"]),
        )
        for rank, item in enumerate(candidates[:_MAX_COMPLETION_ITEMS])
    ]
    return types.CompletionList(is_incomplete, items)


@register_request(types.TEXT_DOCUMENT_HOVER)
def get_hover(ls: Server, document: Document, params: types.HoverParams) -> types.Hover | None:
    hover = document.hover(*_get_position(params))
    if hover is None:
        return None
    return types.Hover(
        conversion.convert_blocks(hover["blocks"], ls.client_support), convert_range(hover["range"])
    )


@register_request(
    types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions(trigger_characters=[" ", ",", "("])
)
def get_signature(
    ls: Server, document: Document, params: types.SignatureHelpParams
) -> types.SignatureHelp | None:
    signature = document.signature(*_get_position(params))
    if signature is None or not signature["forms"][signature["form"]]["operands"]:
        return None
    return conversion.convert_signature(signature, ls.position_encoding, ls.client_support)


@register_request(types.TEXT_DOCUMENT_DEFINITION)
def find_definition(ls: Server, document: Document, params: types.DefinitionParams) -> types.Location | None:
    location = document.definition(*_get_position(params))
    return convert_location(location, ls.create_uri_resolver(params.text_document.uri)) if location else None


@register_request(types.TEXT_DOCUMENT_REFERENCES)
def find_references(ls: Server, document: Document, params: types.ReferenceParams) -> list[types.Location]:
    resolve_uri = ls.create_uri_resolver(params.text_document.uri)
    return [
        convert_location(reference, resolve_uri)
        for reference in document.references(*_get_position(params))
        if params.context.include_declaration or not reference["is_definition"]
    ]


@register_request(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def find_highlights(ls: Server, document: Document, params: Any) -> list[types.DocumentHighlight]:
    return [
        types.DocumentHighlight(convert_range(reference["range"]))
        for reference in document.references(*_get_position(params))
        if reference["file"] is None
    ]


@register_request(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(ls: Server, document: Document, params: types.PrepareRenameParams) -> types.Range:
    return convert_range(document.renamable(*_get_position(params))["range"])


@register_request(types.TEXT_DOCUMENT_RENAME)
def rename_symbol(ls: Server, document: Document, params: types.RenameParams) -> types.WorkspaceEdit:
    edits = document.rename(*_get_position(params), params.new_name)
    return ls.create_workspace_edit(params.text_document.uri, edits)


# `CodeActionOptions` would be valid only for a client that supports code action literals.
@register_request(types.TEXT_DOCUMENT_CODE_ACTION)
def list_quick_fixes(
    ls: Server, document: Document, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    """Return the fixes on the lines of `params.range`: as code actions, or else as commands."""
    uri = params.text_document.uri
    support = ls.client_support
    requested_kinds = params.context.only
    offered_kinds = {types.CodeActionKind.QuickFix, types.CodeActionKind.Empty}
    if requested_kinds and offered_kinds.isdisjoint(requested_kinds):
        return []
    resolve_uri = ls.create_uri_resolver(uri)
    actions: list[types.CodeAction | types.Command] = []
    for problem in document.diagnostics():
        first_line, _, last_line, _ = problem["range"]
        if params.range.end.line < first_line or last_line < params.range.start.line:
            continue
        for fix in problem["fixes"]:
            if support.code_action_literals:
                action = types.CodeAction(
                    fix["title"],
                    types.CodeActionKind.QuickFix,
                    [conversion.convert_diagnostic(problem, resolve_uri, support)],
                    is_preferred=support.preferred_actions or None,
                    edit=ls.create_workspace_edit(uri, [fix]),
                )
                actions.append(action)
            elif support.apply_edit:
                arguments = [uri, fix["range"], fix["text"]]
                actions.append(types.Command(fix["title"], APPLY_FIX_COMMAND, arguments=arguments))
    return actions


def apply_fix(ls: Server, *arguments: Any) -> None:
    """Apply the fix whose document URI, range and text are `arguments`, if the document still offers it."""
    if len(arguments) != 3:
        raise RequestFailedError(f"{APPLY_FIX_COMMAND} takes a URI, a range and a text")
    uri, fix_range, text = arguments
    try:
        problems = ls.get_document(str(uri)).diagnostics()
    except UsageError as error:
        raise RequestFailedError(str(error)) from None
    for problem in problems:
        for fix in problem["fixes"]:
            if fix["range"] == fix_range and fix["text"] == text:
                edit = ls.create_workspace_edit(uri, [fix])
                ls.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, fix["title"]))
                return
    raise RequestFailedError("the text has changed since this fix was offered")


@register_request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def list_symbols(
    ls: Server, document: Document, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    """Return the outline of `document`, as a tree if the client supports that."""
    support = ls.client_support
    if support.hierarchical_symbols:
        return [conversion.convert_symbol_tree(symbol, support) for symbol in document.symbols()]
    return list(conversion.flatten_symbols(document.symbols(), params.text_document.uri, support))


@register_request(types.TEXT_DOCUMENT_FOLDING_RANGE)
def list_folding_ranges(
    ls: Server, document: Document, params: types.FoldingRangeParams
) -> list[types.FoldingRange]:
    """Return the line range of each macro and function, up to the client's limit."""
    # Breadth-first order puts the outermost ranges within the client's limit.
    symbols: list[results.Symbol] = document.symbols()
    for symbol in symbols:
        symbols += symbol["children"]
    line_ranges = ((symbol["range"][0], symbol["range"][2]) for symbol in symbols)
    ranges = [types.FoldingRange(first, last) for first, last in line_ranges if first < last]
    return ranges[: ls.client_support.max_folding_ranges]


@register_request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, conversion.LEGEND)
def list_tokens(ls: Server, document: Document, params: types.SemanticTokensParams) -> types.SemanticTokens:
    return conversion.encode_semantic_tokens(document.tokens(), ls.client_support)


@register_request(types.TEXT_DOCUMENT_FORMATTING)
def format_document(
    ls: Server, document: Document, params: types.DocumentFormattingParams
) -> list[types.TextEdit]:
    """Return the formatting edits, or show the reason why `document` cannot be formatted."""
    try:
        return list(map(conversion.convert_edit, document.format()))
    except EditRefusedError as error:
        # An error response would keep some editors from saving.
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"Not formatted: {error}"))
        return []
