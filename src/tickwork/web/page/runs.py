"""The runs that exist in the page, which several RPC services use."""

from tickwork.errors import UsageError
from tickwork.web.page.run import PageRun

# The page chooses the key of each run.
RUNS: dict[int, PageRun] = {}


def get_run(run_id: int) -> PageRun:
    """Return the run `run_id`, or raise `UsageError` if it has ended."""
    if run_id not in RUNS:
        raise UsageError("the run has been stopped")
    return RUNS[run_id]
