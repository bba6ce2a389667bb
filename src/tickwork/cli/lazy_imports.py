"""Defers the imports of the libraries that read a program, with Python's global lazy import mode.

pyelftools imports a debugger, asyncio and its DWARF parser, and charset_normalizer imports `traceback`.
Loading a program uses almost none of that.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Other packages, such as a machine that declares its instructions, may import a module for its side effects.
_DEFERRING_PACKAGES = sys.stdlib_module_names | {"charset_normalizer", "elftools"}


@contextmanager
def defer_library_imports() -> Iterator[None]:
    """Within this context, a library that is imported imports its own dependencies only on first use."""
    previous_mode = sys.get_lazy_imports()
    previous_filter = sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(_may_defer)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports(previous_mode)
        sys.set_lazy_imports_filter(previous_filter)


def _may_defer(importer_name: str | None, imported_name: str, _from_list: tuple[str, ...] | None) -> bool:
    """Return whether the module `importer_name` may import the module `imported_name` lazily."""
    importer_name = importer_name or ""
    if importer_name.partition(".")[0] in _DEFERRING_PACKAGES:
        return True
    return imported_name in getattr(sys.modules.get(importer_name), "__lazy_modules__", ())
