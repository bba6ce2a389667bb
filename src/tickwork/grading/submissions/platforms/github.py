"""Reads the clones that `gh classroom clone student-repos` makes: `SLUG-submissions/SLUG-LOGIN/`."""

from tickwork.grading.submissions.model import Directory, Identity, StudentFiles, list_files
from tickwork.grading.submissions.platforms.context import ReaderContext


def extract_students(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    """Remove the repositories from `directory`, and return their owners."""
    directory_name = directory.name.removesuffix(".zip")
    if not directory_name.endswith("-submissions"):
        return []
    prefix = directory_name.removesuffix("submissions")
    repositories = [
        child
        for child in directory.subdirectories
        if child.is_git_repository or child.name.startswith(prefix)
    ]
    directory.remove_children(repositories)
    owners = []
    for repository in repositories:
        identity = Identity("github", id=repository.name, login=repository.name.removeprefix(prefix))
        owners.append(StudentFiles(repository.name, repository.path, identity, [*list_files(repository, "")]))
    return owners
