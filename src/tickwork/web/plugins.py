"""Packages the installed plug-in machines for the site, as the JavaScript module `plugins.js`.

The page reads the machines' descriptions from that module, and the Python worker installs its files.
"""

import json
from base64 import b64encode
from collections.abc import Iterator
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.web.catalogue import describe_machine

PLUGIN_MODULE_NAME = "plugins.js"

_FORMAT_VERSION = 1
_METADATA_DIRECTORY = "tickwork_plugins-1.dist-info"
_NATIVE_EXTENSIONS = ".so", ".pyd"


class PluginModule(NamedTuple):
    """The `content` of the module, and a warning for each machine that it lacks."""

    content: bytes
    warnings: list[str]


def create_plugin_module() -> PluginModule:
    """Return the module for the installed plug-ins. One that cannot run in a page is left out."""
    descriptions = []
    warnings = []
    files: dict[str, bytes] = {}
    entry_lines = [f"[{machines.ENTRY_POINT_GROUP}]"]
    for entry in entry_points(group=machines.ENTRY_POINT_GROUP):
        name = entry.name.lower()
        if name in machines.BUILT_IN_CAPABILITIES:
            continue
        try:
            description = describe_machine(name)
            files |= dict(_read_package(entry.module.partition(".")[0]))
        except Exception as error:  # Importing a plug-in may raise anything.
            warnings.append(f"warning: the workbench lacks the machine `{name}`: {error}")
        else:
            descriptions.append(description)
            entry_lines.append(f"{name} = {entry.value}")
    if descriptions:
        files[f"{_METADATA_DIRECTORY}/METADATA"] = b"Name: tickwork-plugins\nVersion: 1\n"
        files[f"{_METADATA_DIRECTORY}/entry_points.txt"] = "\n".join(entry_lines).encode()
    encoded_files = {path: b64encode(content).decode() for path, content in files.items()}
    data = {"version": _FORMAT_VERSION, "machines": descriptions, "files": encoded_files}
    return PluginModule(f"export default {json.dumps(data, separators=(',', ':'))};\n".encode(), warnings)


def _read_package(name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the relative path and the content of each file of the top-level package or module `name`."""
    spec = find_spec(name)
    assert spec
    for root in map(Path, spec.submodule_search_locations or [str(spec.origin)]):
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            relative_path = Path(name, path.relative_to(root)) if root.is_dir() else Path(path.name)
            if path.suffix in _NATIVE_EXTENSIONS:
                raise UsageError(f"{relative_path} is native code, which a browser cannot run")
            # An editable installation may have hidden files, which are not meant to be published.
            is_excluded = any(part.startswith(".") or part == "__pycache__" for part in relative_path.parts)
            if path.is_file() and not is_excluded:
                yield relative_path.as_posix(), path.read_bytes()
