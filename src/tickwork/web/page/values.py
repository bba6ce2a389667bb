"""A run's values for the State and Memory panes, each with whether the last command changed it."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import chain, islice
from typing import Literal, TypedDict

from tickwork.debugger import Debugger, Frame
from tickwork.ir.operations import WORD_MASK
from tickwork.support.integers import format_approximate_count, format_quantity
from tickwork.web.page import files
from tickwork.web.page.files import FileLocation

_MAX_NAMED_VALUES = 300
_MAX_STACK_VALUES = 24
_MAX_FRAMES = 12

type NumberBase = Literal["decimal", "unsigned", "hex", "binary"]


class ValueView(TypedDict):
    """One cell of a value grid. `expression` names the value in the debugger, unless it is a caller's."""

    name: str
    alias: str | None
    text: str
    expression: str | None
    isChanged: bool
    isUninitialized: bool


class ValueGroup(TypedDict):
    """A section of the State pane. For a caller, `function` is its name and `location` its call site.

    `isUnused` marks a further group of registers that all hold 0.
    """

    title: str
    isStack: bool
    isUnused: bool
    function: str | None
    location: FileLocation | None
    values: list[ValueView]
    footer: str | None


class ValueViews:
    """Formats the values of `debugger`, and compares them with a baseline from before the last command."""

    def __init__(self, debugger: Debugger, aliases: Mapping[str, str]) -> None:
        """`aliases` maps register names to the program's names for them."""
        self._debugger = debugger
        self._aliases = aliases
        # The addresses of the words that the Memory pane shows.
        self.visible_addresses: list[int] = []
        # The addresses of the words that the Stack pane shows.
        self.stack_addresses: list[int] = []
        # The values before the last command, as text, because a dictionary may be modified in place.
        self._baseline: dict[Hashable, str] | None = None

    def save_baseline(self) -> None:
        """Record the current values, against which later ones count as changed."""
        values = {key: value for key, _, value in (*self._iterate_named_values(), *self._iterate_stack())}
        if (memory := self._debugger.memory) is not None:
            values |= {address: memory[address] for address in self.visible_addresses + self.stack_addresses}
        self._baseline = {
            key: self._debugger.format_value(value, brief=True) for key, value in values.items()
        }

    def create_groups(self, base: NumberBase) -> list[ValueGroup]:
        """Return the groups of the State pane: the stack, the registers or locals, and each caller."""
        debugger = self._debugger
        frames = debugger.frames(_MAX_FRAMES)
        stack = debugger.stack(0)
        groups = [] if stack is None else [self._create_stack_group(stack[1], base)]
        further_groups: list[ValueGroup] = []
        if debugger.is_byte_addressed:
            general_group, *further_groups = self._create_register_groups(base)
            groups.append(general_group)
        elif (values := self._create_named_values(base)) or stack is None:
            has_locals = debugger.program.assembly.call_depth_variable is not None
            groups.append(_create_group("This call" if has_locals else "Registers", values))
        groups += (self._create_caller_group(frame, base) for frame in frames[1:])
        if frames and (hidden_count := debugger.depth + 1 - len(frames)) > 0:
            groups[-1]["footer"] = f"and {format_quantity(hidden_count, 'call')} before those"
        return groups + further_groups

    def create_words(self, first_address: int, word_count: int, base: NumberBase) -> list[ValueView]:
        """Return `word_count` memory words from `first_address`, formatted in `base`."""
        memory = self._debugger.memory
        assert memory is not None
        self.visible_addresses = [(first_address + offset) & WORD_MASK for offset in range(word_count)]
        return [
            self._create_value(address, f"[{address:#x}]", memory[address], base, memory.is_garbage(address))
            | {"name": f"{address:#06x}"}
            for address in self.visible_addresses
        ]

    def has_word_changed(self, address: int) -> bool:
        """Return whether the last command has changed the visible word at `address`."""
        memory = self._debugger.memory
        return memory is not None and self._has_changed(address, memory[address])

    def _create_named_values(self, base: NumberBase) -> list[ValueView]:
        """Return the registers or the locals, in `base`."""
        uninitialized_names = self._debugger.get_uninitialized_names()
        return [
            self._create_value(key, name, value, base, name in uninitialized_names)
            for key, name, value in self._iterate_named_values()
        ]

    def _create_register_groups(self, base: NumberBase) -> Iterator[ValueGroup]:
        """Yield the machine's groups of registers, in `base`. The first one also has the program counter."""
        for index, (title, registers) in enumerate(self._debugger.list_register_groups()):
            values = [self._create_value((0, name), name, value, base) for name, value in registers.items()]
            if index == 0 and (pc := self._debugger.pc) is not None:
                values.append(self._create_value(None, "pc", pc, "hex"))
            is_unused = index > 0 and not any(registers.values())
            yield _create_group(title, values) | {"isUnused": is_unused}

    def _create_stack_group(self, stack_size: int, base: NumberBase) -> ValueGroup:
        values = [self._create_value(key, name, value, base) for key, name, value in self._iterate_stack()]
        footer = None if values else "The stack is empty."
        if stack_size > len(values):
            footer = f"{format_approximate_count(stack_size - len(values))} more below"
        return _create_group("Stack", values, footer) | {"isStack": True}

    def _create_caller_group(self, frame: Frame, base: NumberBase) -> ValueGroup:
        values = [
            self._create_value(None, name, value, base) | {"expression": None}
            for name, value in islice(frame.locals.items(), _MAX_NAMED_VALUES)
        ]
        location = files.get_location(frame.call_site, self._debugger.program)
        return _create_group("Called from", values) | {"location": location, "function": frame.function}

    def _iterate_named_values(self) -> Iterator[tuple[Hashable, str, object]]:
        """Yield the baseline key, the name and the value of each register or local."""
        debugger = self._debugger
        depth = debugger.depth if debugger.program.assembly.call_depth_variable else 0
        values = chain.from_iterable(group.values.items() for group in debugger.list_register_groups())
        for name, value in islice(values, _MAX_NAMED_VALUES):
            yield (depth, name), name, value

    def _iterate_stack(self) -> Iterator[tuple[Hashable, str, object]]:
        """Yield the baseline key, the name and the value of each visible stack entry."""
        if stack := self._debugger.program.assembly.debug_info.operand_stack:
            values, size = self._debugger.stack(_MAX_STACK_VALUES) or ([], 0)
            for depth, value in enumerate(values):
                yield (stack.name, size - depth), stack.get_entry_name(depth), value

    def _create_value(
        self, key: Hashable, name: str, value: object, base: NumberBase, is_uninitialized: bool = False
    ) -> ValueView:
        return {
            "name": name,
            "alias": self._aliases.get(name),
            "text": "?" if is_uninitialized else self._debugger.format_value(value, base, brief=True),
            "expression": name,
            "isChanged": self._has_changed(key, value),
            "isUninitialized": is_uninitialized,
        }

    def _has_changed(self, key: Hashable, value: object) -> bool:
        if self._baseline is None or key is None:
            return False
        if key not in self._baseline:
            # A memory word may only have been out of view. Any other value is new.
            return not isinstance(key, int)
        return self._baseline[key] != self._debugger.format_value(value, brief=True)


def _create_group(title: str, values: list[ValueView], footer: str | None = None) -> ValueGroup:
    return {
        "title": title,
        "isStack": False,
        "isUnused": False,
        "function": None,
        "location": None,
        "values": values,
        "footer": footer,
    }
