"""Formats assembled statements in the courses' notation, as source text and as the nodes of a diagram."""

from collections.abc import Sequence

from tickwork.isa.views import Diagram, NodeStyle
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.instructions import SYNTAX_TEMPLATES
from tickwork.machines.register.literals import format_string_literal
from tickwork.machines.register.names import format_display_name
from tickwork.machines.register.parser import DEFAULT_REASON
from tickwork.support.integers import format_decimal
from tickwork.syntax.diagnostics import MacroCall, format_origin


class Listing(Diagram):
    """Formats `program`. As in a Goedel number, L0 is the first statement after the leading `init`s."""

    def __init__(self, program: ExpandedProgram) -> None:
        self._program = program

    def get_label_number(self, address: int) -> int:
        """Return the label number of `address`, which is negative for a leading `init`."""
        program = self._program
        instruction_count = len(program.instructions) - program.input_count
        if missing_target := program.missing_targets_by_address.get(address):
            return max(
                instruction_count,
                missing_target.number - (0 if missing_target.is_label else program.input_count),
            )
        return address - program.input_count

    def format_label(self, address: int) -> str:
        """Return the label of `address`, such as `L3`, or `I0` for a leading `init`."""
        number = self.get_label_number(address)
        return f"L{format_decimal(number)}" if number >= 0 else f"I{address}"

    def format_statement(self, address: int) -> str:
        """Return the source text of the statement at `address`, without its label."""
        program = self._program
        mnemonic = program.instructions[address].declaration.mnemonic
        operands = program.get_operands(address)
        template = SYNTAX_TEMPLATES[mnemonic]
        if mnemonic in ("init", "eval") and operands["t"] == address + 1:
            template = template.removesuffix(" -> {t}")
        if operands.get("why") == DEFAULT_REASON:
            template = "HALT"
        texts = {name: self._format_operand(name, value, address) for name, value in operands.items()}
        text = template.format(**texts)
        return f"trace {text}" if address in program.traced_addresses else text

    def _format_operand(self, name: str, value: int | str, address: int) -> str:
        """Return the text of the operand `name`, which has `value` in the statement at `address`."""
        registers = self._program.registers
        if name == "e":
            expression, slots = self._program.expressions[address]
            return expression.format_source([registers[slot] for slot in slots])
        if isinstance(value, str):
            return format_string_literal(value)
        if name == "r":
            return format_display_name(registers[value])
        return format_decimal(value) if name == "n" else self.format_label(value)

    def format_source(self, with_origins: bool = False) -> str:
        """Return the program as source. `with_origins` adds each statement's source line as a comment."""
        lines = []
        for address, (_, _, span, call) in enumerate(self._program.instructions):
            line = f"{self.format_label(address)}: {self.format_statement(address)}"
            lines.append(f"{line:<36} // {format_origin(span, call)}\n" if with_origins else f"{line}\n")
        return "".join(lines)

    def format_labels(self) -> str:
        """Return a table of the user's labels, each with its numbered label and its source line."""
        return "".join(
            f"{self.format_label(address):<7} {definition.name[:-1]:<24} "
            f"// {format_origin(definition.token.span, call)}\n"
            for definition, address, call in self._program.labels
        )

    def get_node_style(self, address: int) -> NodeStyle | None:
        program = self._program
        if address >= len(program.instructions):
            missing_target = program.missing_targets_by_address.get(address)
            return NodeStyle(
                "erroneous halt" + (f"\n({missing_target.text})" if missing_target else ""), is_box=True
            )
        mnemonic = program.instructions[address].declaration.mnemonic
        operands = program.get_operands(address)
        if mnemonic in "+-":
            return NodeStyle(self._format_operand("r", operands["r"], address) + mnemonic)
        if mnemonic == "goto":
            return NodeStyle(mnemonic, is_box=True)
        text = operands.get("why", operands.get("what"))
        return None if text is None else NodeStyle(str(text), is_box=True)

    def format_caption(self, call: MacroCall) -> str:
        return " ".join(call.span.text.partition(")")[0].split()) + ")"

    def list_exits(self, call: MacroCall) -> Sequence[tuple[str, int]]:
        return self._program.exits[call]


class AuthorLabelListing(Listing):
    """Formats `program` with the labels that its author wrote outside macros."""

    def __init__(self, program: ExpandedProgram) -> None:
        super().__init__(program)
        self._labels = {
            address: format_display_name(definition.name[:-1])
            for definition, address, call in program.labels
            if call is None
        }
        # Whether every statement after the leading `init`s has such a label.
        self.is_complete = self._labels.keys() >= set(range(program.input_count, len(program.instructions)))

    def format_label(self, address: int) -> str:
        if missing_target := self._program.missing_targets_by_address.get(address):
            return missing_target.text
        return self._labels.get(address, "end")
