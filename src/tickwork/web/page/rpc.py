"""The registry of the RPC methods that the page can call.

A service is a module of this package whose functions are registered with `@register_method`. The method
`editor.get_hover` is the function `get_hover` of the service `editor`. Its annotations are the only
declaration of its types: `tickwork.web.typescript` generates the page's types from them.
"""

from collections.abc import Callable
from importlib import import_module

type RpcMethod = Callable[..., object]

SERVICE_NAMES = (
    "debugger",
    "display",
    "editor",
    "files",
    "grader",
    "inspection",
    "memory",
    "models",
    "outputs",
    "projects",
    "references",
    "views",
)
# The target duration of one request. The page can pause a run only between two requests.
SLICE_SECONDS = 0.025

_methods: dict[str, RpcMethod] = {}


def register_method[Method: RpcMethod](function: Method) -> Method:
    """Make `function` callable by the page. It takes JSON types, and returns one or `bytes`."""
    service_name = function.__module__.rpartition(".")[2]
    _methods[f"{service_name}.{function.__name__}"] = function
    return function


def load_method(name: str) -> RpcMethod:
    """Return the method `name`, or raise `KeyError` if none is registered under that name."""
    service_name = name.partition(".")[0]
    # A service is imported on its first request, so that the editor does not wait for the others.
    if service_name in SERVICE_NAMES:
        import_module(f"{__package__}.{service_name}")
    return _methods[name]


def load_all_methods() -> dict[str, RpcMethod]:
    """Import every service, and return all methods, sorted by name."""
    for service_name in SERVICE_NAMES:
        import_module(f"{__package__}.{service_name}")
    return dict(sorted(_methods.items()))
