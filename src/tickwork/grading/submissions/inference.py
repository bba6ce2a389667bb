"""Determines the machine of a spec that names none, by a vote among the students.

Only a machine for which the spec is valid can win: `stack = [36]` rules out every machine without a stack.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import ceil

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.grading.results import Verdict
from tickwork.grading.submissions.classifier import FileClassifier, has_text_extension, is_metadata
from tickwork.grading.submissions.model import StudentFiles, Submission, SubmittedFile

# A larger class is sampled at regular intervals, because each vote assembles files.
_MAX_VOTER_COUNT = 50
_MAX_FILES_PER_VOTER = 3

# Takes the name of a machine, and returns why the spec is invalid for it, or None.
type SpecValidator = Callable[[str], UsageError | None]


def infer_machine(
    owners: Sequence[StudentFiles], classifier: FileClassifier, find_spec_error: SpecValidator
) -> str | None:
    """Return the machine that the most `owners` have programs for, or None if nobody has a program.

    Raise `UsageError` if the spec is invalid for every machine with a vote, or if the vote is tied.
    """
    voters = [files for owner in owners if (files := _list_voting_files(owner, classifier))]
    votes: Counter[str] = Counter()
    for files in voters[:: max(1, ceil(len(voters) / _MAX_VOTER_COUNT))]:
        votes.update(
            sorted({name for file in files for name in _detect_machines(file, classifier, find_spec_error)})
        )
    ranking = [(machine, count) for machine, count in votes.most_common() if not find_spec_error(machine)]
    if not ranking:
        if votes and (error := find_spec_error(votes.most_common(1)[0][0])):
            raise error
        return None
    winners = sorted(machine for machine, count in ranking if count == ranking[0][1])
    if len(winners) > 1:
        raise UsageError(
            f"{classifier.spec.name} names no machine, and equally many submissions are for "
            f'{" and ".join(winners)}; add a line such as `machine = "{winners[0]}"` at its top'
        )
    return winners[0]


def _list_voting_files(owner: StudentFiles, classifier: FileClassifier) -> list[SubmittedFile]:
    """Return the likeliest programs of `owner`. Misnamed ones vote only if there is no other."""
    files = [file for file in owner.files if not file.ignore_reason]
    files = [file for file in files if classifier.is_eligible(file)] or files
    programs = [file for file in files if classifier.has_program_extension(file)]
    texts = [file for file in files if has_text_extension(file) and not is_metadata(file)]
    typed_texts = [classifier.remove_prose(file) for file in files if file.typed_text is not None]
    return (programs or texts + typed_texts or files)[:_MAX_FILES_PER_VOTER]


def _detect_machines(
    file: SubmittedFile, classifier: FileClassifier, find_spec_error: SpecValidator
) -> list[str]:
    """Return the machines that `file` votes for. The detected one wins, unless only others assemble it."""
    apparent = classifier.detect_machine(file)
    if apparent and not find_spec_error(apparent) and classifier.is_assemblable(file, apparent):
        return [apparent]
    by_content = [
        machine
        for machine in machines.list_names()
        if not find_spec_error(machine) and classifier.is_assemblable(file, machine)
    ]
    return by_content or ([apparent] if apparent else [])


def refuse_other_machine(submission: Submission, classifier: FileClassifier) -> Submission:
    """Return `submission` as refused, if its only program is for another machine than the inferred one."""
    if len(submission.candidates) != 1:
        return submission
    file, includes, _ = submission.candidates[0]
    machine = classifier.detect_machine(file)
    inferred = classifier.spec.machine
    if machine in (None, inferred) or includes or classifier.is_assemblable(file, inferred):
        return submission
    if not classifier.is_assemblable(file, machine):
        return submission
    problem = f"it is a program for the machine {machine}, but this exercise is for {inferred}"
    return submission._replace(candidates=(), problem=problem, status=Verdict.REFUSED)
