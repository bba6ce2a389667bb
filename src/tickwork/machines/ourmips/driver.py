"""Links a driver with a submission. The two are assembled separately, so each has its own names."""

from contextlib import suppress

from tickwork.errors import UsageError
from tickwork.isa.declarations import Instruction, Kind
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.functions import find_function
from tickwork.machines.ourmips.assembler import assemble
from tickwork.machines.ourmips.assembly import OurMipsAssembly
from tickwork.syntax.diagnostics import Report, TooManyErrors
from tickwork.syntax.source import Source, Span


def link_with_driver(
    driver_source: Source, submission: OurMipsAssembly, options: ResolvedOptions, report: Report
) -> OurMipsAssembly | None:
    """Return the driver in `driver_source`, followed by `submission`, or add errors to `report`.

    Each label that the driver lacks gets a placeholder instruction, whose uses then go to `submission`.
    """
    imports = _find_undefined_labels(driver_source, options)
    placeholders = "".join(f"\n{name}: systerm" for name in imports)
    driver = assemble(Source(driver_source.text + placeholders, driver_source.name), options, report)
    driver_length = len(driver) - len(imports)
    labels = submission.get_label_indices()
    targets = {}
    for placeholder_index, (name, span) in enumerate(imports.items(), driver_length):
        try:
            targets[placeholder_index] = driver_length + find_function(name, labels)
        except UsageError as error:
            report.error(str(error), span)
    if report.error_count:
        return None
    instructions = []
    for instruction in driver.instructions[:driver_length]:
        target = _get_target(instruction)
        instructions.append(
            instruction if target is None else _set_target(instruction, targets.get(target, target))
        )
    for instruction in submission.instructions:
        target = _get_target(instruction)
        instructions.append(
            instruction if target is None else _set_target(instruction, driver_length + target)
        )
    return OurMipsAssembly(driver.source, instructions, None, options.quirks)


def _find_undefined_labels(source: Source, options: ResolvedOptions) -> dict[str, Span]:
    """Return the names at which `source` has errors under `options`, each with the span of one use."""
    report = Report()
    with suppress(TooManyErrors):
        assemble(source, options, report)
    spans = (diagnostic.span for diagnostic in report.diagnostics if diagnostic.severity == "error")
    return {span.text: span for span in spans if span.text.isidentifier()}


def _get_target(instruction: Instruction) -> int | None:
    """Return the index that the label operand of `instruction` names, if it has one."""
    return int(instruction.arguments[-1]) if Kind.LABEL in instruction.declaration.kinds else None


def _set_target(instruction: Instruction, target: int) -> Instruction:
    return instruction._replace(arguments=(*instruction.arguments[:-1], target))
