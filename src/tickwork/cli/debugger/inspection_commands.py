"""The commands that show or change values, memory and source text."""

import re

from tickwork.cli import terminal
from tickwork.cli.debugger.registry import CommandGroup, Session, get_current_frame, parse_count
from tickwork.debugger.formats import parse_base, split_format
from tickwork.errors import UsageError
from tickwork.ir.operations import convert_user_word
from tickwork.syntax.render import mask_control_characters
from tickwork.syntax.source import Span

_LIST_CONTEXT_LINES = 5
_DEFAULT_WORD_COUNT = 8
_DEFAULT_FRAME_COUNT = 20
_MAX_STACK_VALUES = 100
# The maximum number of words or frames that one command shows.
_MAX_ROWS = 10_000
_WORD_FORMATS = "d", "x", "b", "t", "u"

INSPECTION_COMMANDS = CommandGroup()
register_command = INSPECTION_COMMANDS.register_command


def _split_base(text: str) -> tuple[str, str]:
    """Return the base that a prefix such as `/x` of `text` selects, and the rest of `text`."""
    letter, remainder = split_format(text)
    return parse_base(letter), remainder


@register_command(
    "print[/x] EXPR",
    "p",
    "Prints a value; /x hex, /b binary, /u unsigned",
    "Other formats are /o octal, /c character, /f float, /a address and /s string. "
    "On a byte-addressed machine, a label is its address, and `[ADDRESS]` is a word. The other types are "
    "`byte[ADDRESS]`, `ubyte`, `half`, `uhalf`, `uword`, `float`, `double` and `string`. "
    "Examples: `print/x t0`, `print byte[text + 1]`.",
)
def print_expression(session: Session, operands: str) -> None:
    base, expression = _split_base(operands)
    debugger = session.debugger
    text = mask_control_characters(debugger.format_expression(expression, base))
    if expression.lower() in debugger.get_flag_names():
        text = f"{expression.lower()} = {text}"
    session.print_lines([text])
    if debugger.is_uninitialized(expression):
        note = "this value is uninitialized: it depends on something that was never written"
        terminal.print_message(terminal.apply_color(note, "note"))


@register_command(
    "set X = EXPR",
    "",
    "Changes X, and discards the later steps",
    'Examples: `set t0 = 5`, `set [sp] = t0 + 1`, `set f0.double = 1.5`, `set string[text] = "abc"`.',
)
def assign_value(session: Session, operands: str) -> None:
    operands = re.sub(r"^var(?:iable)?\s+(?![\s:=])(?=.*=)", "", operands)
    match = re.fullmatch(r"(.+?):?=(?!=)(.+)", operands) or re.fullmatch(r"(.+)\s(\S+)", operands)
    if match is None:
        raise UsageError("write `set X = EXPR`")
    session.debugger.set(match[1].strip(), match[2].strip())
    # Output that follows must not continue a line of the discarded steps.
    session.print_lines([])


@register_command(
    "registers[/x]",
    "regs locals",
    "Shows the registers, or locals and stack",
    "On a machine with groups of registers it shows the general ones. `info registers GROUP` shows another.",
)
def print_registers(session: Session, operands: str) -> None:
    session.print_lines(
        [*session.view.format_values(_split_base(operands)[0]), *session.view.format_stack(_MAX_STACK_VALUES)]
    )


@register_command(
    "memory[/x] ADDRESS [, N]",
    "m",
    "Shows N words, starting at ADDRESS",
    "`x` has more formats. Example: `memory/x sp, 4`.",
)
def print_memory(session: Session, operands: str) -> None:
    base, operands = _split_base(operands)
    match = re.fullmatch(r"(.*?),(.+)", operands) or re.fullmatch(r"(.*[\w\])])\s+(\w+)", operands)
    address_expression = match[1] if match else operands
    word_count = session.debugger.evaluate(match[2]) if match else _DEFAULT_WORD_COUNT
    if session.debugger.memory is None:
        raise UsageError("this machine has no memory")
    if not 0 <= word_count <= _MAX_ROWS:
        raise UsageError(f"the number of words must be from 0 to {_MAX_ROWS:,}")
    first_address = convert_user_word(session.debugger.evaluate(address_expression), "an address")
    session.print_lines(session.view.format_memory(first_address, word_count, base))


@register_command(
    "x[/FMT] ADDRESS",
    "",
    "Shows memory in a format of gdb, such as /8xw",
    "FMT is a count, a format and a size. The formats are x hex, d decimal, u unsigned, o octal, t binary, "
    "c character, f float, a address, s string and i instruction. The sizes are b, h, w and g, for 1, 2, 4 "
    "and 8 bytes. Examples: `x/8dw array`, `x/s a0`, `x/5i pc`. Without FMT it is the same as `memory`.",
)
def examine_memory(session: Session, operands: str) -> None:
    letters, address = split_format(operands)
    # On a word-addressed machine, each format of `memory` has its meaning there.
    is_word_format = letters.lower() in _WORD_FORMATS and not session.debugger.is_byte_addressed
    if not letters or is_word_format or "," in re.sub("'.'", "", address):
        print_memory(session, operands)
    elif not address:
        raise UsageError("write `x[/FMT] ADDRESS`")
    else:
        session.print_lines(session.view.format_rows(session.debugger.examine_memory(address, letters)))


@register_command(
    "display[/FMT] [EXPR]",
    "",
    "Prints EXPR at every stop",
    "FMT is a format of `print` or of `x`. Without EXPR it prints all displays now. "
    "Examples: `display t0`, `display/i pc`, `display/4dw array`.",
)
def add_display(session: Session, operands: str) -> None:
    debugger = session.debugger
    letters, expression = split_format(operands)
    displays = [debugger.add_display(expression, letters)] if operands else debugger.displays
    session.print_lines([*session.view.format_displays(displays)] or ["there are no displays"])


@register_command("undisplay [N]", "", "Deletes display N, or all", "`display` shows the numbers.")
def delete_display(session: Session, operands: str) -> None:
    session.debugger.delete_display(parse_count(operands) if operands else None)


@register_command(
    "where [N]",
    "w bt backtrace",
    "Shows the call stack and the macro calls",
    "It shows the innermost N calls. `info frame` and `info stack` also show their stack memory.",
)
def print_backtrace(session: Session, operands: str) -> None:
    get_current_frame(session)
    frame_count = parse_count(operands, _DEFAULT_FRAME_COUNT)
    session.print_lines(session.view.format_backtrace(max(1, min(frame_count, _MAX_ROWS))))


@register_command(
    "list [LOCATION]",
    "l",
    "Shows the source around a line or label",
    "`help break` describes LOCATION. Code without source is disassembled.",
)
def list_source(session: Session, operands: str) -> None:
    frames = session.debugger.frames(1)
    source = session.debugger.program.assembly.source
    current = frames[0].statement if frames else Span(source, 0, 0)
    if operands:
        source, line = session.debugger.resolve_line(operands)
        current = current if current.source is source else Span(source, 0, 0)
    else:
        line = current.line
    session.print_lines(
        session.view.format_source(current, line - _LIST_CONTEXT_LINES, line + _LIST_CONTEXT_LINES)
    )
