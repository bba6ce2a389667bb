"""Completes the extension's package.json with what depends on the installed machines."""

import sys
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import msgspec

from tickwork import machines
from tickwork.dap.launch import LaunchArguments

# The content of package.json, whose schema belongs to VS Code.
type PackageManifest = dict[str, Any]

_LANGUAGE_PREFIX = "tickwork-"
_DEFAULT_DIALECT = "default"
# The `scripts` and dependencies build the bundle, and are of no use in the archive.
_BUILD_KEYS = "scripts", "dependencies", "devDependencies", "allowScripts"
_EDITOR_DEFAULTS = {
    "editor.semanticHighlighting.enabled": True,
    "editor.wordBasedSuggestions": "off",
    "editor.acceptSuggestionOnEnter": "smart",
}


def describe_installation() -> dict[str, object]:
    """Return the content of installation.json, from which the extension learns how to run Tickwork."""
    return {
        "version": 1,
        # With -P, a Python file in the user's workspace cannot replace a module.
        "commandLine": [sys.executable, "-P", "-m", "tickwork"],
        "dialects": _list_dialects(),
        "sharedExtensions": list(machines.MACHINES_BY_SHARED_EXTENSION),
    }


def complete_manifest(template: PackageManifest) -> PackageManifest:
    """Return `template` with the plug-in machines, the dialects, and the schema of launch.json."""
    manifest = {key: value for key, value in template.items() if key not in _BUILD_KEYS}
    manifest["version"] = version("tickwork")
    contributions = manifest["contributes"]
    dialects_by_machine = _list_dialects()
    contributions["languages"] += [
        _describe_language(name) for name in dialects_by_machine if name not in machines.BUILT_IN_CAPABILITIES
    ]
    language_ids = [language["id"] for language in contributions["languages"]]
    # An executable's source lines are in C.
    contributions["breakpoints"] = [{"language": language_id} for language_id in (*language_ids, "c")]
    contributions["configurationDefaults"] = {f"[{']['.join(language_ids)}]": _EDITOR_DEFAULTS}
    dialects = {dialect for dialects in dialects_by_machine.values() for dialect in dialects}
    contributions["configuration"]["properties"]["tickwork.dialect"]["enum"] = [
        _DEFAULT_DIALECT,
        *sorted(dialects - {_DEFAULT_DIALECT}),
    ]
    launch_schema = msgspec.json.schema(LaunchArguments)["$defs"][LaunchArguments.__name__]
    contributions["debuggers"][0] |= {
        "languages": language_ids,
        "configurationAttributes": {
            "launch": {key: launch_schema[key] for key in ("properties", "required")}
        },
    }
    return manifest


def _list_dialects() -> dict[str, list[str]]:
    """Return the names of the dialects of each machine."""
    dialects_by_machine = {}
    for name in machines.list_names():
        # A broken plug-in is reported when it is used.
        with suppress(Exception):
            dialects_by_machine[name] = list(machines.get_machine(name).language.dialects)
    return dialects_by_machine


def _describe_language(machine_name: str) -> dict[str, object]:
    return {
        "id": _LANGUAGE_PREFIX + machine_name,
        "aliases": [machines.get_capabilities(machine_name).title],
        "extensions": [
            extension
            for extension in machines.get_extensions(machine_name)
            if not machines.list_sharing_machines(extension)
        ],
    }
