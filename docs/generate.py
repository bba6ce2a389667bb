"""Regenerates the manual's pictures, its reference tables and the API reference. `make docs` runs this file.

A page marks each generated section with the lines `<!-- generated: NAME -->` and `<!-- end -->`, where
NAME is a key of `SECTION_FORMATTERS`. A test checks that every such section is up to date.
"""

import re
import runpy
from functools import partial
from pathlib import Path

import tickwork
from tickwork import machines
from tickwork.backends.wasm.pipeline import PASSES
from tickwork.cli.debugger.commands import COMMANDS
from tickwork.ir import operations as ir_operations
from tickwork.ir.float_operations import FLAGS_SUFFIX, FLOAT_OPERATIONS
from tickwork.language import build_reference
from tickwork.machines.nip.instructions import OPERATIONS
from tickwork.machines.stack import instructions as stack
from tickwork.syscalls import tables
from tickwork.syscalls.descriptions import describe_service

DOCS_DIRECTORY = Path(__file__).parent
PICTURES_DIRECTORY = DOCS_DIRECTORY / "pictures"
PIPELINE_SOURCE = """\
      li    $t2, 2
loop: lw    $t0, 0($gp)
      addu  $t1, $t1, $t0
      addiu $t2, $t2, -1
      bnez  $t2, loop
      sw    $t1, 4($gp)
      move  $a0, $t1
"""
GRAPHED_EXAMPLES = "register/divide.rm", "ourmips/hanoi.ourMIPS"
RISC_MACHINES = "mips32", "rv32"
GENERATED_SECTION = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)

# The directory is not a package, so its modules are loaded by path.
api_reference = runpy.run_path(str(DOCS_DIRECTORY / "api_reference.py"))
risc_tables = runpy.run_path(str(DOCS_DIRECTORY / "risc_tables.py"))
chart = runpy.run_path(str(DOCS_DIRECTORY / "chart.py"))


def format_table(header, rows):
    """Return a Markdown table. `header` and each of `rows` are sequences of cell texts."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def list_reference_entries(machine_name, kind):
    """Return the language service's reference entries of this `kind` for the machine `machine_name`."""
    return [entry for entry in build_reference(machine_name) if entry["kind"] == kind]


def format_reference_entries(machine_name, kind, header):
    """Return a table with the form and the description of each reference entry of this `kind`."""
    rows = [[f"`{entry['text']}`", entry["manual"]] for entry in list_reference_entries(machine_name, kind)]
    return format_table(header, rows)


def format_ourmips_instructions():
    """Return the table of the OurMIPS instructions, with their encodings."""
    rows = [
        [f"`{entry['text']}`", entry["manual"], f"`{entry['details']}`"]
        for entry in list_reference_entries("ourmips", "instruction")
    ]
    return format_table(["Form", "Meaning", "Bits 31 to 0"], rows)


def format_risc_table(function_name, machine_name):
    """Return the table that `function_name` in risc_tables.py lists for `machine_name`."""
    return format_table(*risc_tables[function_name](machine_name))


def format_rules(machine_name):
    """Return the table of the rules of `machine_name`, with the setting of each rule in each dialect."""
    language = machines.get_machine(machine_name).language
    rows = [
        [
            f"`{rule.name}`",
            rule.manual,
            ", ".join(f"`{setting}`" for setting in rule.settings),
            *(f"`{dialect.get(rule.name, rule.settings[0])}`" for dialect in language.dialects.values()),
        ]
        for rule in language.rules
    ]
    return format_table(
        ["Rule", "Description", "Settings (the first is the default)", *language.dialects], rows
    )


def format_stack_instructions():
    """Return the table of the stack machine's instructions, with their stack effects."""
    rows = [
        [f"`{declaration.syntax}`", f"`{declaration.effect}`", declaration.manual]
        for declaration in stack.INSTRUCTIONS.values()
    ]
    return format_table(["Form", "Stack effect", "Meaning"], rows)


def format_nip_operations():
    """Return the table of NIP's operations, with their opcodes."""
    rows = [
        [str(operation.bits), f"`{operation.syntax}`", operation.manual] for operation in OPERATIONS.values()
    ]
    return format_table(["Opcode (ours)", "Form", "Result or effect"], rows)


def format_debugger_commands():
    """Return the table of the debugger's commands, with their aliases."""
    rows = [
        [
            "`" + command.usage.replace("|", "\\|") + "`",
            ", ".join(f"`{alias}`" for alias in command.aliases),
            command.description,
        ]
        for command in COMMANDS
    ]
    return format_table(["Command", "Aliases", "Description"], rows)


def format_ir_operations():
    """Return the table of the IR's operations, with the properties that restrict their use."""
    properties = {
        "is_commutative": "commutative",
        "can_trap": "can trap",
        "may_overflow_i64": "may exceed 64 bits",
        "is_superlinear": "superlinear",
        "is_polynomial": "polynomial",
        "is_expensive": "expensive",
    }
    rows = [
        [
            f"`{operation.qualified_name}`",
            ", ".join(operation.operand_types),
            operation.result_type,
            operation.description,
            ", ".join(label for field, label in properties.items() if getattr(operation, field)),
        ]
        for operation in (*ir_operations.OPERATIONS.values(), *ir_operations.NO_WRAP_OPERATIONS.values())
    ]
    return format_table(["Operation", "Operands a, b, c", "Result", "Value", "Properties"], rows)


def format_float_operations():
    """Return the table of the floating-point operations, with one row for both formats."""
    rows = []
    for name, operation in FLOAT_OPERATIONS.items():
        if name.startswith("f32.") and not name.endswith(FLAGS_SUFFIX):
            variants = [
                variant for variant in (name, name.replace("f32", "f64")) if variant in FLOAT_OPERATIONS
            ]
            has_flags = name + FLAGS_SUFFIX in FLOAT_OPERATIONS
            names = ", ".join(f"`{variant}`" for variant in variants)
            rows.append(
                [
                    names,
                    ", ".join(operation.operand_types),
                    operation.description,
                    "yes" if has_flags else "no",
                ]
            )
    return format_table(["Operation", "Operands for `f32`", "Value", "Has flags"], rows)


def format_wasm_passes():
    """Return the table of the WebAssembly back end's passes, in their order."""
    rows = [
        [str(number), f"`{function.__name__}`", function.__doc__.replace("`region`", "the region")]
        for number, function in enumerate(PASSES, 1)
    ]
    return format_table(["Order", "Pass", "Purpose"], rows)


def format_services(machine_name, dialect, services, base_services=None):
    """Return the table of `services` on `machine_name` in `dialect`, without any that `base_services` has."""
    source = "main: nop"
    convention = tickwork.assemble(source, machine_name, dialect=dialect).assembly.system_calls.convention
    name_prefix = "$" if machine_name == "mips32" else ""
    rows = [
        [
            str(number),
            f"`{service.name}`",
            describe_service(convention._replace(services=services), number, name_prefix),
        ]
        for number, service in services.items()
        if not base_services or base_services[number] is not service
    ]
    return format_table(["Number", "Service", "Description"], rows)


SECTION_FORMATTERS = {
    "mars services": partial(format_services, "mips32", "mars", tables.MARS),
    "spim services": partial(format_services, "mips32", "spim", tables.SPIM, tables.MARS),
    "rars services": partial(format_services, "rv32", "rars", tables.RARS),
    "venus services": partial(format_services, "rv32", "venus", tables.VENUS),
    "linux services": partial(format_services, "rv32", "rars", tables.LINUX),
    "ir operations": format_ir_operations,
    "wasm passes": format_wasm_passes,
    "debugger commands": format_debugger_commands,
    "nip operations": format_nip_operations,
    "nip library": partial(format_reference_entries, "nip", "function", ["Function", "Description"]),
    "stack instructions": format_stack_instructions,
    "float operations": format_float_operations,
    "ourmips instructions": format_ourmips_instructions,
    **{f"{name} rules": partial(format_rules, name) for name in ("ourmips", *RISC_MACHINES)},
    **{
        f"{name} instructions": partial(format_risc_table, "list_instructions", name)
        for name in RISC_MACHINES
    },
    "mips32 pseudo-instructions": partial(format_risc_table, "summarize_pseudo_instructions", "mips32"),
    "rv32 pseudo-instructions": partial(format_risc_table, "list_pseudo_instructions", "rv32"),
    "register statements": partial(
        format_reference_entries, "register", "instruction", ["Statement", "Meaning"]
    ),
    "register gadgets": partial(format_reference_entries, "register", "macro", ["Gadget", "Effect"]),
    **{f"api {name}": partial(api_reference["format_section"], name) for name in api_reference["SECTIONS"]},
}


def regenerate_sections(page_text):
    """Return `page_text` with the current content in each of its generated sections."""
    return GENERATED_SECTION.sub(
        lambda match: match[1] + SECTION_FORMATTERS[match[2]]() + match[3], page_text
    )


def write_pictures():
    """Write the graphs of `GRAPHED_EXAMPLES`, a stage diagram, and the chart of the benchmark results."""
    for example_path in map(Path, GRAPHED_EXAMPLES):
        program = tickwork.load(DOCS_DIRECTORY.parent / "examples" / example_path)
        program.graph().save(PICTURES_DIRECTORY / f"{example_path.stem}.svg")
    diagram = tickwork.assemble(PIPELINE_SOURCE, "mips32").run(diagram="1..6", dcache="penalty=10").diagram
    diagram.save(PICTURES_DIRECTORY / "pipeline.svg")
    performance_page = (DOCS_DIRECTORY / "performance.md").read_text(encoding="utf-8")
    (PICTURES_DIRECTORY / "speed.svg").write_text(chart["draw_chart"](performance_page), encoding="utf-8")


if __name__ == "__main__":
    write_pictures()
    for page in DOCS_DIRECTORY.glob("*.md"):
        page.write_text(regenerate_sections(page.read_text(encoding="utf-8")), encoding="utf-8")
