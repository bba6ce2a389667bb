"""A Language Server Protocol front end for the language service."""

import logging

from tickwork.isa.dialects import AssemblerOptions
from tickwork.lsp.features import APPLY_FIX_COMMAND, FEATURES, apply_fix
from tickwork.lsp.server import RequestFailedError, Server


def serve(machine: str | None, options: AssemblerOptions) -> int:
    """Serve over standard input and output, and return the exit code that the protocol specifies.

    `machine` and `options` are the machine's name and the assembler options from the command line.
    """
    # A refused request is a normal response, and needs no traceback in the log.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], RequestFailedError))
    )
    server = Server(machine, options)
    for method, registration_options, handler in FEATURES:
        server.feature(method, registration_options)(handler)
    server.command(APPLY_FIX_COMMAND)(apply_fix)
    server.start_io()
    return 0 if server.was_shut_down else 1
