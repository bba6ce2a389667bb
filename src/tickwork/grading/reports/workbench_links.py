"""Creates links that open a submission in the workbench, and run it on one case in the debugger.

Such a link is a share link of version 1, followed by `&debug`. Its first file is the program, and its last
file is a spec with that case. A browser sends the fragment, and so the student's code, to no server.
"""

import json
import posixpath
import zlib
from base64 import urlsafe_b64encode
from collections.abc import Mapping

from tickwork.errors import UsageError
from tickwork.grading.spec import Case, Spec
from tickwork.grading.specs.exporter import format_spec
from tickwork.syntax.source import Source

# Where `tickwork serve` listens by default.
DEFAULT_WORKBENCH_URL = "http://127.0.0.1:8425/"
_SPEC_NAME = "failed-case.toml"
# Each failed case repeats the program, so a longer link would make the report too large.
_MAX_LINK_CHARACTERS = 32_000
_MAX_SOURCE_BYTES = 100_000


def check_workbench_url(url: str) -> str:
    """Return `url` without a fragment, or raise `UsageError` if it is not the address of a web page."""
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError("the address of the workbench must start with https:// or http://")
    return url.partition("#")[0]


def decode_files(program_path: str, files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the text of `files` by relative name, with `program_path` first, or nothing if one is binary."""
    directory = posixpath.dirname(program_path) or "."
    names = {path: posixpath.relpath(path, directory) for path in (program_path, *files)}
    is_too_large = sum(map(len, files.values())) > _MAX_SOURCE_BYTES
    if is_too_large or any(name.startswith("../") for name in names.values()):
        return {}
    try:
        texts = {name: Source.decode(files[path], path).text for path, name in names.items()}
    except UsageError:
        return {}
    return {} if any("\0" in text for text in texts.values()) else texts


def create_link(workbench_url: str, texts: Mapping[str, str], spec: Spec, case: Case) -> str | None:
    """Return the link to `workbench_url` for the files `texts` and `case` of `spec`, or None if too long."""
    case_spec = format_spec(spec._replace(cases=[case._replace(hidden=False)], file=None))
    files = [{"name": name, "text": text} for name, text in (*texts.items(), (_SPEC_NAME, case_spec))]
    code = urlsafe_b64encode(zlib.compress(json.dumps(files).encode())).decode().rstrip("=")
    return f"{workbench_url}#v1={code}&debug" if len(code) <= _MAX_LINK_CHARACTERS else None
