"""Finds the operations and library functions that a NIP program uses, for a grading spec's `forbid`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tickwork.isa.uses import Use
from tickwork.machines.nip.module import Argument, Module
from tickwork.machines.nip.parser import LIBRARY_NAME
from tickwork.machines.nip.values import Function
from tickwork.syntax.source import Source, Span

RETURN_KEYWORD = "ret"

_RETURN_STATEMENT = re.compile(rf"{RETURN_KEYWORD}\b", re.IGNORECASE)


def find_module_uses(module: Module, spans: Sequence[Span], source: Source) -> Iterator[Use]:
    """Yield the uses in the functions of `module` that are not the library's.

    `spans` has the source of each instruction, and `source` is the program's main file.
    """
    program_bodies = []
    library_functions: set[Function] = set()
    for body, (start, end) in zip(module.bodies, pairwise(module.start_indices), strict=True):
        if start < end and spans[start].source.name == LIBRARY_NAME:
            library_functions.add(body.function)
        else:
            program_bodies.append((body, spans[start:end]))

    def find_function_uses(arguments: Iterable[Argument], span: Span) -> Iterator[Use]:
        for argument in arguments:
            if isinstance(argument, Function) and argument in library_functions:
                yield Use(argument.name, span)

    for body, body_spans in program_bodies:
        # The initial value of a slot has no instruction, so the function's first one stands for it.
        yield from find_function_uses(body.initializers, body_spans[0] if body_spans else Span(source, 0, 0))
        for instruction, span in zip(body.instructions, body_spans, strict=True):
            # `ret` assembles to `store` and `cnt`, which the author did not write.
            is_return = _RETURN_STATEMENT.match(span.text)
            yield Use(RETURN_KEYWORD if is_return else instruction.operation.mnemonic, span)
            yield from find_function_uses(instruction.arguments, span)
