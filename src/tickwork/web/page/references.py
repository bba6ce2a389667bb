"""The RPC service that rewrites the references between the page's files when one of them is renamed."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.web.page.rpc import register_method

_STRING_LITERAL = re.compile(r'"(?P<path>[^"\n]+)"')
_SPEC_PATH = re.compile(r"""\b(?:reference|memory)\s*=\s*(["'])(?P<path>[^\n]+?)\1""")
_PROGRAM_VALUE = re.compile(r"""(["'])@(?P<path>[^\n]+?)\1""")
# A path may contain spaces, so it extends to the next assignment or to the end of the line.
_INITIAL_VALUE_PATH = re.compile(r"@(?P<path>.+?)(?=[ \t,;]*$|[ \t,;]+[^\s,;=]+\s*=)", re.MULTILINE)


class ReferringFile(TypedDict):
    """A file's text, with the settings that can name other files."""

    name: str
    machine: str | None
    text: str
    memory: str
    set: str


@register_method
def rewrite_references(files: Sequence[ReferringFile], old_name: str, new_name: str) -> list[ReferringFile]:
    """Return `files` as they must be after `old_name` becomes `new_name`, in the same order.

    Raise `UsageError` if a program could no longer include a file that it includes now.
    """
    return [_ReferenceRewriter(file, old_name, new_name).rewrite_file() for file in files]


class _ReferenceRewriter:
    """Rewrites the relative paths in `file`, which may be the renamed file itself."""

    def __init__(self, file: ReferringFile, old_name: str, new_name: str) -> None:
        self._file = file
        self._old_name = old_name
        self._new_name = new_name

    def rewrite_file(self) -> ReferringFile:
        """Return the file with its new name, text and settings."""
        file = self._file
        text = file["text"]
        if file["machine"]:
            text = self._rewrite_includes(file["machine"])
        elif file["name"].lower().endswith(".toml"):
            text = _SPEC_PATH.sub(self._rewrite_match, text)
            text = _PROGRAM_VALUE.sub(self._rewrite_match, text)
        return {
            "name": self._apply_rename(file["name"]),
            "machine": file["machine"],
            "text": text,
            "memory": file["memory"] and self._rewrite_path(file["memory"]),
            "set": _INITIAL_VALUE_PATH.sub(self._rewrite_match, file["set"]),
        }

    def _rewrite_includes(self, machine_name: str) -> str:
        """Rewrite each string literal that the machine takes for the path of an included file."""

        def list_includes(name: str, text: str) -> list[str]:
            paths = machines.get_machine(machine_name).find_dependencies(
                Path(name), text.encode(errors="replace")
            )
            return [posixpath.normpath(path) for path in paths]

        name = self._file["name"]
        text = self._file["text"]
        includes = list_includes(name, text)
        if not includes:
            return text

        def rewrite_literal(match: re.Match[str]) -> str:
            literal = self._rewrite_match(match)
            if literal == match[0]:
                return literal
            is_include = list_includes(name, f'{text[: match.start()]}""{text[match.end() :]}') != includes
            return literal if is_include else match[0]

        new_text = _STRING_LITERAL.sub(rewrite_literal, text)
        if list_includes(self._apply_rename(name), new_text) != list(map(self._apply_rename, includes)):
            raise UsageError(f"the name `{self._new_name}` would break an `include` in `{name}`")
        return new_text

    def _rewrite_match(self, match: re.Match[str]) -> str:
        prefix = match.string[match.start() : match.start("path")]
        suffix = match.string[match.end("path") : match.end()]
        return prefix + self._rewrite_path(match["path"]) + suffix

    def _rewrite_path(self, path: str) -> str:
        old_directory = posixpath.dirname(self._file["name"])
        new_directory = posixpath.dirname(self._apply_rename(self._file["name"]))
        target = posixpath.normpath(posixpath.join(old_directory, path.replace("\\", "/")))
        if target != self._old_name and old_directory == new_directory:
            return path
        return posixpath.relpath(f"/{self._apply_rename(target)}", f"/{new_directory}")

    def _apply_rename(self, name: str) -> str:
        return self._new_name if name == self._old_name else name
