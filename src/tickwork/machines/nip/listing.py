"""Disassembles a module to source text that assembles to the same image."""

from collections.abc import Iterator

from tickwork.machines.nip.literals import format_string_literal
from tickwork.machines.nip.module import (
    Argument,
    AssembledModule,
    FunctionBody,
    Label,
    Module,
    NipInstruction,
    Slot,
    assign_offsets,
)
from tickwork.machines.nip.names import ARGUMENT, BOTTOM
from tickwork.machines.nip.values import Function
from tickwork.support.integers import format_decimal
from tickwork.syntax.source import Source, Span

_INDENT = "    "


class FunctionListing:
    """The disassembly of one function, with generated names for jump targets and unnamed slots."""

    def __init__(self, body: FunctionBody, function_names: set[str]) -> None:
        """Disassemble `body`. Generated names avoid the module's lowercase `function_names`."""
        self._body = body
        self.offsets = body.offsets
        self._function_names = function_names
        # Slots are numbered in the order of their declarations, so either all names are kept or none.
        self._slot_names = {} if _has_shadowing_slot(body) else dict(body.slot_names)
        self._lowercase_slot_names = {name.lower() for name in self._slot_names.values()}
        # Only a named slot can be declared with an initializer.
        for number in range(len(self._slot_names) + 1, len(body.initializers) + 1):
            self._slot_names[number] = self._generate_name(f"s{number}")

        position_by_offset = {offset: position for position, offset in enumerate(self.offsets)}
        self._instructions = [
            _restore_label(instruction, position_by_offset) for instruction in body.instructions
        ]
        # An instruction needs a size suffix if the assembler would otherwise choose a smaller size.
        minimal_instructions, _ = assign_offsets(
            [instruction._replace(size_log2=0) for instruction in self._instructions]
        )
        self._needs_size_suffix = [
            actual.size_log2 > minimal.size_log2
            for actual, minimal in zip(body.instructions, minimal_instructions, strict=True)
        ]
        self._jump_targets = {
            argument.position
            for instruction in self._instructions
            for argument in instruction.arguments
            if isinstance(argument, Label)
        }

    def _generate_name(self, name: str) -> str:
        """Return `name`, with underscores appended until no declared slot and no function has it."""
        while name.lower() in self._lowercase_slot_names or name.lower() in self._function_names:
            name += "_"
        return name

    def format_operand(self, argument: Argument) -> str:
        """Return the source text of the operand `argument`."""
        if isinstance(argument, Slot):
            if argument.number == 0:
                return ARGUMENT
            return self._slot_names.get(argument.number, f"@{argument.number}")
        if isinstance(argument, Label):
            return self._generate_name(f"L{self.offsets[argument.position]}")
        if isinstance(argument, Function):
            return argument.name
        if argument is None:
            return BOTTOM
        return format_decimal(argument) if isinstance(argument, int) else format_string_literal(argument)

    def _format_instruction(self, position: int) -> str:
        operation, arguments, size_log2 = self._instructions[position]
        size_suffix = f".{1 << size_log2}" if self._needs_size_suffix[position] else ""
        return f"{operation.mnemonic}{size_suffix} {', '.join(map(self.format_operand, arguments))}"

    def generate_lines(self) -> Iterator[tuple[str, int | None]]:
        """Yield each line of the function, with the position of its instruction or else None."""
        function, initializers, instructions, _ = self._body
        yield f"function {function.name}", None
        for number, name in sorted(self._slot_names.items()):
            declaration = f"{_INDENT}slot {name}"
            if number <= len(initializers):
                declaration += f" = {self.format_operand(initializers[number - 1])}"
            yield declaration, None
        last_slot_number = function.slot_count - 1
        if last_slot_number > len(self._slot_names):
            # Declaring the last unnamed slot preserves the slot count.
            yield f"{_INDENT}slot @{last_slot_number}", None
        for position in range(len(instructions) + 1):
            if position in self._jump_targets:
                yield f"{self.format_operand(Label(position))}:", None
            if position < len(instructions):
                yield _INDENT + self._format_instruction(position), position
        yield "end", None


def _has_shadowing_slot(body: FunctionBody) -> bool:
    """Return whether a slot of `body` has the name of a function that `body` refers to."""
    operands = [
        argument for instruction in body.instructions for argument in instruction.arguments
    ] + body.initializers
    function_names = {operand.name.lower() for operand in operands if isinstance(operand, Function)}
    return any(name.lower() in function_names for name in body.slot_names.values())


def _restore_label(instruction: NipInstruction, position_by_offset: dict[int, int]) -> NipInstruction:
    """Return `instruction` with a label in place of a jump offset that `position_by_offset` contains."""
    *other_arguments, target = instruction.arguments
    if instruction.operation.is_selection and isinstance(target, int) and target in position_by_offset:
        return instruction._replace(arguments=(*other_arguments, Label(position_by_offset[target])))
    return instruction


def disassemble_functions(module: Module) -> list[FunctionListing]:
    """Return the disassembly of each function of `module`."""
    function_names = {body.function.name.lower() for body in module.bodies}
    return [FunctionListing(body, function_names) for body in module.bodies]


def synthesize_source(module: Module, source_name: str) -> tuple[Source, AssembledModule]:
    """Return the disassembly of `module` as a source named `source_name`, and the module with spans in it.

    An image has no source text, so diagnostics and the debugger show these lines.
    """
    lines = []
    # The start and end of each instruction in the text.
    text_ranges: list[tuple[int, int]] = []
    labels: dict[int, list[str]] = {}
    line_start = 0
    for listing in disassemble_functions(module):
        for line, position in [*listing.generate_lines(), ("", None)]:
            next_index = len(text_ranges)
            if position is not None:
                text_ranges.append((line_start + len(_INDENT), line_start + len(line)))
            elif line.startswith("function") or line.endswith(":"):
                labels.setdefault(next_index, []).append(line.removesuffix(":"))
            elif line == "end":
                # A label at the end of a function must not label the next function's first instruction.
                labels.pop(next_index, None)
            lines.append(line + "\n")
            line_start += len(line) + 1
    source = Source("".join(lines), source_name)
    return source, AssembledModule(module, [Span(source, start, end) for start, end in text_ranges], labels)
