"""Lists the rows of the reference tables of the machines that use the shared assembler.

Each function takes the name of a machine, and returns the header and the rows of one table.
"""

from tickwork import machines
from tickwork.assembler.notation import join_operands


def format_code(text):
    """Return `text` as inline code for a table cell."""
    return "`" + text.strip().replace("|", "\\|") + "`"


def format_prose(text):
    """Return `text` for a table cell, with the characters escaped that Markdown would interpret."""
    return text.replace("*", "\\*").replace("|", "\\|")


def list_instructions(machine_name):
    """List the basic instructions, with their encodings."""
    rows = []
    for declaration in machines.get_machine(machine_name).instructions:
        operands = declaration.operands
        form = join_operands(declaration.mnemonic, operands, [operand.name for operand in operands])
        rows.append([format_code(form), format_prose(declaration.manual), f"`{declaration.bits:08x}`"])
    return ["Form", "Meaning", "Encoding with all operands 0"], rows


def list_pseudo_instructions(machine_name):
    """List every form of every pseudo-instruction in the default dialect, with its expansion."""
    machine = machines.get_machine(machine_name)
    forms = machine.describe(machine.language.resolve_options()).pseudo_instructions
    rows = [
        [
            format_code(f"{form.mnemonic} {form.pattern}"),
            format_prose(form.manual),
            format_code(form.template),
        ]
        for form in sorted(forms, key=lambda form: form.mnemonic)
    ]
    return ["Form", "Meaning", "Expansion"], rows


def summarize_pseudo_instructions(machine_name):
    """List each pseudo-instruction of the default dialect in one row, with the meaning of its first form."""
    machine = machines.get_machine(machine_name)
    forms = machine.describe(machine.language.resolve_options()).pseudo_instructions
    rows = []
    for mnemonic in sorted({form.mnemonic for form in forms}):
        first, *others = [form for form in forms if form.mnemonic == mnemonic]
        other_patterns = "; ".join(format_code(form.pattern) for form in others)
        rows.append([format_code(f"{mnemonic} {first.pattern}"), format_prose(first.manual), other_patterns])
    return ["First form", "Meaning", "Other operands"], rows
