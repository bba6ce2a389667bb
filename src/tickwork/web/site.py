"""Locates the built site, and copies it to a directory for a web server.

A manifest in that directory records the digest of each file that was written. A later copy replaces or
deletes only the files that still have their recorded digest, so it never destroys the user's work.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from tickwork.errors import UsageError
from tickwork.support.files.writer import translate_write_errors

# The package's build puts the site here.
_BUILT_SITE = Path(__file__).with_name("static")
_LICENCES_NAME = "assets/tickwork-licences.txt"
_MANIFEST_NAME = "tickwork-site.json"
_MANIFEST_VERSION = 1

# Tickwork 0.1 wrote no manifest. These are the digests of its files that have no content hash in their names,
# computed after removing the content hashes of the asset names that they mention.
_CONTENT_HASH = re.compile(rb"-[A-Z0-9]{8}\.")
_FIRST_RELEASE_DIGESTS = {
    "index.html": "87c24feefc803e27868f7dfe2b8066a256fd67b40a0315ee00c90877925f2814",
    "tickwork.js": "7fa3e1e0325f392fe6f485e6d3b4f9f7988f4a6ca1ddc3bdfe1535c62b0b1b52",
    "served.json": "38e0b9de817f645c4bec37c0d4a3e58baecccb040f5718dc069a72c7385a0bed",
    "assets/icon.svg": "73d542cb87c61768957f6010f89fec95f166e729fb68dcb924f38c3d965a2dc2",
}

# The SHA-256 digest of each file, by its relative path with forward slashes.
type Digests = dict[str, str]


def get_built_site() -> Path:
    """Return the directory of the built site, or raise `UsageError` if this installation has none."""
    if not (_BUILT_SITE / _LICENCES_NAME).is_file():
        raise UsageError(
            "this copy of Tickwork has no workbench, as npm was missing or failed when it was built; "
            "install Node.js 26 or later with npm, and then install Tickwork again"
        )
    return _BUILT_SITE


def write_site(directory: Path, generated_files: Mapping[str, bytes] | None = None) -> list[str]:
    """Copy the site into `directory`, and return the names of the edited files that were kept.

    `generated_files` replace the built files that have the same names.
    """
    site = get_built_site()
    files = {
        path.relative_to(site).as_posix(): path.read_bytes() for path in site.rglob("*") if path.is_file()
    }
    files |= generated_files or {}
    new_digests = {name: sha256(content).hexdigest() for name, content in files.items()}
    with translate_write_errors(f"the site to {directory}"):
        old_digests = _read_manifest(directory)
        kept_names = sorted(
            name
            for name, digest in new_digests.items()
            if (directory / name).exists(follow_symlinks=False)
            and not _has_digest(directory / name, digest, old_digests.get(name))
        )
        if kept_names and not old_digests:
            raise UsageError(
                f"{directory} already has its own {' and '.join(kept_names)}; choose another directory"
            )
        # The entry points come last, so that a visitor never gets a page whose assets are missing.
        for name in sorted(new_digests.keys() - kept_names, key=lambda name: "/" not in name):
            _replace_file(directory / name, files[name])
        outdated_digests = {name: old_digests[name] for name in old_digests.keys() - new_digests.keys()}
        # A page that the user has edited may still refer to the outdated assets.
        if kept_names:
            new_digests |= outdated_digests
        else:
            _delete_files(directory, outdated_digests)
        manifest = {"version": _MANIFEST_VERSION, "files": new_digests}
        _replace_file(directory / _MANIFEST_NAME, json.dumps(manifest, indent=2, sort_keys=True).encode())
    return kept_names


def _read_manifest(directory: Path) -> Digests:
    """Return the digests of the files that an earlier `write_site` put into `directory`."""
    path = directory / _MANIFEST_NAME
    if not path.exists():
        return _find_first_release_files(directory)
    with suppress(ValueError, RecursionError):
        match json.loads(path.read_bytes()):
            case {"version": version, "files": dict(digests)} if version == _MANIFEST_VERSION:
                return digests
    raise UsageError(
        f"{path} is damaged, or comes from a later version of Tickwork; choose another directory"
    )


def _find_first_release_files(directory: Path) -> Digests:
    """Return the digests of the unedited files of a site that has no manifest."""
    if not (directory / _LICENCES_NAME).is_file():
        return {}
    names = [_LICENCES_NAME]
    for name, digest in _FIRST_RELEASE_DIGESTS.items():
        path = directory / name
        if path.is_file() and sha256(_CONTENT_HASH.sub(b".", path.read_bytes())).hexdigest() == digest:
            names.append(name)
    return {name: _compute_digest(directory / name) for name in names}


def _compute_digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _has_digest(path: Path, *digests: str | None) -> bool:
    return path.is_file() and _compute_digest(path) in digests


def _replace_file(path: Path, content: bytes) -> None:
    """Replace `path` atomically, so that an interrupted copy leaves no file that looks edited."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".tickwork-{path.name}")
    temporary_path.write_bytes(content)
    temporary_path.replace(path)


def _delete_files(directory: Path, digests: Digests) -> None:
    """Delete the files of `digests` that are unedited, and each subdirectory that this leaves empty."""
    for name, digest in digests.items():
        path = directory / name
        if path.resolve().is_relative_to(directory.resolve()) and _has_digest(path, digest):
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
