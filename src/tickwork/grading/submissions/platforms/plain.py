"""Reads directories that no platform has named, where only the names tell students apart.

Each file or directory with a program in the class's directory is a student. A subdirectory is read like a
class if the names in it identify several people: `mon/anna.rm` and `mon/bob.rm` do, but `anna/task1.rm` and
`anna/task2.rm` do not. A file without a program joins the student of the same name.

A group is such a subdirectory with several students, typically a tutorial group. A key is a `NameKey`. The
exercise words are the words in keys that name the exercise and not a student, as `gcd` in `anna_gcd.rm`. An
auxiliary node has neither a program nor a student's name, as `LICENSE`.
"""

from collections.abc import Sequence

from tickwork.grading.submissions.classifier import FileClassifier, is_metadata
from tickwork.grading.submissions.model import (
    Directory,
    IgnoredFile,
    Node,
    StudentFiles,
    SubmittedFile,
    ignore_files,
    list_files,
)
from tickwork.grading.submissions.platforms.name_keys import (
    NameKey,
    NameKeys,
    find_frequent_words,
    get_node_stem,
)

# A word that the programs in this many sibling directories share names the exercise, and not a student.
_MIN_SIBLINGS_WITH_EXERCISE_NAME = 3
# If sibling directories share more names than this, those are the names of students.
_MAX_EXERCISE_COUNT = 8
_NO_WORDS: NameKey = frozenset()


class PlainReader:
    """Collects `owners` and the `unowned_files` from the directories that it is given."""

    def __init__(self, classifier: FileClassifier) -> None:
        self._classifier = classifier
        self._get_key = NameKeys(classifier.spec.file).get_key
        self._has_program_cache: dict[Node, bool] = {}
        self.owners: list[StudentFiles] = []
        self.unowned_files: list[IgnoredFile] = []

    def read_class(self, directory: Directory, prefix: str = "") -> None:
        """Assign every file in `directory`. The name of each student starts with `prefix`."""
        relevant_children = [child for child in directory.children if not self._is_auxiliary(child)]
        match relevant_children or directory.subdirectories:
            case [Directory() as wrapper] if not self._get_key(wrapper) and not self._is_earlier_output(
                wrapper
            ):
                groups = [wrapper]
            case _:
                groups = self._find_groups(directory.subdirectories)
        nodes = [child for child in directory.children if child not in groups]
        nodes_by_student = self._assign_nodes(nodes, directory.is_platform_directory)
        students_by_first_node = {owned[0]: student for student, owned in nodes_by_student.items()}
        for child in directory.children:
            if isinstance(child, Directory) and child in groups:
                is_alone = len(groups) == 1 and not nodes_by_student and not directory.is_platform_directory
                self.read_class(child, prefix if is_alone else f"{prefix}{get_node_stem(child)}/")
            elif (student := students_by_first_node.get(child)) is not None:
                files = [file for node in nodes_by_student[student] for file in list_files(node)]
                self.owners.append(StudentFiles(prefix + student, child.path, files=files))

    def is_group(self, directory: Directory, exercise_words: NameKey = _NO_WORDS) -> bool:
        """Return whether the names in `directory` identify several people, apart from `exercise_words`."""
        if directory.contains_platform_directory:
            return True
        if directory.is_git_repository:
            return False
        members = [child for child in directory.children if self._has_program(child)]
        if not any(isinstance(member, SubmittedFile) for member in members):
            if any(self.is_group(child, exercise_words) for child in directory.subdirectories):
                return True
            members = [*directory.subdirectories]
        keys = self._get_member_keys(directory, members, _NO_WORDS)
        if not _identify_several_people(keys):
            return False
        return len(set(keys)) > _MAX_EXERCISE_COUNT or _identify_several_people(
            [key - exercise_words for key in keys]
        )

    def _get_member_keys(
        self, directory: Directory, members: Sequence[Node], exercise_words: NameKey
    ) -> list[NameKey]:
        """Return the key of each of `members`, without `exercise_words` and the words of `directory`."""
        return [self._get_key(member) - exercise_words - self._get_key(directory) for member in members]

    def _find_groups(self, directories: list[Directory]) -> list[Directory]:
        """Return those of the sibling `directories` that have several students."""
        program_words = {directory: self._get_program_words(directory) for directory in directories}
        word_sets = [words for words in program_words.values() if words]
        frequent_words = find_frequent_words(word_sets, _MIN_SIBLINGS_WITH_EXERCISE_NAME)
        groups = []
        for directory, words in program_words.items():
            if not self._get_key(directory):
                # The same names in `week1` and `week2` are those of students.
                exercise_words = _NO_WORDS
            elif len(word_sets) > 1 and len(set(word_sets)) == 1:
                # All siblings have the same program names, which therefore name the exercise.
                exercise_words = words
            else:
                exercise_words = frequent_words
            if (words or not self._is_auxiliary(directory)) and self.is_group(directory, exercise_words):
                groups.append(directory)
        plain_group_count = sum(not group.contains_platform_directory for group in groups)
        if not plain_group_count or 2 * plain_group_count < len(directories):
            return groups
        # Beside tutorial groups, `tue/carl.rm` and `tue/dora.pdf` are two students too.
        return [
            directory
            for directory in directories
            if directory in groups or self._is_partial_group(directory, frequent_words)
        ]

    def _is_partial_group(self, directory: Directory, exercise_words: NameKey) -> bool:
        """Return whether the names in `directory` identify several students, with or without programs."""
        members = [child for child in directory.children if not self._is_auxiliary(child)]
        keys = self._get_member_keys(directory, members, exercise_words)
        return all(keys) and _identify_several_people(keys)

    def _get_program_words(self, directory: Directory) -> NameKey:
        programs = filter(self._has_program, list_files(directory))
        return _NO_WORDS.union(*map(self._get_key, programs))

    def _assign_nodes(self, nodes: list[Node], is_platform_directory: bool) -> dict[str, list[Node]]:
        """Return the nodes of each student. With `is_platform_directory`, only a program makes a student."""
        nodes_by_student: dict[str, list[Node]] = {}
        for node in filter(self._has_program, nodes):
            nodes_by_student.setdefault(get_node_stem(node), []).append(node)
        keys = {student: self._get_key(owned[0]) for student, owned in nodes_by_student.items()}
        sole_student = next(iter(keys)) if len(keys) == 1 else None
        # A single program that is named after the exercise makes this one student's own directory.
        is_student_directory = list(keys.values()) == [_NO_WORDS]
        other_nodes = [node for node in nodes if not self._has_program(node)]
        # In `anna_gcd.rm` and `bob_gcd.rm`, the shared word names the exercise.
        exercise_words = find_frequent_words(keys.values(), min_count=2)
        student_keys = [key - exercise_words for key in keys.values() if key - exercise_words]
        exercise_words |= self._find_other_exercise_words(other_nodes, student_keys)
        students_by_key = {key - exercise_words: student for student, key in keys.items()}

        for node in other_nodes:
            stem = get_node_stem(node)
            key = self._get_key(node) - exercise_words
            is_file = isinstance(node, SubmittedFile)
            student: str | None
            if stem in nodes_by_student:
                student = stem
            elif is_file and key and key in students_by_key and not self._is_library(node):
                student = students_by_key[key]
            elif self._is_auxiliary(node) or is_platform_directory or (is_file and is_student_directory):
                student = sole_student
            else:
                student = stem
                students_by_key.setdefault(key, stem)
            if student is None:
                self.unowned_files += ignore_files(list_files(node), "it is no student's program")
            else:
                nodes_by_student.setdefault(student, []).append(node)
        return nodes_by_student

    def _is_library(self, node: Node) -> bool:
        """Return whether `node` could be included, which a merely similar name must not allow."""
        classifier = self._classifier
        if isinstance(node, Directory) or not classifier.has_program_extension(node):
            return False
        return classifier.is_eligible(node) and classifier.is_library(node)

    def _find_other_exercise_words(self, nodes: list[Node], student_keys: list[NameKey]) -> NameKey:
        """Return words such as `lcm`, if `anna_gcd.rm` matches `file` and `anna_lcm.rm` does not."""
        classifier = self._classifier
        words = _NO_WORDS
        for node in nodes:
            if isinstance(node, Directory) or classifier.matches_pattern(node):
                continue
            if classifier.has_program_extension(node):
                key = self._get_key(node)
                words = words.union(*(key - student_key for student_key in student_keys if student_key < key))
        return words.difference(*student_keys)

    def _has_program(self, node: Node) -> bool:
        if node not in self._has_program_cache:
            if isinstance(node, Directory):
                # A program that its extension identifies saves assembling the other files.
                files = sorted(list_files(node), key=self._classifier.has_program_extension, reverse=True)
                self._has_program_cache[node] = any(map(self._classifier.is_program, files))
            else:
                self._has_program_cache[node] = self._classifier.is_program(node)
        return self._has_program_cache[node]

    def _is_auxiliary(self, node: Node) -> bool:
        """Return whether `node` has neither a program nor a student's name, as `LICENSE`."""
        if isinstance(node, Directory):
            if node.contains_platform_directory:
                return False
            is_generic = not self._get_key(node) or self._is_earlier_output(node)
        else:
            is_generic = bool(node.ignore_reason) or is_metadata(node) or not self._get_key(node)
        return is_generic and not self._has_program(node)

    def _is_earlier_output(self, directory: Directory) -> bool:
        """Return whether `directory` holds only the feedback of an earlier grading."""
        return directory.has_feedback_files and not directory.children


def _identify_several_people(keys: list[NameKey]) -> bool:
    """Return whether `keys` differ by more than added words, which `gcd` and `gcd fast` do not."""
    keys = [key for key in keys if key]
    shortest = min(keys, key=len, default=_NO_WORDS)
    return not all(shortest <= key for key in keys)
