"""Runs inside Pyodide during the build, and zips the page's Python code as bytecode.

Compiling it in the browser would slow every start. The value of the last expression goes to `python.mjs`: the
catalogue and the TypeScript declarations, as JSON.
"""

import importlib
import json
import marshal
import sys
import zipimport
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

PACKAGES_DIRECTORY = Path("/packages")
OUTPUT_DIRECTORY = Path("/tmp/archives")
# The page does not use the files whose paths start with these.
EXCLUDED_PREFIXES = (
    "tickwork/__main__",
    "tickwork/cli/",
    "tickwork/dap/",
    "tickwork/engine/wasmtime_runtime",
    "tickwork/grading/cluster",
    "tickwork/graphs/graphviz",
    "tickwork/lsp",
    "tickwork/notebook",
    "tickwork/vscode/",
    "tickwork/web/directory",
    "tickwork/web/plugins",
    "tickwork/web/server",
    "tickwork/web/static/",
    "tickwork/web/typescript",
)
# The modules that the package imports inside functions.
LAZILY_IMPORTED_MODULES = "charset_normalizer", "wcwidth", "difflib", "importlib.metadata", "encodings.cp1252"
# After the magic number, a .pyc header has flags, a timestamp and a source size.
PYC_HEADER = MAGIC_NUMBER + bytes(12)


def write_zip(path, files, compiled_names):
    """Write `files` to the archive `path`. The modules in `compiled_names` are stored as bytecode."""
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            # A `ZipInfo` has a fixed date, so the archive is reproducible.
            if name.endswith(".py") and name in compiled_names:
                code = compile(content, name, "exec", dont_inherit=True)
                archive.writestr(ZipInfo(f"{name}c"), PYC_HEADER + marshal.dumps(code), ZIP_DEFLATED)
            else:
                archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)


def read_package_files():
    """Yield the relative path and the content of each file that the page needs."""
    for path in sorted(PACKAGES_DIRECTORY.rglob("*")):
        name = path.relative_to(PACKAGES_DIRECTORY).as_posix()
        is_binary = path.suffix in (".pyc", ".so", ".pyd")
        if not is_binary and not name.startswith(EXCLUDED_PREFIXES) and path.is_file():
            yield name, path.read_bytes()


def find_used_standard_modules(package_files):
    """Import the modules in `package_files`, and return the paths of the standard modules that this loads."""
    module_paths = [name for name in package_files if name.startswith("tickwork/") and name.endswith(".py")]
    for name in [*module_paths, *LAZILY_IMPORTED_MODULES]:
        importlib.import_module(name.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
    loaders = [(module, getattr(module, "__loader__", None)) for module in list(sys.modules.values())]
    return {
        module.__file__.removeprefix(f"{loader.archive}/")
        for module, loader in loaders
        if isinstance(loader, zipimport.zipimporter)
    }


def find_archive_name(file_name):
    """Return the name of the archive for the file `file_name` of a package."""
    # The package is importable only after `sys.path` has been extended.
    from tickwork.web.page.packages import DEFERRED_ARCHIVES

    for package, archive_name in DEFERRED_ARCHIVES.items():
        if file_name.startswith(package.replace(".", "/") + "/"):
            return archive_name
    return "packages.zip"


def write_archives():
    """Write the packages and the standard library, with every module that the page uses compiled."""
    package_files = dict(read_package_files())
    archives = {}
    for name, content in package_files.items():
        archives.setdefault(find_archive_name(name), {})[name] = content
    OUTPUT_DIRECTORY.mkdir()
    for archive_name, files in archives.items():
        write_zip(OUTPUT_DIRECTORY / archive_name, files, files.keys())
    with ZipFile(json.__loader__.archive) as archive:
        standard_files = {name: archive.read(name) for name in archive.namelist()}
    write_zip(
        OUTPUT_DIRECTORY / "python_stdlib.zip", standard_files, find_used_standard_modules(package_files)
    )


def generate_page_data():
    """Return the catalogue, and the TypeScript declarations of it and of the RPC methods."""
    # The package is importable only after `sys.path` has been extended.
    from tickwork.web.catalogue import Catalogue, create_catalogue
    from tickwork.web.page.rpc import load_all_methods
    from tickwork.web.typescript import generate_declarations

    return {
        "catalogue": create_catalogue(),
        "declarations": generate_declarations(load_all_methods(), [Catalogue]),
    }


sys.dont_write_bytecode = True
sys.path.append(str(PACKAGES_DIRECTORY))
write_archives()
json.dumps(generate_page_data())
