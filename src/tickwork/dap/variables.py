"""The scopes and variables of one stop."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from tickwork.dap.frames import StackEntry
from tickwork.dap.transport import JsonObject
from tickwork.debugger import Debugger
from tickwork.errors import UsageError
from tickwork.ir.operations import WORD_MASK, fits_word

_MAX_CHILDREN = 1000
_WORD_BYTES = 4


class Variable(NamedTuple):
    """A named `value`. `expression` denotes it in the debugger, unless it can be neither set nor watched."""

    name: str
    value: object
    expression: str | None = None
    # If present, this is shown in place of the value.
    text: str | None = None
    # The memory that it consists of, for a data symbol.
    addresses: range | None = None


type VariableLister = Callable[[], Iterable[Variable]]


class VariableTable:
    """Numbers the containers of `debugger`'s variables. A container's contents are read at each request."""

    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._listers: list[VariableLister] = []

    def describe_scopes(self, entry: StackEntry) -> list[JsonObject]:
        """Return the protocol's `Scope` for each group of variables in the frame `entry`."""
        debugger = self._debugger
        listers: dict[str, VariableLister] = {}
        if entry.level == 0:
            for index, group in enumerate(debugger.list_register_groups()):
                listers[group.title] = partial(self._iterate_registers, index)
            if debugger.stack(0):
                listers = {"Stack": self._iterate_operands} | listers
        elif entry.frame.locals:
            listers["Locals"] = lambda: (Variable(name, value) for name, value in entry.frame.locals.items())
        if debugger.is_byte_addressed:
            listers["Stack frame"] = partial(self._iterate_stack_slots, entry.level)
            listers["Data"] = self._iterate_data_symbols
        listers["Run"] = self._iterate_counters
        return [
            {"name": title, "variablesReference": self._add_lister(lister), "expensive": False}
            for title, lister in listers.items()
        ]

    def list_variables(self, reference: int) -> list[Variable]:
        """Return the first variables of the container `reference`, or raise `UsageError`."""
        if not 1 <= reference <= len(self._listers):
            raise UsageError(f"no variable has the reference {reference}")
        variables = list(islice(self._listers[reference - 1](), _MAX_CHILDREN + 1))
        if len(variables) > _MAX_CHILDREN:
            variables[-1] = Variable("...", None, text=f"only the first {_MAX_CHILDREN} entries are shown")
        return variables

    def get_variable(self, reference: int, name: str) -> Variable:
        """Return the variable `name` in the container `reference`, or raise `UsageError`."""
        for variable in self.list_variables(reference):
            if variable.name == name:
                return variable
        raise UsageError(f"the container {reference} has no variable `{name}`")

    def describe_value(self, variable: Variable, base: str, text_key: str = "value") -> JsonObject:
        """Return the text of `variable` in `base` under `text_key`, with its children and its memory."""
        value = variable.value
        text = variable.text or self._debugger.format_value(value, base, brief=True)
        description: JsonObject = {text_key: text, "variablesReference": 0}
        if variable.addresses or (isinstance(value, dict | list) and value):
            description["variablesReference"] = self._add_lister(partial(self._iterate_children, variable))
        # Any word may be a pointer.
        if self._debugger.memory is not None and isinstance(value, int) and fits_word(value):
            description["memoryReference"] = f"{value & WORD_MASK:#x}"
        return description

    def _add_lister(self, lister: VariableLister) -> int:
        self._listers.append(lister)
        return len(self._listers)

    def _iterate_registers(self, group_index: int) -> Iterator[Variable]:
        uninitialized_names = self._debugger.get_uninitialized_names()
        for name, value in self._debugger.list_register_groups()[group_index].values.items():
            yield Variable(name, value, name, "uninitialized" if name in uninitialized_names else None)

    def _iterate_operands(self) -> Iterator[Variable]:
        stack = self._debugger.program.assembly.debug_info.operand_stack
        assert stack
        values, _ = self._debugger.stack(_MAX_CHILDREN + 1) or ([], 0)
        for depth, value in enumerate(values):
            yield Variable(stack.get_entry_name(depth), value, stack.get_entry_name(depth))

    def _iterate_stack_slots(self, level: int) -> Iterator[Variable]:
        for stack_frame in self._debugger.list_stack_frames(level + 1, _MAX_CHILDREN + 1)[level:]:
            for address, value, saved_register, is_uninitialized in stack_frame.slots:
                name = f"{address:#010x} (saved {saved_register})" if saved_register else f"{address:#010x}"
                yield Variable(name, value, f"[{address:#x}]", "uninitialized" if is_uninitialized else None)

    def _iterate_data_symbols(self) -> Iterator[Variable]:
        debugger = self._debugger
        for name in dict.fromkeys(debugger.get_data_symbols()):
            addresses = debugger.program.assembly.debug_info.find_data_range(name)
            # An executable has symbols that are not mapped, or that no expression can name.
            with suppress(UsageError):
                if addresses and len(addresses) == _WORD_BYTES and addresses.start % _WORD_BYTES == 0:
                    expression = f"[{addresses.start:#x}]"
                    yield Variable(name, debugger.evaluate(expression), expression)
                elif addresses:
                    yield Variable(name, addresses.start, name, debugger.format_expression(name), addresses)

    def _iterate_counters(self) -> Iterator[Variable]:
        debugger = self._debugger
        yield Variable("steps", None, text=debugger.format_value(debugger.steps, brief=True))
        if debugger.pc is not None:
            yield Variable("pc", debugger.pc, "pc", debugger.format_expression("pc"))
        if debugger.format_model_summary():
            for model_name, counts in debugger.result().models.items():
                for name, count in counts.items():
                    if not isinstance(count, Mapping | list):
                        yield Variable(f"{model_name}.{name}", None, text=str(count))

    def _iterate_children(self, parent: Variable) -> Iterator[Variable]:
        """Yield the words or bytes of the data symbol `parent`, or the entries of its dictionary or list."""
        if addresses := parent.addresses:
            has_words = addresses.start % _WORD_BYTES == 0 and len(addresses) % _WORD_BYTES == 0
            for index, address in enumerate(addresses[::_WORD_BYTES] if has_words else addresses):
                expression = f"[{address:#x}]" if has_words else f"ubyte[{address:#x}]"
                yield Variable(f"[{index}]", self._debugger.evaluate(expression), expression)
        elif isinstance(parent.value, dict):
            for key, value in parent.value.items():
                name = f"[{self._debugger.format_value(key, brief=True)}]"
                yield Variable(name, value, parent.expression and parent.expression + name)
        elif isinstance(parent.value, list):
            yield from (Variable(f"[{index}]", value) for index, value in enumerate(parent.value))
