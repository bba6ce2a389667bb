"""Prints the IR's text form, which `parser` reads back. `docs/ir.md` has the grammar.

Each step is one line, such as `3: %0 = load word.add(r29, 1); r8 = %0; goto 4`. The declarations of the
variables and arrays follow the steps. A Python object that has no literal, such as a host function, is
printed as an external symbol, `@name`.
"""

__lazy_modules__ = ["json"]

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from itertools import groupby
from typing import assert_never

from tickwork.ir import nodes
from tickwork.ir.address_space import Growth, Segment
from tickwork.ir.nodes import Expression, Var
from tickwork.ir.operations import BOOL, INT, WORD, Type
from tickwork.ir.stream_formats import PrintFormat, ReadFormat
from tickwork.support.integers import format_abbreviated, format_decimal

# A variable or array with one of these names is quoted.
RESERVED_WORDS = frozenset(
    {
        "None",
        "call",
        "check",
        "goto",
        "kernel",
        "guard",
        "if",
        "jump",
        "load",
        "log",
        "print",
        "read",
        "stop",
        "store",
        "taken",
    }
)


def format_code(code: nodes.Code) -> str:
    """Return the text form of `code`."""
    return Printer().format_code(code)


def format_value(value: object, format_integer: Callable[[int], str] = format_abbreviated) -> str:
    """Return a guest's `value`, or a list of them, as text for users. `format_integer` converts integers."""
    if isinstance(value, list):
        return f"[{', '.join(format_value(item, format_integer) for item in value)}]"
    if isinstance(value, int) and not isinstance(value, Enum):
        return format_integer(value)
    if isinstance(value, str):
        return _quote_string(value)
    return "..." if value is ... else str(value)


class Printer:
    """Formats IR nodes, and collects the external symbols and arrays that they refer to."""

    def __init__(self) -> None:
        # The objects that were printed as `@name`, by name. The parser needs them.
        self.externals: dict[str, object] = {}
        self._external_names: dict[int, str] = {}
        self._external_counts: Counter[str] = Counter()
        self._array_names: dict[nodes.Array, str] = {}
        self._variable_names: dict[Var, str] = {}

    def format_code(self, code: nodes.Code) -> str:
        """Return a line for each step of `code`, followed by its declarations."""
        name_counts = Counter(variable.name for variable in code.variables)
        for variable in code.variables:
            suffix = f"#{variable.slot}" if name_counts[variable.name] > 1 else ""
            self._variable_names[variable] = _format_name(variable.name) + suffix
        lines = [self.format_step(code.get_step(address)) for address in range(len(code))]
        lines += self._format_declarations(code)
        return "".join(f"{line}\n" for line in lines)

    def format_step(self, step: nodes.Step) -> str:
        """Return the line for `step`."""
        attributes = [] if step.cost == 1 else [f"cost {step.cost}"]
        if step.reads_pc:
            attributes.append("reads_pc")
        if step.return_address is not None:
            attributes.append(f"call {step.return_address}")
        if step.is_return:
            attributes.append("return")
        label = f"{step.address} [{', '.join(attributes)}]" if attributes else str(step.address)
        clauses = [f"check {self._format_guard(check)}" for check in step.sanitizer_checks]
        clauses += map(self._format_action, step.actions)
        if step.writes:
            variables = self._format_list(variable for variable, _ in step.writes)
            values = ", ".join(self.format_expression(value, target.type) for target, value in step.writes)
            condition = " if taken" if step.has_conditional_writes else ""
            clauses.append(f"{variables} = {values}{condition}")
        elif step.has_conditional_writes:
            clauses.append("if taken")
        clauses.append(self._format_terminator(step.terminator))
        return f"{label}: {'; '.join(clauses)}"

    def format_expression(self, expression: Expression, implied_type: Type = INT) -> str:
        """Return `expression` as text. A constant gets a type suffix unless it has the `implied_type`."""
        match expression:
            case Var(name):
                return self._variable_names.get(expression) or _format_name(name)
            case nodes.Const(value, constant_type):
                literal = self._format_constant(value)
                return literal if constant_type is implied_type else f"{literal}:{constant_type}"
            case nodes.Temp(number):
                return f"%{number}"
            case nodes.Apply(operation, operands):
                is_builtin = operation.is_native
                name = (
                    operation.qualified_name if is_builtin else self._name_external(operation, operation.name)
                )
                arguments = map(self.format_expression, operands, operation.operand_types, strict=True)
                return f"{name}({', '.join(arguments)})"
        assert_never(expression)

    def _format_constant(self, value: object) -> str:
        """Return the literal for `value`, or an external symbol if it has none."""
        if isinstance(value, int):
            return format_decimal(int(value))
        if value is None or type(value) in (str, bytes):
            return ascii(value)
        return self._name_external(value, getattr(value, "name", type(value).__name__))

    def _name_external(self, value: object, name: str) -> str:
        """Return the symbol for `value`. A new one is `name`, with a suffix if that is already in use."""
        if id(value) not in self._external_names:
            index = self._external_counts[name]
            self._external_counts[name] += 1
            symbol = _format_name(name) + (f"#{index}" if index else "")
            self._external_names[id(value)] = symbol
            self.externals[symbol] = value
        return f"@{self._external_names[id(value)]}"

    def _name_array(self, array: nodes.Array) -> str:
        """Return the symbol for `array`, and record it for the declarations."""
        if array not in self._array_names:
            is_duplicate = any(other.name == array.name for other in self._array_names)
            self._array_names[array] = _format_name(array.name) + (f"#{array.slot}" if is_duplicate else "")
        return self._array_names[array]

    def _format_list(self, expressions: Iterable[Expression | None], implied_type: Type = INT) -> str:
        """Return those of `expressions` that are not None, separated by commas."""
        return ", ".join(self.format_expression(item, implied_type) for item in expressions if item)

    def _format_action(self, action: nodes.Action) -> str:
        """Return the clause for `action`."""
        to_text = self.format_expression
        match action:
            case nodes.Let(result, value):
                return f"{to_text(result)} = {to_text(value)}"
            case nodes.GuardedLet(let, conditions, fallback):
                conditions_text = self._format_list(conditions, BOOL)
                return f"{self._format_action(let)} if {conditions_text} else {to_text(fallback)}"
            case nodes.Guard():
                return f"guard {self._format_guard(action)}"
            case nodes.ArrayLoad(result, array, index):
                return f"{to_text(result)} = {self._name_array(array)}[{to_text(index, WORD)}]"
            case nodes.ArrayStore(array, index, values):
                elements = f"{self._name_array(array)}[{to_text(index, WORD)}...]"
                return f"{elements} = {self._format_list(values)}" if values else elements
            case nodes.Load(result, address, shadow, likely_shadow):
                hint = "" if likely_shadow is None else f" likely {likely_shadow}"
                results = self._format_list((result, shadow, action.origin))
                return f"{results} = load {to_text(address, WORD)}{_format_access_shape(action)}{hint}"
            case nodes.Store(address, value, new_shadow):
                suffix = f", {self._format_list((new_shadow, action.origin))}" if new_shadow else ""
                return (
                    f"store {self._format_list((address, value), WORD)}{suffix}{_format_access_shape(action)}"
                )
            case nodes.Read(result, read_format):
                suffix = "" if read_format is ReadFormat.NUMBER else f" as {read_format}"
                return f"{to_text(result)} = read {result.type}{suffix}"
            case nodes.Print(value, text, print_format, byte_count):
                suffix = "" if print_format is PrintFormat.DECIMAL else f" as {print_format}"
                suffix += f", {to_text(byte_count)}" if byte_count else ""
                return "print " + (f"{to_text(value)}, " if value else "") + _quote_string(text) + suffix
            case nodes.Log(text, value):
                return f"log {_quote_string(text)}" + (f", {to_text(value)}" if value else "")
            case nodes.HostCall(result, function, arguments):
                symbol = self._name_external(function, function.__name__)
                return f"{to_text(result)} = call {result.type} {symbol}({self._format_list(arguments)})"
            case nodes.KernelCall(condition, kernel, arguments):
                symbol = self._name_external(kernel, kernel.name)
                return f"kernel {symbol}({self._format_list(arguments)}) if {to_text(condition, BOOL)}"
        assert_never(action)

    def _format_guard(self, guard: nodes.Guard) -> str:
        """Return the condition of `guard`, followed by what it reports on failure."""
        text = self.format_expression(guard.condition, BOOL)
        if guard.stop_reason != nodes.Guard._field_defaults["stop_reason"]:
            text += f" else {self._format_terminator(guard.stop_reason)}"
        if guard.reported_value:
            text += f" report {self.format_expression(guard.reported_value)}"
        return text

    def _format_terminator(self, terminator: nodes.Terminator) -> str:
        """Return the clause for `terminator`."""
        match terminator:
            case nodes.Goto(target):
                return f"goto {target}"
            case nodes.Branch(condition, taken, not_taken):
                return f"if {self.format_expression(condition, BOOL)} goto {taken} else {not_taken}"
            case nodes.IndirectJump(target, likely_targets):
                text = f"jump {self.format_expression(target, WORD)}"
                return f"{text} likely {', '.join(map(str, likely_targets))}" if likely_targets else text
            case nodes.StopReason(status, reason, hint, hangs):
                text = f"stop {status} {_quote_string(reason)}"
                if hint is not None:
                    text += f" hint {_quote_string(hint)}"
                if terminator.cause:
                    text += f" cause {terminator.cause}"
                return f"{text} hangs" if hangs else text
        assert_never(terminator)

    def _format_declarations(self, code: nodes.Code) -> Iterator[str]:
        """Yield the lines that declare the variables and options of `code`, and the arrays printed so far."""
        groups = groupby(code.variables, lambda variable: (variable.transient, variable.type))
        for (is_transient, variable_type), variables in groups:
            keyword = "var transient" if is_transient else "var"
            yield f"{keyword} {variable_type} {self._format_list(variables)}"
        for array, name in self._array_names.items():
            suffix = f" fixed {array.element_type}" if array.is_fixed else ""
            yield f"array {name} slot {array.slot} start {array.start} capacity {array.capacity}{suffix}"
        if code.address_space:
            yield from map(_format_segment, code.address_space.segments)
        if code.holds_objects:
            yield "option holds_objects"
        if code.has_shadow_memory:
            yield "option shadow_memory"


def _format_access_shape(access: nodes.Load | nodes.Store) -> str:
    """Return the width, extension and alignment of `access`, where they differ from those of a word."""
    text = "" if access.width == 4 else f" width {access.width}"
    if isinstance(access, nodes.Load) and not access.is_signed:
        text += " unsigned"
    return text if access.alignment == access.width else f"{text} align {access.alignment}"


def _format_segment(segment: Segment) -> str:
    """Return the line that declares `segment`."""
    attributes = {
        "read_only": not segment.is_writable,
        f"grows up {segment.max_end:#x}": segment.growth is Growth.UP,
        "grows down": segment.growth is Growth.DOWN,
        "uninitialized": not segment.is_initialized,
        "device": segment.is_device,
        "polled": segment.is_polled,
    }
    declaration = f"segment {_quote_string(segment.name)} {segment.start:#x} {segment.end:#x}"
    return " ".join([declaration, *(attribute for attribute, is_set in attributes.items() if is_set)])


def _format_name(name: str) -> str:
    """Return `name` itself if it is a plain identifier, and otherwise in quotes after a `$`."""
    is_identifier = name.isascii() and name.replace("@", "_").replace(".", "_").isidentifier()
    is_plain = is_identifier and name[0] not in "@." and ".." not in name and not name.endswith(".")
    return name if is_plain and name not in RESERVED_WORDS else f"${_quote_string(name)}"


def _quote_string(text: str) -> str:
    """Return `text` as a JSON string."""
    return json.dumps(text, ensure_ascii=False)
