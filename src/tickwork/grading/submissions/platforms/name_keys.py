"""Reduces a name to the words that may identify a student, as `anna_task2.rm` to `anna`."""

import re
from collections import Counter
from collections.abc import Iterable

from tickwork.grading.submissions.model import Directory, Node
from tickwork.grading.submissions.names import get_stem, list_original_names, normalize_name
from tickwork.support.files.archives import is_archive

# The normalized words of a file or directory name that may identify a student.
type NameKey = frozenset[str]

# Words that describe a file's content or version, in English and German. A number after one belongs to it.
_GENERIC_WORDS = """
    abgabe abgaben alt anhang assets assignment aufgabe aufgaben aufgabenblatt backup bericht bilder bin
    blatt build class code copy doc docs documentation doku dokumentation download downloads draft eingabe
    ex example examples exercise feedback files final fixed hausaufgabe helper helpers homework hw image
    images img include input kopie lib library loesung main neu new notes notizen old output part program
    programm project projekt protokoll reference report reports scan screenshot sheet solution source src
    submission submissions task teil template test tests uebung uebungsblatt unbenannt untitled util utils v
    version vorlage week woche writeup
"""


def get_node_stem(node: Node) -> str:
    """Return the name of `node` without an extension. A directory has none, unless it is a zip file."""
    return node.name if isinstance(node, Directory) and not is_archive(node.name) else get_stem(node.name)


def find_frequent_words(keys: Iterable[NameKey], min_count: int) -> NameKey:
    """Return the words that occur in at least half of `keys`, and in at least `min_count` of them."""
    keys = list(keys)
    counts = Counter(word for key in keys for word in key)
    return frozenset(word for word, count in counts.items() if count >= max(min_count, len(keys) / 2))


class NameKeys:
    """Computes keys without generic words, which include those in `file_pattern`, the spec's `file`."""

    def __init__(self, file_pattern: str | None) -> None:
        pattern_words = re.findall(r"[^\W\d_]+", normalize_name(get_stem(file_pattern or "")))
        words = "|".join([*_GENERIC_WORDS.split(), *pattern_words])
        self._generic_phrase = re.compile(rf"\b(?:{words})(?: ?\d{{1,2}}[a-z]?(?: \d\b)*)?\b")

    def get_key(self, node: Node) -> NameKey:
        """Return the words in the name of `node` that are not generic."""
        stem = list_original_names(get_node_stem(node), has_hyphen_suffixes=False)[-1]
        text = re.sub(r"[\W_]+", " ", normalize_name(stem))
        return frozenset(self._generic_phrase.sub(" ", text).split() if text.strip() else [node.name])
