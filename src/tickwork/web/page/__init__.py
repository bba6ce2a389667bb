"""The entry points of the page's Python worker. `rpc` has the registry of the methods that the page calls.

The page's files are written to Pyodide's virtual file system, so includes, memory files and specs are
resolved exactly as they are on a disk.
"""

import gc
import json
import os
import sys
import traceback

from tickwork.api.loader import AssemblyError
from tickwork.errors import TickworkError
from tickwork.hints import Hints, set_hints
from tickwork.web.page.files import ROOT
from tickwork.web.page.packages import ArchiveInstaller, enable_deferred_packages
from tickwork.web.page.rpc import load_method

PAGE_HINTS = Hints(
    select_machine='name the machine in the Settings dialog, or with `machine = "ourmips"` in a spec',
    encode_as_list='choose "Encode as a list of codes" to get the code of each instruction',
    export_string_table="open that file too; the Listing pane downloads both files",
    export_image="download it from the Listing pane",
    listing_view="the listing",
    allow_files="allow files in the Settings dialog, and use a name inside the workspace",
)


def configure_interpreter(install_archive: ArchiveInstaller) -> None:
    """Configure the interpreter for the page. The worker calls this once, before the first request.

    `install_archive` downloads the packages that are loaded on demand.
    """
    enable_deferred_packages(install_archive)
    set_hints(PAGE_HINTS)
    # The assembler allocates many objects and frees few, so frequent garbage collection wastes time.
    gc.set_threshold(50_000)
    ROOT.mkdir()
    os.chdir(ROOT)
    # Workspace files may come from an untrusted link, so they must not be importable.
    sys.path[:] = [entry for entry in sys.path if entry.startswith("/lib/")]


def handle_request(method: str, arguments_json: str) -> str | bytes:
    """Call `method`, given as `service.function`, with the JSON array `arguments_json`.

    The result is a JSON object with one of three keys: `value` is the return value, `error` is a message for
    the user, and `traceback` reports an internal error. `summary` is a short alternative to `error`.
    A return value of the type `bytes` is passed as it is.
    """
    try:
        value = load_method(method)(*json.loads(arguments_json))
    except AssemblyError as error:
        return json.dumps({"error": str(error), "summary": "Fix the errors in the program to see this."})
    except TickworkError as error:
        return json.dumps({"error": str(error)})
    except MemoryError:
        return json.dumps({"error": "this browser has no more memory for the program"})
    except Exception:
        return json.dumps({"traceback": traceback.format_exc()})
    return value if isinstance(value, bytes) else json.dumps({"value": value})
