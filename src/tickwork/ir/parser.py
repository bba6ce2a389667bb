"""Parses the IR's text form by recursive descent. `docs/ir.md` has the grammar.

Declarations are parsed first, so they may appear before or after the steps. Expressions are type-checked but
not folded, so parsing printed code yields equal steps.
"""

import ast
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tickwork.ir import nodes
from tickwork.ir.address_space import AddressSpace, Growth, Segment
from tickwork.ir.float_operations import FLOAT_OPERATIONS
from tickwork.ir.nodes import Apply, Const, Expression, Step, Temp, Var
from tickwork.ir.operations import BOOL, INT, NO_WRAP_OPERATIONS, OPERATIONS, WORD, Operation, Type
from tickwork.ir.stream_formats import PrintFormat, ReadFormat
from tickwork.ir.verifier import get_access_type, verify_step
from tickwork.support.integers import parse_decimal_digits

_STRING = r'"(?:[^"\\]|\\.)*"'
_LITERAL = rf"None|b?(?:{_STRING}|'(?:[^'\\]|\\.)*')"
_INTEGER = r"0x[0-9a-f]+|-?[0-9]+"
_TEMPORARY = r"%[0-9]+"
# A suffix such as `#2` distinguishes symbols that have the same name.
_NAME = rf"(?:[A-Za-z_](?:\.?[A-Za-z0-9_@])*|\${_STRING})(?:#[0-9]+)?"
_EXTERNAL = rf"@{_NAME}"
# The lookahead keeps the `b` of a bytes literal from being matched as a name.
_TOKEN = re.compile(rf"//.*|(?!b['\"]){_NAME}|{_LITERAL}|{_INTEGER}|{_TEMPORARY}|{_EXTERNAL}|\.\.\.|\S")

_OPERATIONS_BY_NAME = {
    operation.qualified_name: operation
    for table in (OPERATIONS, NO_WRAP_OPERATIONS, FLOAT_OPERATIONS)
    for operation in table.values()
}


class IrSyntaxError(ValueError):
    """The text is not valid IR. The message names the line."""


@dataclass
class ParsedCode:
    """A program that was parsed from text. It implements `nodes.Code`."""

    steps: list[Step] = field(default_factory=list)
    variables: tuple[Var, ...] = ()
    holds_objects: bool = False
    has_shadow_memory: bool = False
    address_space: AddressSpace | None = None

    def __len__(self) -> int:
        return len(self.steps)

    def get_step(self, address: int) -> Step:
        """Return the step at `address`."""
        return self.steps[address]


def parse_code(text: str, externals: Mapping[str, object] | None = None) -> ParsedCode:
    """Parse and verify the program in `text`, or raise an `IrSyntaxError`.

    `externals` has the object for each symbol `@name`, by name. `Printer.externals` is such a mapping.
    """
    parser = _Parser(externals or {})
    step_lines = []
    for line_number, line in enumerate(text.split("\n"), 1):
        tokens = [token for token in _TOKEN.findall(line) if not token.startswith("//")]
        if tokens and tokens[0].isdigit():
            step_lines.append((line_number, tokens))
        elif tokens:
            with parser.enter_line(line_number, tokens):
                parser.parse_declaration()
    for line_number, tokens in step_lines:
        with parser.enter_line(line_number, tokens):
            parser.parse_step()
    return parser.code


class _Parser:
    """A parser with one method per grammar rule. Each raises `ValueError` or `TypeError` on bad input."""

    def __init__(self, externals: Mapping[str, object]) -> None:
        self.code = ParsedCode()
        self._externals: Mapping[str, Any] = {f"@{name}": value for name, value in externals.items()}
        self._variables: dict[str, Var] = {}
        self._arrays: dict[str, nodes.Array] = {}
        self._temporaries: dict[str, Temp] = {}
        self._tokens: list[str] = []
        self._position = 0

    @contextmanager
    def enter_line(self, line_number: int, tokens: list[str]) -> Iterator[None]:
        """Parse `tokens` in this context, require that all are consumed, and add `line_number` to errors."""
        self._tokens = tokens
        self._position = 0
        try:
            yield
            self._expect_match("", "the end of the line")
        except (ValueError, TypeError, SyntaxError) as error:
            raise IrSyntaxError(f"line {line_number}: {error}") from None

    # Tokens

    def _peek_token(self, offset: int = 0) -> str:
        """Return the token at `offset` from the current one, or an empty string at the end of the line."""
        index = self._position + offset
        return self._tokens[index] if index < len(self._tokens) else ""

    def _accept_token(self, token: str) -> bool:
        """Consume the current token if it equals `token`, and return whether it did."""
        if self._peek_token() != token:
            return False
        self._position += 1
        return True

    def _expect_token(self, token: str) -> None:
        """Consume the current token, which must equal `token`."""
        self._expect_match(re.escape(token), f"`{token}`")

    def _expect_match(self, pattern: str, description: str) -> str:
        """Consume and return the current token, which must match `pattern`. The error has `description`."""
        token = self._peek_token()
        if not re.fullmatch(pattern, token):
            actual = f"`{token}`" if token else "the end of the line"
            raise ValueError(f"expected {description}, but found {actual}")
        self._position += 1
        return token

    def _parse_symbol[T](self, symbols: Mapping[str, T], kind: str) -> T:
        """Consume a token and return its entry in `symbols`. The error calls it a `kind`."""
        token = self._expect_match(".+", f"the {kind}")
        if token not in symbols:
            raise ValueError(f"unknown {kind} `{token}`")
        return symbols[token]

    def _parse_new_name(self, symbols: Mapping[str, object], pattern: str = _NAME) -> str:
        """Consume and return a token that matches `pattern` and is not yet in `symbols`."""
        token = self._expect_match(pattern, "a name")
        if token in symbols:
            raise ValueError(f"`{token}` is defined twice")
        return token

    def _parse_integer(self) -> int:
        token = self._expect_match(_INTEGER, "an integer")
        if token.startswith("0x"):
            return int(token, 16)
        return -parse_decimal_digits(token[1:]) if token.startswith("-") else parse_decimal_digits(token)

    def _parse_attribute(self, keyword: str, default: int) -> int:
        """Parse `keyword` and an integer, or return `default` if the current token is another."""
        return self._parse_integer() if self._accept_token(keyword) else default

    def _parse_string(self) -> str:
        return str(json.loads(self._expect_match(_STRING, "a string")))

    def _parse_type(self) -> Type:
        return self._parse_symbol({member.value: member for member in Type}, "type")

    def _parse_list[T](self, parse_item: Callable[[], T]) -> tuple[T, ...]:
        """Call `parse_item` for one or more items that are separated by commas."""
        items = [parse_item()]
        while self._accept_token(","):
            items.append(parse_item())
        return tuple(items)

    # Declarations

    def parse_declaration(self) -> None:
        """Parse a line that declares variables, an array, a segment or an option."""
        keyword = self._expect_match("var|array|segment|option", "a step or a declaration")
        if keyword == "var":
            is_transient = self._accept_token("transient")
            variable_type = self._parse_type()
            self._parse_list(lambda: self._declare_variable(variable_type, is_transient))
            self.code.variables = tuple(self._variables.values())
        elif keyword == "array":
            token = self._parse_new_name(self._arrays)
            numbers = []
            for attribute in ("slot", "start", "capacity"):
                self._expect_token(attribute)
                numbers.append(self._parse_integer())
            slot, start, capacity = numbers
            is_fixed = bool(self._accept_token("fixed"))
            element_type = self._parse_type() if is_fixed else INT
            self._arrays[token] = nodes.Array(
                _decode_name(token), slot, start, capacity, is_fixed, element_type
            )
        elif keyword == "segment":
            segments = self.code.address_space.segments if self.code.address_space else ()
            self.code.address_space = AddressSpace([*segments, self._parse_segment()])
        elif self._expect_match("holds_objects|shadow_memory", "an option") == "holds_objects":
            self.code.holds_objects = True
        else:
            self.code.has_shadow_memory = True

    def _parse_segment(self) -> Segment:
        segment = Segment(self._parse_string(), self._parse_integer(), self._parse_integer())
        is_writable = not self._accept_token("read_only")
        growth = Growth.NONE
        if self._accept_token("grows"):
            growth = Growth(self._expect_match("up|down", "a direction"))
        return segment._replace(
            is_writable=is_writable,
            growth=growth,
            max_end=self._parse_integer() if growth is Growth.UP else 0,
            is_initialized=not self._accept_token("uninitialized"),
            is_device=self._accept_token("device"),
            is_polled=self._accept_token("polled"),
        )

    def _declare_variable(self, variable_type: Type, is_transient: bool) -> Var:
        """Parse a name, and declare it in the next slot with `variable_type` and `is_transient`."""
        token = self._parse_new_name(self._variables)
        self._variables[token] = Var(_decode_name(token), len(self._variables), variable_type, is_transient)
        return self._variables[token]

    # Steps

    def parse_step(self) -> None:
        """Parse a line that holds the next step, verify the step, and append it to the code."""
        address = len(self.code)
        self._expect_match(str(address), f"the address {address}")
        cost = 1
        reads_pc = False
        return_address = None
        is_return = False
        if self._accept_token("["):
            if self._accept_token("cost"):
                cost = self._parse_integer()
                self._accept_token(",")
            reads_pc = self._accept_token("reads_pc")
            self._accept_token(",")
            if self._accept_token("call"):
                return_address = self._parse_integer()
            else:
                is_return = self._accept_token("return")
            self._expect_token("]")
        self._expect_token(":")

        self._temporaries = {}
        checks = []
        while self._accept_token("check"):
            checks.append(self._parse_guard())
            self._expect_token(";")
        actions = []
        while action := self._parse_action():
            actions.append(action)
            self._expect_token(";")
        writes = self._parse_writes() if self._peek_token(1) in ("=", ",") else ()
        has_conditional_writes = self._peek_token(1) == "taken"
        if has_conditional_writes:
            self._expect_token("if")
            self._expect_token("taken")
        if writes or has_conditional_writes:
            self._expect_token(";")
        step = Step(
            address=address,
            actions=tuple(actions),
            writes=writes,
            terminator=self._parse_terminator(has_conditional_writes),
            cost=cost,
            reads_pc=reads_pc,
            sanitizer_checks=tuple(checks),
            return_address=return_address,
            is_return=is_return,
        )
        verify_step(step)
        self.code.steps.append(step)

    def _parse_stream_format[Format: (PrintFormat, ReadFormat)](self, default: Format) -> Format:
        """Parse `as` and the name of a format, or return `default` if there is no `as`."""
        if not self._accept_token("as"):
            return default
        for stream_format in type(default):
            if self._accept_token(stream_format):
                return stream_format
        self._expect_token(default)
        return default

    def _parse_action(self) -> nodes.Action | None:
        """Parse an action, or return None if the current token does not start one."""
        if self._peek_token().startswith("%"):
            return self._parse_definition()
        if self._accept_token("guard"):
            return self._parse_guard()
        if self._accept_token("store"):
            address = self._parse_expression(WORD)
            self._expect_token(",")
            value = self._parse_expression(WORD)
            shadow = self._parse_optional_expression(",")
            origin = self._parse_optional_expression(",")
            width = self._parse_attribute("width", 4)
            return nodes.Store(address, value, shadow, width, self._parse_attribute("align", width), origin)
        if self._accept_token("print"):
            if self._peek_token(1) == ";":
                return nodes.Print(None, self._parse_string())
            value = self._parse_expression()
            self._expect_token(",")
            text = self._parse_string()
            print_format = self._parse_stream_format(PrintFormat.DECIMAL)
            return nodes.Print(value, text, print_format, self._parse_optional_expression(","))
        if self._accept_token("kernel"):
            kernel = self._parse_symbol(self._externals, "external symbol")
            arguments = self._parse_arguments()
            self._expect_token("if")
            return nodes.KernelCall(self._parse_expression(BOOL), kernel, arguments)
        if self._accept_token("log"):
            return nodes.Log(self._parse_string(), self._parse_optional_expression(","))
        if self._peek_token(1) == "[":
            array, index = self._parse_array_element()
            self._expect_token("...")
            self._expect_token("]")
            values = self._parse_list(self._parse_expression) if self._accept_token("=") else ()
            return nodes.ArrayStore(array, index, values)
        return None

    def _parse_definition(self) -> nodes.Action:
        """Parse an action that defines a temporary. The right side determines its type."""
        name = self._parse_new_name(self._temporaries, _TEMPORARY)
        shadow_name = self._parse_new_name(self._temporaries, _TEMPORARY) if self._accept_token(",") else None
        origin_name = self._parse_new_name(self._temporaries, _TEMPORARY) if self._accept_token(",") else None
        self._expect_token("=")
        if shadow_name or self._peek_token() == "load":
            self._expect_token("load")
            address = self._parse_expression(WORD)
            width = self._parse_attribute("width", 4)
            return nodes.Load(
                result=self._define_temporary(name, get_access_type(width)),
                address=address,
                width=width,
                is_signed=not self._accept_token("unsigned"),
                alignment=self._parse_attribute("align", width),
                likely_shadow=self._parse_integer() if self._accept_token("likely") else None,
                shadow=self._define_temporary(shadow_name, INT) if shadow_name else None,
                origin=self._define_temporary(origin_name, INT) if origin_name else None,
            )
        if self._accept_token("read"):
            return nodes.Read(
                self._define_temporary(name, self._parse_type()), self._parse_stream_format(ReadFormat.NUMBER)
            )
        if self._accept_token("call"):
            result_type = self._parse_type()
            function = self._parse_symbol(self._externals, "external symbol")
            arguments = self._parse_arguments()
            result = self._define_temporary(name, result_type)
            return nodes.HostCall(result, function, arguments, getattr(function, "fast_paths", ()))
        if self._peek_token(1) == "[":
            array, index = self._parse_array_element()
            self._expect_token("]")
            return nodes.ArrayLoad(self._define_temporary(name, array.element_type), array, index)
        value = self._parse_expression()
        if not self._accept_token("if"):
            return nodes.Let(self._define_temporary(name, value.type), value)
        conditions = self._parse_list(lambda: self._parse_expression(BOOL))
        self._expect_token("else")
        fallback = self._parse_expression()
        return nodes.GuardedLet(
            nodes.Let(self._define_temporary(name, value.type), value), conditions, fallback
        )

    def _define_temporary(self, name: str, result_type: Type) -> Temp:
        """Make the temporary `name`, of `result_type`, available to the rest of the step."""
        self._temporaries[name] = Temp(int(name[1:]), result_type)
        return self._temporaries[name]

    def _parse_arguments(self) -> tuple[Expression, ...]:
        """Parse the arguments of a call, with their parentheses."""
        self._expect_token("(")
        arguments = () if self._peek_token() == ")" else self._parse_list(self._parse_expression)
        self._expect_token(")")
        return arguments

    def _parse_array_element(self) -> tuple[nodes.Array, Expression]:
        """Parse an array's name, the opening bracket and the index."""
        array = self._parse_symbol(self._arrays, "array")
        self._expect_token("[")
        return array, self._parse_expression(WORD)

    def _parse_guard(self) -> nodes.Guard:
        guard = nodes.Guard(self._parse_expression(BOOL))
        if self._accept_token("else"):
            self._expect_token("stop")
            guard = guard._replace(stop_reason=self._parse_stop_reason())
        return guard._replace(reported_value=self._parse_optional_expression("report"))

    def _parse_writes(self) -> tuple[tuple[Var, Expression], ...]:
        writes: list[tuple[Var, Expression]] = []
        for variable in self._parse_list(lambda: self._parse_symbol(self._variables, "variable")):
            self._expect_token("," if writes else "=")
            writes.append((variable, self._parse_expression(variable.type)))
        return tuple(writes)

    def _parse_terminator(self, has_conditional_writes: bool) -> nodes.Terminator:
        """Parse a terminator, which must be a branch if the step `has_conditional_writes`."""
        keyword = self._expect_match("goto|if|jump|stop", "a terminator")
        if has_conditional_writes and keyword != "if":
            raise ValueError(f"`if taken` requires a branch, but found `{keyword}`")
        if keyword == "goto":
            return nodes.Goto(self._parse_integer())
        if keyword == "stop":
            return self._parse_stop_reason()
        if keyword == "jump":
            target = self._parse_expression(WORD)
            likely_targets = self._parse_list(self._parse_integer) if self._accept_token("likely") else ()
            return nodes.IndirectJump(target, likely_targets)
        condition = self._parse_expression(BOOL)
        self._expect_token("goto")
        taken = self._parse_integer()
        self._expect_token("else")
        not_taken = self._parse_integer()
        return nodes.Branch(condition, taken, not_taken, has_conditional_writes)

    def _parse_stop_reason(self) -> nodes.StopReason:
        status = self._parse_symbol({member.value: member for member in nodes.Status}, "status")
        reason = self._parse_string()
        hint = self._parse_string() if self._accept_token("hint") else None
        causes = {member.value: member for member in nodes.FaultCause}
        cause = self._parse_symbol(causes, "cause") if self._accept_token("cause") else None
        return nodes.StopReason(status, reason, hint, self._accept_token("hangs"), cause=cause)

    # Expressions

    def _parse_optional_expression(self, prefix: str) -> Expression | None:
        """Parse the token `prefix` and an expression, or return None if the current token is another."""
        return self._parse_expression() if self._accept_token(prefix) else None

    def _parse_expression(self, implied_type: Type = INT) -> Expression:
        """Parse an expression. A constant without a type suffix has the `implied_type`."""
        token = self._peek_token()
        if self._peek_token(1) == "(":
            return self._parse_application()
        if token.startswith("%"):
            return self._parse_symbol(self._temporaries, "temporary")
        if token.startswith("@"):
            value = self._parse_symbol(self._externals, "external symbol")
        elif re.fullmatch(_INTEGER, token):
            value = self._parse_integer()
        elif re.fullmatch(_LITERAL, token):
            value = ast.literal_eval(self._expect_match(_LITERAL, "a literal"))
        else:
            return self._parse_symbol(self._variables, "variable")
        return Const(value, self._parse_type() if self._accept_token(":") else implied_type)

    def _parse_application(self) -> Apply:
        name = self._peek_token()
        operation = self._parse_symbol(
            self._externals if name[0] == "@" else _OPERATIONS_BY_NAME, "operation"
        )
        if not isinstance(operation, Operation):
            raise TypeError(f"`{name}` is not an operation")
        operands: list[Expression] = []
        for expected_type in operation.operand_types:
            self._expect_token("," if operands else "(")
            operand = self._parse_expression(expected_type)
            # A host operation accepts operands of any type.
            if operation.is_native and operand.type is not expected_type:
                position = len(operands) + 1
                raise TypeError(
                    f"operand {position} of `{name}` has the type {operand.type}, not {expected_type}"
                )
            operands.append(operand)
        self._expect_token(")")
        return Apply(operation, tuple(operands))


def _decode_name(token: str) -> str:
    """Return the name that `token` stands for, without quotes and without a suffix such as `#2`."""
    name = re.sub(r"#[0-9]+$", "", token)
    return str(json.loads(name[1:])) if name.startswith("$") else name
