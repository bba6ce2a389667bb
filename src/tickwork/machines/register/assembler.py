"""Assembles a source: parses it, resolves its targets, expands its macros and allocates register slots."""

__lazy_modules__ = ["tickwork.machines.register.hints", "tickwork.syntax.operand_syntax"]

from collections import Counter
from functools import cache
from pathlib import Path
from typing import NoReturn

from tickwork import limits
from tickwork.isa.declarations import Instruction
from tickwork.machines.register.assembly import RegisterAssembly
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.hints import OPERAND_SYNTAX
from tickwork.machines.register.instructions import INSTRUCTIONS
from tickwork.machines.register.names import get_natural_sort_key, parse_name_number
from tickwork.machines.register.parser import Parser
from tickwork.machines.register.syntax_tree import CALL, Body, ParsedStatement
from tickwork.machines.register.targets import TargetResolver
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.diagnostics import Diagnostic, Report, TooManyErrors, quote
from tickwork.syntax.expansion import Argument, Expansion, MacroFrame
from tickwork.syntax.lexer import Token
from tickwork.syntax.name_resolution import MacroRules
from tickwork.syntax.operand_syntax import explain_operand_errors
from tickwork.syntax.scopes import Case, Definition, Scope, Statement
from tickwork.syntax.source import Source

LIBRARY_PATH = Path(__file__).with_name("gadgets.rm")
# These library macros copy their first register before they use the second, so the two may be equal.
_GADGETS_ALLOWING_EQUAL_SOURCES = "multiply", "divide", "compare"
_DECLARATIONS = {declaration.mnemonic: declaration for declaration in INSTRUCTIONS}


def assemble(source: Source, report: Report) -> RegisterAssembly | None:
    """Return the assembly of `source`, or None after adding errors to `report`."""
    top = Parser(source, report).parse_program()
    resolver = TargetResolver(report)
    has_calls = any(statement.kind == CALL for body in (top, *top.macros) for statement in body.statements)
    library = resolver.build_scope(_parse_gadgets()) if has_calls or report.notes else None
    if report.notes:
        report.notes.machine_data = resolver
    rules = MacroRules(
        is_instruction=lambda statement: resolver.parsed_statements[statement.head].kind != CALL,
        report_unknown=lambda statement, scope: None,  # The resolver has reported and removed such calls.
        case=Case.INSENSITIVE,
        get_lookup_name=resolver.names.get,
    )
    expansion = Expansion(resolver.build_scope(top, library), rules, report)
    if report.error_count:
        explain_operand_errors(report, OPERAND_SYNTAX)
        return None
    return RegisterAssembly(source, _Assembler(expansion, resolver, library, report).build_program())


@cache
def _parse_gadgets() -> Body:
    """Parse the macro library, whose macros the courses call gadgets."""
    return Parser(
        Source(LIBRARY_PATH.read_text(encoding="utf-8"), LIBRARY_PATH.name), Report()
    ).parse_program()


class _Assembler:
    """Converts the statements of `expansion` to instructions. `library` is the scope of the gadgets."""

    def __init__(
        self, expansion: Expansion, resolver: TargetResolver, library: Scope | None, report: Report
    ) -> None:
        self._expansion = expansion
        self._resolver = resolver
        self._library = library
        self._report = report
        self._program = ExpandedProgram()
        self._instruction_count = len(expansion.statements)
        # The key is a register's name, or for a scratch register the macro call and the definition.
        self._slots: dict[str | tuple[MacroFrame, Definition], int] = {}
        # For each frame: the slot or the address of each name that has been resolved.
        self._operand_caches: dict[MacroFrame, dict[str, int]] = {}

    def build_program(self) -> ExpandedProgram:
        """Return the expanded program, and report the errors that only expansion reveals."""
        program = self._program
        expansion = self._expansion
        program.instructions = list(
            map(
                self._build_instruction,
                expansion.statements,
                expansion.frames,
                range(self._instruction_count),
                strict=False,
            )
        )
        program.labels = [label for label in expansion.labels if label.definition.name.endswith(":")]
        for frame in expansion.calls:
            self._record_call(frame)
        self._name_registers()
        self._check_init_cycles()
        self._check_expression_registers()
        expansion.release_statements()
        return program

    def _build_instruction(self, statement: Statement, frame: MacroFrame, address: int) -> Instruction:
        """Return the instruction at `address`, by resolving the operands of `statement` in `frame`."""
        head, operands = statement
        parsed = self._resolver.parsed_statements[head]
        names = self._resolver.names
        if (operand_cache := self._operand_caches.get(frame)) is None:
            operand_cache = self._operand_caches[frame] = {
                label.name: label_address for label, label_address in frame.addresses.items()
            }
        operand_values: list[int] = []
        register_count = len(parsed.registers)
        # The registers precede the targets. This loop is the assembler's hot path, so its lookups are inline.
        for token in operands:
            if (name := names.get(token)) is None:
                # The target is missing, or it is omitted and falls through.
                operand_value = self._allocate_missing_address(token) or address + 1
            elif (operand_value := operand_cache.get(name, -1)) < 0:
                argument = self._expansion.resolve_argument(token, frame)
                operand_value = operand_cache[name] = (
                    self._allocate_slot(argument)
                    if len(operand_values) < register_count
                    else self._resolve_address(argument)
                )
            operand_values.append(operand_value)
        if len(self._slots) > limits.MAX_REGISTERS:
            self._report_register_limit(parsed, frame)
        if parsed.is_traced:
            self._program.traced_addresses.add(address)
        if parsed.expression:
            self._program.expressions[address] = parsed.expression, operand_values[1:register_count]
        declaration = _DECLARATIONS[parsed.kind]
        return new_named_tuple(
            Instruction, (declaration, _order_arguments(parsed, operand_values), parsed.span, frame.call)
        )

    def _report_register_limit(self, parsed: ParsedStatement, frame: MacroFrame) -> NoReturn:
        message = f"here the program has more than the limit of {limits.MAX_REGISTERS:,} registers"
        self._report.error(message, parsed.span, "each call has its own scratch registers", frame.call)
        raise TooManyErrors

    def _allocate_slot(self, argument: Argument) -> int:
        """Return the slot of the register `argument`, which is allocated on first use."""
        # The only definition that a resolved register operand can have is that of a scratch register.
        scratch = argument.label
        key = (
            (argument.frame.find_enclosing(scratch.scope), scratch)
            if scratch
            else self._resolver.names[argument.value]
        )
        return self._slots.setdefault(key, len(self._slots))

    def _resolve_address(self, argument: Argument) -> int:
        """Return the address of the target `argument`, which is a placeholder for a missing target."""
        address = argument.address
        return self._allocate_missing_address(argument.value) if address is None else address

    def _allocate_missing_address(self, target: Token) -> int:
        """Return the placeholder address of `target` if it is a missing target, and otherwise 0."""
        missing_target = self._resolver.missing_targets.get(target)
        addresses = self._program.missing_target_addresses
        return (
            addresses.setdefault(missing_target, self._instruction_count + 1 + len(addresses))
            if missing_target
            else 0
        )

    def _record_call(self, frame: MacroFrame) -> None:
        """Record the exits of the macro call `frame`, and report aliased register arguments of a gadget."""
        assert frame.call
        body = self._resolver.bodies[frame.scope]
        arguments = list(frame.arguments.values())
        register_count = len(body.parameters)
        if frame.call.caller is None:
            names = [token.text for token in body.exits] or [""]
            self._program.exits[frame.call] = [
                (name, self._resolve_address(argument))
                for name, argument in zip(names, arguments[register_count:], strict=True)
            ]
        slots = list(map(self._allocate_slot, arguments[:register_count]))
        if frame.call.name in _GADGETS_ALLOWING_EQUAL_SOURCES and slots[:1] == slots[1:2]:
            slots = slots[1:]
        if frame.scope.outer is self._library and len(set(slots)) < len(slots):
            message = f"the gadget {quote(frame.call.name)} cannot take the same register in these places"
            self._report.error(
                message, frame.call.span, "`copy` one to a spare register first", frame.call.caller
            )

    def _name_registers(self) -> None:
        """Name the register in each slot. A scratch register gets a unique name such as `_count_1`."""
        program = self._program
        public_names = {key for key in self._slots if isinstance(key, str)}
        program.public_registers = sorted(public_names, key=get_natural_sort_key)
        suffix_counts: Counter[str] = Counter()

        def generate_name(base_name: str) -> str:
            while True:
                suffix_counts[base_name] += 1
                if (name := f"_{base_name}_{suffix_counts[base_name]}") not in public_names:
                    return name

        program.registers = [
            key if isinstance(key, str) else generate_name(key[1].name) for key in self._slots
        ]

    def _check_init_cycles(self) -> None:
        """Report each cycle of `init` statements. They cost no steps, so no step limit would end it."""
        instructions = self._program.instructions
        # For each visited `init`: the address from which the walk that reached it started.
        start_by_address: dict[int, int] = {}
        init_addresses = {
            address: None
            for address, instruction in enumerate(instructions)
            if instruction.declaration.mnemonic == "init"
        }
        for start in init_addresses:
            address = start
            while address in init_addresses:
                if address in start_by_address:
                    if start_by_address[address] == start:
                        _, _, span, call = instructions[address]
                        self._report.error("this loop has no step in it, so it never ends", span, call=call)
                    break
                start_by_address[address] = start
                address = int(instructions[address].arguments[-1])

    def _check_expression_registers(self) -> None:
        """Warn of a named register that only expressions use, which is probably a typo."""
        program = self._program
        used_slots = (
            {program.get_operands(address).get("r") for address in range(self._instruction_count)}
            if program.expressions
            else set()
        )
        for address, (expression, slots) in program.expressions.items():
            for token, slot in zip(expression.registers, slots, strict=True):
                name = program.registers[slot]
                if slot not in used_slots and parse_name_number(name, "r") is None:
                    hint = self._report.suggest(
                        name,
                        [
                            register
                            for register in program.public_registers
                            if self._slots[register] in used_slots
                        ],
                    )
                    message = f"no statement sets {quote(name)}, so it is 0"
                    call = program.instructions[address].call
                    self._report.add(
                        Diagnostic("warning", message, token.span, hint, call, uninitialized_variable=name)
                    )


def _order_arguments(parsed: ParsedStatement, operand_values: list[int]) -> tuple[int | str, ...]:
    """Return the arguments of `parsed` in declaration order.

    `operand_values` has its register slots, followed by its target addresses.
    """
    match parsed.kind:
        case "+" | "-" | "goto":
            return tuple(operand_values)
        case "init":
            return operand_values[0], parsed.number, operand_values[-1]
        case "eval":
            return parsed.text, operand_values[0], parsed.text, operand_values[-1]
    return (parsed.text,)
