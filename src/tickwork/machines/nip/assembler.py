"""Assembles a NIP program: parses it, numbers the slots, resolves the names, and assigns code offsets."""

__lazy_modules__ = ["tickwork.machines.nip.hints", "tickwork.syntax.operand_syntax"]

from itertools import accumulate
from pathlib import Path

from tickwork import limits
from tickwork.machines.nip.assembly import NipAssembly
from tickwork.machines.nip.hints import HINT_BY_MNEMONIC, OPERAND_SYNTAX
from tickwork.machines.nip.instructions import OPERATIONS, Operation
from tickwork.machines.nip.lexer import SLOT
from tickwork.machines.nip.literals import parse_string_literal
from tickwork.machines.nip.module import (
    Argument,
    AssembledModule,
    FunctionBody,
    Label,
    Module,
    NipInstruction,
    Slot,
    assign_offsets,
    resolve_labels,
)
from tickwork.machines.nip.names import ARGUMENT, BOTTOM, MAIN, is_valid_name
from tickwork.machines.nip.parser import KEYWORDS, LIBRARY_NAME, ParsedFunction, Parser
from tickwork.machines.nip.uses import RETURN_KEYWORD
from tickwork.machines.nip.values import Function
from tickwork.support.allocation import new_named_tuple
from tickwork.support.integers import format_quantity
from tickwork.syntax.cursor import ParseError, parse_integer_token
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import INVALID, STRING, Token
from tickwork.syntax.operand_syntax import explain_operand_errors
from tickwork.syntax.scopes import Case, Definition, Role, Scope, Statement, fold_case
from tickwork.syntax.source import Source, Span
from tickwork.syntax.states import NUMBER

# A suffix, as in `add.4`, sets the minimum operand size in bytes.
_SIZE_LOG2_BY_SUFFIX = {"1": 0, "2": 1, "4": 2, "8": 3}
_PREDEFINED_OPERANDS: dict[str, Argument] = {ARGUMENT: Slot(0), BOTTOM: None}
# Enum attribute access is slow, and these members are used for every name.
_SLOT_ROLE = Role.SLOT
_LABEL_ROLE = Role.LABEL


def assemble_source(
    source: Source, path: Path | None, files: Files, report: Report, requires_main: bool = True
) -> NipAssembly | None:
    """Assemble `source`, or add its errors to `report` and return None.

    Included files are read through `files`, relative to `path`. The library needs no path. Unless it
    `requires_main`, a program without that starts at its first function.
    """
    parser = Parser(files, report)
    if report.notes:
        report.notes.top = parser.program_scope
        report.notes.case = Case.INSENSITIVE
    parser.parse_file(source, path)

    symbols = _SymbolTable(report)
    function_by_scope = {parsed.scope: Function(parsed.name.text) for parsed in parser.functions}
    for parsed in parser.functions:
        scope = parser.library_scope if _is_library_function(parsed) else parser.program_scope
        definition = symbols.define_name(Role.FUNCTION, parsed.name, scope, function_by_scope[parsed.scope])
        definition.body = parsed.scope
    main_definitions = parser.program_scope.find(MAIN, Case.INSENSITIVE)
    entry = symbols.values[main_definitions[0]] if main_definitions else None
    if entry is None and not requires_main:
        own_functions = (parsed for parsed in parser.functions if not _is_library_function(parsed))
        entry = next((function_by_scope[parsed.scope] for parsed in own_functions), None)
    if not isinstance(entry, Function):
        has_similar_name = report.suggest(MAIN, parser.program_scope.operands.by_name)
        hint = "is its name mistyped?" if has_similar_name else None
        report.error("the program has no `function main`", Span(source, 0, 0), hint)
        # This placeholder lets assembly continue and report the other errors.
        entry = Function(MAIN)

    output = AssembledModule(Module([], entry), [], {})
    for parsed in _drop_unused_library_functions(parser.functions):
        assembler = _FunctionAssembler(parsed, function_by_scope[parsed.scope], symbols, report)
        output.module.bodies.append(assembler.build_body(output))
        if len(output.spans) > limits.MAX_INSTRUCTIONS:
            report.report_instruction_limit(output.spans[limits.MAX_INSTRUCTIONS])
            break
    if report.error_count:
        explain_operand_errors(report, OPERAND_SYNTAX)
        return None
    if report.notes:
        report.notes.machine_data = output
    return NipAssembly(source, output)


def _is_library_function(function: ParsedFunction) -> bool:
    return function.name.source.name == LIBRARY_NAME


def _drop_unused_library_functions(functions: list[ParsedFunction]) -> list[ParsedFunction]:
    """Return the program's own `functions`, and then those of the library that they use transitively.

    A function of the program replaces a library function with the same name.
    """
    worklist = [function for function in functions if not _is_library_function(function)]
    unused = {
        fold_case(function.name.text): function for function in functions if _is_library_function(function)
    }
    for function in worklist:
        unused.pop(fold_case(function.name.text), None)
    # The loop also visits the functions that it appends.
    for function in worklist:
        if not unused:
            break
        tokens = [token for statement in function.statements for token in statement.operands]
        tokens += [initializer for _, initializer in function.slots if initializer]
        names = (fold_case(token.text) for token in tokens)
        worklist += [unused.pop(name) for name in names if name in unused]
    return worklist


class _SymbolTable:
    """Defines functions, slots and labels in their scopes, and maps each definition to its operand value."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self.values: dict[Definition, Argument] = {}

    def define_name(self, role: Role, token: Token, scope: Scope, value: Argument) -> Definition:
        """Bind the name `token` to `value` in `scope`, if it is valid. Return its definition as `role`."""
        definition = Definition(role, token.text, token, scope)
        if token.kind == INVALID:
            return definition
        if is_valid_name(token.text):
            scope.operands.define(definition, Case.INSENSITIVE, self._report)
            self.values[definition] = value
        else:
            hint = "a name has letters, digits and `_`, and is neither `arg` nor `bottom`"
            self._report.error(f"{quote(token.text)} cannot be a name", token.span, hint)
        return definition


class _FunctionAssembler:
    """Assembles one parsed function."""

    def __init__(
        self, parsed: ParsedFunction, function: Function, symbols: _SymbolTable, report: Report
    ) -> None:
        """Prepare to assemble `parsed` as the code of `function`. Its names go to `symbols`."""
        self._parsed = parsed
        self._function = function
        self._symbols = symbols
        self._report = report
        self._scope = parsed.scope
        # The valid operands seen so far, keyed by their text.
        self._operand_cache: dict[str, Argument] = dict(_PREDEFINED_OPERANDS)

    def build_body(self, output: AssembledModule) -> FunctionBody:
        """Return the function's body, and append its spans and labels to `output`."""
        slots = self._parsed.slots
        slot_names = self._define_slots()
        end_label = self._define_labels(output)
        instructions: list[NipInstruction] = []
        spans = output.spans
        for statement in self._parsed.statements:
            try:
                expansion = self._build_instructions(statement, end_label)
            except ParseError as error:
                error.report_to(self._report)
                continue
            instructions += expansion
            spans += [statement.span] * len(expansion)
        for token, _ in slots:
            if token.kind == SLOT:
                # Evaluating `@n` raises the slot count to include slot n.
                self._evaluate_or_report(token)
        initializers = [self._evaluate_or_report(token, is_initializer=True) for _, token in slots if token]
        if self._report.error_count:
            return FunctionBody(self._function, [], [], {})
        instructions, offsets = assign_offsets(instructions)
        return FunctionBody(
            self._function, list(resolve_labels(initializers, offsets)), instructions, slot_names
        )

    def _define_slots(self) -> dict[int, str]:
        """Number the named slots from 1, those with an initializer first. Return their names by number."""
        slots = self._parsed.slots
        names = [name for name, initializer in slots if initializer]
        names += [name for name, initializer in slots if not initializer and name.kind != SLOT]
        for number, name in enumerate(names, 1):
            self._define_name(_SLOT_ROLE, name, Slot(number))
        self._function.slot_count += len(names)
        return {number: name.text for number, name in enumerate(names, 1)}

    def _define_labels(self, output: AssembledModule) -> Label:
        """Define the labels, and add them to `output`. Return a label for the end of the code."""
        statements = self._parsed.statements
        start_index = len(output.spans)
        # `ret` expands to two instructions.
        instruction_counts = [2 if head.text.lower() == RETURN_KEYWORD else 1 for head, _ in statements]
        positions = [0, *accumulate(instruction_counts)]
        if statements:
            output.labels.setdefault(start_index, []).append(f"function {self._parsed.name.text}")
        for name, statement_index in self._parsed.labels:
            position = positions[statement_index]
            self._define_name(_LABEL_ROLE, name, Label(position))
            if statement_index < len(statements):
                output.labels.setdefault(start_index + position, []).append(name.text)
        return Label(positions[-1])

    def _define_name(self, role: Role, name: Token, value: Argument) -> None:
        """Define `name` as a slot or label (`role`), and cache its `value` unless the definition failed."""
        definition = self._symbols.define_name(role, name, self._scope, value)
        if self._scope.operands.by_name.get(name.text) is definition:
            self._operand_cache[name.text] = value

    def _build_instructions(self, statement: Statement, end_label: Label) -> list[NipInstruction]:
        """Return the instructions for `statement`. A `ret` stores to slot 0 and jumps to `end_label`."""
        head, operands = statement
        mnemonic, dot, size_suffix = head.text.lower().partition(".")
        if mnemonic == RETURN_KEYWORD and not dot:
            if len(operands) != 1:
                raise ParseError(f"`ret` takes 1 operand, but has {len(operands)}", head, "write `ret value`")
            return [
                NipInstruction(OPERATIONS["store"], (self._evaluate_or_report(operands[0]), Slot(0))),
                NipInstruction(OPERATIONS["cnt"], (end_label,)),
            ]
        operation = OPERATIONS.get(mnemonic)
        if operation is None or (dot and size_suffix not in _SIZE_LOG2_BY_SUFFIX):
            hint = HINT_BY_MNEMONIC.get(mnemonic) or self._report.suggest(mnemonic, OPERATIONS, KEYWORDS)
            if any(
                definition.role is Role.FUNCTION
                for definition in self._scope.find(head.text, Case.INSENSITIVE)
            ):
                hint = f"to call it, write {quote(f'apply {head.text}, argument, result')}"
            raise ParseError(f"unknown operation {quote(head.text)}", head, hint)
        if len(operands) != len(operation.operands):
            expected = format_quantity(len(operation.operands), "operand")
            raise ParseError(
                f"`{mnemonic}` takes {expected}, but has {len(operands)}",
                head,
                _describe_operation(operation),
            )
        previous_error_count = self._report.error_count
        # The cache lookup is inlined, because it runs for every operand of the program.
        operand_cache = self._operand_cache
        arguments = tuple(
            [operand_cache.get(token.text) or self._evaluate_or_report(token) for token in operands]
        )
        for index in range(operation.source_count, len(operands)):
            if not isinstance(arguments[index], Slot) and self._report.error_count == previous_error_count:
                token = operands[index]
                raise ParseError(
                    f"a destination must be a slot, and {quote(token.text)} is none",
                    token,
                    _describe_operation(operation),
                )
        return [
            new_named_tuple(NipInstruction, (operation, arguments, _SIZE_LOG2_BY_SUFFIX.get(size_suffix, 0)))
        ]

    def _evaluate_or_report(self, token: Token, is_initializer: bool = False) -> Argument:
        """Return the operand `token`, or report an error and return None. An initializer cannot be a slot."""
        try:
            if token.text not in self._operand_cache:
                self._operand_cache[token.text] = self._evaluate_operand(token)
            argument = self._operand_cache[token.text]
            if is_initializer and isinstance(argument, Slot):
                raise ParseError("a slot's initial value must be an immediate, not another slot", token)
        except ParseError as error:
            error.report_to(self._report)
            return None
        return argument

    def _evaluate_operand(self, token: Token) -> Argument:
        """Return the literal, slot, label or function that `token` denotes, or raise a parse error."""
        if token.kind == STRING:
            return parse_string_literal(token)
        if token.kind == NUMBER:
            if (number := parse_integer_token(token)) is None:
                raise ParseError(f"{quote(token.text)} is not an integer", token)
            return number
        if token.kind == SLOT:
            number = parse_integer_token(token._replace(text=token.text[1:])) or 0
            if number > limits.MAX_INSTRUCTIONS:
                raise ParseError(f"a function has at most {limits.MAX_INSTRUCTIONS:,} slots", token)
            self._function.slot_count = max(self._function.slot_count, number + 1)
            return Slot(number)
        if (name := token.text.lower()) in _PREDEFINED_OPERANDS:
            return _PREDEFINED_OPERANDS[name]
        if definitions := self._scope.operands.find(token.text, Case.INSENSITIVE):
            return self._symbols.values[definitions[0]]
        suggestion = self._report.suggest(
            token.text, _PREDEFINED_OPERANDS, *self._scope.operands.list_visible_tables()
        )
        hint = (
            suggestion
            or f"declare it with {quote('slot ' + token.text)}; the library needs `include standard`"
        )
        raise ParseError(f"unknown name {quote(token.text)}", token, hint)


def _describe_operation(operation: Operation) -> str:
    return f"`{operation.syntax}`: {operation.manual}"
