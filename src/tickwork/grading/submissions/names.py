"""Analyzes a file name: its machine, whether it matches the spec's `file`, and its resubmission suffixes."""

import posixpath
import re
import unicodedata
from fnmatch import fnmatchcase
from functools import cache

from tickwork import machines

# Browsers and ILIAS append ` (2)` to a name that is taken, and Stud.IP appends `[1]`.
_BRACKET_SUFFIX = r" ?\((\d{1,6})\)|\[(\d{1,6})\]"
# Canvas appends `-1`, or a UUID.
_HYPHEN_SUFFIX = r"-(\d{1,6})|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# The key is `has_hyphen_suffixes`.
_SUFFIX_PATTERNS = {
    False: re.compile(rf"(?:{_BRACKET_SUFFIX})(?=[./]|$)"),
    True: re.compile(rf"(?:{_BRACKET_SUFFIX}|{_HYPHEN_SUFFIX})(?=[./]|$)"),
}
_MAX_SUFFIX_COUNT = 5
_TRANSLITERATIONS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", " ": "_", "+": "_"})


def get_extension(path: str) -> str:
    """Return the extension of `path` in lower case, with its dot."""
    return posixpath.splitext(path)[1].lower()


@cache
def get_machines_by_extension() -> dict[str, str]:
    """Return the name of the machine for each lower-case extension."""
    return {
        extension.lower(): name
        for name in machines.list_names()
        for extension in machines.get_extensions(name)
    }


def get_machine_by_extension(path: str) -> str | None:
    """Return the name of the machine that the extension of `path` belongs to, if there is exactly one."""
    extension = get_extension(path)
    return None if machines.list_sharing_machines(extension) else get_machines_by_extension().get(extension)


def has_machine_extension(path: str) -> bool:
    """Return whether the extension of `path` belongs to one or more machines."""
    return bool(machines.list_sharing_machines(get_extension(path)) or get_machine_by_extension(path))


def get_stem(name: str) -> str:
    """Return the base name of `name` without its extension. `anna.rm.txt`, from Notepad, loses both."""
    stem = posixpath.splitext(posixpath.basename(name))[0]
    return posixpath.splitext(stem)[0] if has_machine_extension(stem) else stem


def normalize_name(name: str) -> str:
    """Return `name` without the differences in case, accents and spaces that platforms introduce."""
    transliterated = unicodedata.normalize("NFC", name).casefold().translate(_TRANSLITERATIONS)
    decomposed = unicodedata.normalize("NFD", transliterated)
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def list_original_names(name: str, has_hyphen_suffixes: bool) -> list[str]:
    """Return `name`, followed by what remains as its resubmission suffixes are removed from the right."""
    names = [name]
    while len(names) <= _MAX_SUFFIX_COUNT:
        suffixes = list(_SUFFIX_PATTERNS[has_hyphen_suffixes].finditer(names[-1]))
        if not suffixes:
            break
        names.append(names[-1][: suffixes[-1].start()] + names[-1][suffixes[-1].end() :])
    return names


def get_suffix_numbers(name: str, has_hyphen_suffixes: bool) -> list[int]:
    """Return the numbers in the resubmission suffixes of `name`."""
    suffixes = _SUFFIX_PATTERNS[has_hyphen_suffixes].finditer(name)
    return [int(number) for suffix in suffixes for number in suffix.groups() if number]


def matches_exactly(name: str, pattern: str | None) -> bool:
    """Return whether the base name of `name` ends in `pattern`, with or without its extensions."""
    if pattern is None:
        return True
    base_name = normalize_name(posixpath.basename(name))
    spellings = base_name, posixpath.splitext(base_name)[0], get_stem(base_name)
    return any(fnmatchcase(spelling, f"*{normalize_name(pattern)}") for spelling in spellings)


def matches_pattern(name: str, pattern: str | None) -> bool:
    """Return whether `name` matches `pattern`, the spec's `file`, with or without resubmission suffixes."""
    return any(matches_exactly(original, pattern) for original in list_original_names(name, True))
