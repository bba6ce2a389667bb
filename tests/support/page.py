"""Drives the page's RPC services as the workbench does."""

from tickwork.web.page import debugger, files

RUN_ID = 1
DEFAULT_OPTIONS = {
    **dict.fromkeys(["set", "input", "memory", "env", "seed", "maxSteps", "arguments"], ""),
    "sanitize": True,
    "allowFiles": False,
    "checkCalls": False,
}


def create_descriptor(name, **assembler_options):
    """Return the descriptor of the workspace's file `name`, with its detected machine."""
    return {"name": name, "machine": files.detect_machine(name), "assemblerOptions": assembler_options}


def start_run(texts, assembler_options=None, **options):
    """Write the files in `texts`, and start a run of the first one with `options`. Return its file names."""
    files.write_files(texts)
    descriptor = create_descriptor(next(iter(texts)), **(assembler_options or {}))
    return debugger.start_run(RUN_ID, descriptor, DEFAULT_OPTIONS | options, False, {})["files"]


def wait_for_stop(view):
    """Advance the run from `view` until its command stops, and return the last view."""
    while view["status"] == "running":
        view = debugger.advance_command(RUN_ID)
    return view


def execute_command(kind, **fields):
    """Execute the debugger command `kind` with `fields`, and return the last view."""
    return wait_for_stop(debugger.start_command(RUN_ID, {"kind": kind, **fields}))


def get_console_text(view, kind="output"):
    """Return the console's text of `kind` in `view`."""
    return "".join(segment["text"] for segment in view["console"] if segment["kind"] == kind)
