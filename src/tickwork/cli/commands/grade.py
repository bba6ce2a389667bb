"""`tickwork grade` grades submissions, prints the scores, and saves the requested reports."""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from tickwork import UsageError, grading
from tickwork.api.outputs import create_output_guard
from tickwork.cli import options, scores, terminal
from tickwork.cli.exit_codes import ExitCode
from tickwork.grading import Report, Spec
from tickwork.grading.output_files import check_outputs
from tickwork.grading.reports.workbench_links import DEFAULT_WORKBENCH_URL, check_workbench_url
from tickwork.grading.scheduler import DEFAULT_TIMEOUT_SECONDS
from tickwork.grading.specs.sheets import Sheet, load_spec_or_sheet
from tickwork.grading.upload import outputs
from tickwork.grading.upload.gradebook import Gradebook
from tickwork.syntax.render import mask_control_characters

_SAVE_METHODS: dict[str, Callable[[Report, str], None]] = {
    "csv": Report.save_csv,
    "xlsx": Report.save_xlsx,
    "junit": Report.save_junit,
    "html": Report.save_html,
    "feedback": Report.save_feedback,
    "feedback-zip": outputs.save_feedback_zip,
    "gradescope": outputs.save_gradescope_results,
}


@options.declare_command(
    "grade exercise/spec.toml exercise/class/right.ourMIPS", "grade exercise/spec.toml --export students.toml"
)
@click.argument("spec_path", metavar="SPEC", type=options.PATH)
@options.add_paths_argument("paths", "PATH...", required=False)
@options.add_load_options
@click.option("--csv", type=options.OUTPUT_FILE, help="Write the scores as CSV, for a gradebook.")
@click.option("--decimal-comma", is_flag=True, help="Write --csv for a German Excel: 1,5 and semicolons.")
@click.option(
    "--xlsx", type=options.OUTPUT_FILE, help="Write the scores as a workbook for Excel or LibreOffice."
)
@click.option("--junit", type=options.OUTPUT_FILE, help="Write the results as JUnit XML.")
@click.option("--html", type=options.OUTPUT_FILE, help="Write a self-contained HTML report.")
@click.option(
    "--workbench",
    metavar="URL",
    type=check_workbench_url,
    default=DEFAULT_WORKBENCH_URL,
    show_default=True,
    help="Link the failed cases of the HTML report to the workbench at this address.",
)
@click.option(
    "--feedback",
    metavar="DIRECTORY",
    type=options.OUTPUT_DIRECTORY,
    help="Write a feedback file for each student.",
)
@click.option("--feedback-zip", type=options.OUTPUT_FILE, help="Write the feedback for Moodle or Canvas.")
@click.option(
    "--gradebook",
    metavar="FILE",
    type=options.PATH,
    help="Fill in this Moodle worksheet or Canvas gradebook.",
)
@click.option("--gradebook-output", type=options.OUTPUT_FILE, help="Write the filled-in gradebook.")
@click.option("--gradebook-column", metavar="HEADING", help="Put the scores in this column of the gradebook.")
@click.option(
    "--gradescope", type=options.OUTPUT_FILE, help="Write one student's results.json for Gradescope."
)
@click.option("--autograder", type=options.OUTPUT_FILE, help="Write a Gradescope autograder, as a zip file.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print the results as a JSON list, instead of the table."
)
@click.option(
    "-v", "--verbose", is_flag=True, help="Print every student's feedback, and why files were ignored."
)
@click.option(
    "--export", type=options.OUTPUT_FILE, help="Write the spec for students: all cases, and no reference."
)
@click.option(
    "--similarity", is_flag=True, help="Report submissions that share unusual code. No score changes."
)
@click.option(
    "--template",
    "templates",
    metavar="FILE",
    type=options.PATH,
    multiple=True,
    help="For --similarity, ignore the code in this file, which the students were given.",
)
@click.option(
    "--overrides", metavar="FILE", type=options.PATH, help="Correct single students' files or scores."
)
@click.option("--roster", metavar="FILE", type=options.PATH, help="List who in this table handed in nothing.")
@click.option("--case", "cases", metavar="NAME", multiple=True, help="Run only this case.")
@click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="Use N processes. The default is one for each core.",
)
@click.option("--cluster", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
@options.add_engine_option("Select the execution engine. All give the same scores.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=float,
    default=DEFAULT_TIMEOUT_SECONDS,
    show_default=True,
    help="Leave a submission without a score if one case takes this long.",
)
def grade(
    spec_path: str,
    paths: tuple[str, ...],
    as_json: bool,
    verbose: bool,
    export: str | None,
    autograder: str | None,
    cases: tuple[str, ...],
    **parameters: Any,
) -> ExitCode:
    """Grade programs against the cases in a spec.

    SPEC is a TOML file with one exercise, or a sheet that lists several. Each PATH is a program, a directory
    or a zip file.
    """
    if not (paths or export or autograder):
        raise click.UsageError("Name what to grade: files, directories or zip files.")
    spec = load_spec_or_sheet(spec_path, **options.pop_load_options(parameters))
    if isinstance(spec, Sheet) and (cases or export or autograder):
        raise click.UsageError(
            "--case, --export and --autograder need the spec of one exercise, not a sheet."
        )
    if cases and isinstance(spec, Spec):
        spec = spec.select_cases(cases)
    report_paths = {name: path for name in _SAVE_METHODS if (path := parameters.pop(name.replace("-", "_")))}
    save_methods = _SAVE_METHODS | {
        "csv": partial(Report.save_csv, decimal_comma=parameters.pop("decimal_comma")),
        "html": partial(Report.save_html, workbench_url=parameters.pop("workbench")),
    }
    gradebook_path = parameters.pop("gradebook")
    gradebook_output = parameters.pop("gradebook_output")
    gradebook_column = parameters.pop("gradebook_column")
    if bool(gradebook_path) != bool(gradebook_output) or (gradebook_column and not gradebook_path):
        raise click.UsageError("Give both --gradebook and --gradebook-output.")
    if gradebook_path:
        gradebook = Gradebook(gradebook_path, gradebook_column, spec.title)
        report_paths["gradebook"] = gradebook_output
        save_methods["gradebook"] = lambda report, path: outputs.save_gradebook(report, gradebook, path)
    spec_paths = {"export": export, "autograder": autograder}
    output_paths = report_paths | {name: path for name, path in spec_paths.items() if path}
    check_outputs(output_paths, create_output_guard([spec.name, *spec.dependency_paths, *paths]))
    if export and isinstance(spec, Spec):
        grading.export(spec, export)
    if autograder and isinstance(spec, Spec):
        outputs.save_autograder(spec, autograder)
    if not paths:
        return ExitCode.OK

    # The feedback directory may hold submissions too. `FileStore` omits feedback files by their extension.
    excluded_paths = [path for name, path in output_paths.items() if name != "feedback"]
    excluded_paths += [gradebook_path] if gradebook_path else []
    with scores.show_progress_bar() as progress:
        report = grading.grade(spec, paths, exclude=excluded_paths, progress=progress, **parameters)
    errors = [report.pool_error] if report.pool_error else []
    # A report that cannot be written, as when Excel has locked it, must not prevent saving the others.
    for name, path in report_paths.items():
        try:
            save_methods[name](report, path)
        except UsageError as error:
            errors.append(str(error))
    if as_json:
        _write_json(report)
    else:
        scores.print_report(report, verbose)
    if verbose:
        for file in report.ignored_files:
            terminal.print_message(mask_control_characters(f"ignored {file.path}: {file.reason}"))
    for remark in report.remarks:
        terminal.print_message(remark)
    for message in errors:
        terminal.print_error(message)
    if report.is_interrupted and report.is_partial:
        return ExitCode.INTERRUPTED
    if errors:
        return ExitCode.USAGE
    return ExitCode.OK if report.passed else ExitCode.FAULT


def _write_json(report: Report) -> None:
    """Write `report` as a JSON list, row by row, so that only one row is decompressed at a time."""
    sys.stdout.write("[")
    for index, row in enumerate(report.generate_json_rows()):
        separator = ",\n" if index else ""
        sys.stdout.write(separator + json.dumps(row, ensure_ascii=False))
    terminal.write_text("]\n")
