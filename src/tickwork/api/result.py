"""The result of a run: why it stopped, its output and its final state, also as JSON."""

__lazy_modules__ = ["tickwork.runtime.byte_memory"]

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from tickwork.errors import UsageError
from tickwork.ir.nodes import Status
from tickwork.ir.operations import to_word
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.guest_memory import GuestMemory
from tickwork.support.integers import format_decimal
from tickwork.syntax.diagnostics import Diagnostic

# A lazy import would not be deferred, because `NamedTuple` evaluates its annotations.
if TYPE_CHECKING:
    from tickwork.api.pipeline_diagram import PipelineDiagram
    from tickwork.api.profile import Profile
    from tickwork.models.settings import ModelSettings
    from tickwork.syscalls.bitmap import Bitmap

# JavaScript, and many other readers of JSON, round integers beyond this.
_MAX_EXACT_JSON_INTEGER = 2**53


class MemoryView:
    """A view of guest memory: `memory[0x100]` is a signed word, and `memory[0x100:0x108]` a list."""

    # Python would otherwise iterate by index, without end.
    __iter__ = None

    def __init__(self, memory: GuestMemory, has_shadow_memory: bool = False) -> None:
        """Wrap `memory`. `has_shadow_memory` is whether the sanitizer has tracked its words."""
        self._memory = memory
        self._has_shadow_memory = has_shadow_memory

    def is_garbage(self, address: int, width: int = 4) -> bool:
        """Return whether the sanitizer, if on, regards any of `width` bytes at `address` as undefined."""
        return self._has_shadow_memory and not self._memory.is_defined(to_word(address), width)

    def read_bytes(self, address: int, byte_count: int) -> bytes:
        """Return `byte_count` bytes at `address`, with 0 for unmapped ones. Memory must be byte-addressed."""
        if not isinstance(self._memory, ByteMemory):
            raise UsageError("this machine's memory has words, not bytes")
        return self._memory.peek_bytes(address, byte_count)

    def without_shadows(self) -> MemoryView:
        """Return a view of the same words that reports none as uninitialized."""
        return MemoryView(self._memory)

    @overload
    def __getitem__(self, index: int) -> int: ...

    @overload
    def __getitem__(self, index: slice) -> list[int]: ...

    def __getitem__(self, index: int | slice) -> int | list[int]:
        if not isinstance(index, slice):
            return self._memory.peek_word(index)
        if index.stop is None:
            raise IndexError("a slice of memory needs a stop address")
        return [
            self._memory.peek_word(address)
            for address in range(index.start or 0, index.stop, index.step or self._memory.word_stride)
        ]

    def __repr__(self) -> str:
        return "<memory>"


class Result(NamedTuple):
    """The outcome of one run.

    - `status` is the kind of stop, and `reason` is its message.
    - `steps` is the number of executed steps, of which `native_steps` ran as WebAssembly.
    - `output` is the printed text, and `log` has the lines of traced statements. Each is empty if a callback
      received it.
    - `seed` reproduces the run's uninitialized values.
    - `diagnostics` has the warnings and then, unless the program halted, where and why it stopped.
    - `state` is the machine's final state, from which `registers`, `stack` and `result` are read.
    - `memory` is the final memory, which can be indexed and sliced by address.
    - `profile` has the execution counts, if the run was profiled.
    - `garbage` names the registers that hold uninitialized values, if the run was sanitized.
    - `models` has the counts of each cache, predictor or pipeline model, as in `models["dcache"]["misses"]`.
      `model_settings` has their settings, and `diagram` is the stage diagram, if the run asked for one.
    """

    status: Status
    steps: int
    output: str
    seed: int
    reason: str
    diagnostics: list[Diagnostic]
    state: Mapping[str, Any]
    memory: MemoryView
    native_steps: int
    log: str
    profile: Profile | None = None
    garbage: frozenset[str] = frozenset()
    models: Mapping[str, Mapping[str, int | float]] = {}
    model_settings: ModelSettings | None = None
    diagram: PipelineDiagram | None = None

    @property
    def registers(self) -> dict[str, int]:
        """The final value of each register, by name."""
        return dict(self.state["registers"])

    @property
    def stack(self) -> list[int | str]:
        """The final stack of a stack machine, starting with its top."""
        return list(self.state["stack"])

    @property
    def result(self) -> int | str | None:
        """The value that a NIP program returned."""
        value: int | str | None = self.state["result"]
        return value

    @property
    def exit_code(self) -> int:
        """The code that the program passed to its exit system call, or else 0."""
        code: int = self.state.get("exit_code", 0)
        return code

    def render_bitmap(self, bitmap: Bitmap) -> bytes:
        """Return a PNG file of the bitmap display with the settings `bitmap`, from the final memory."""
        return bitmap.render_png(self.memory.read_bytes)

    def _repr_html_(self) -> str:
        # Pyodide has no lazy imports, and running a program does not need this module.
        from tickwork.display.rendering import render_result_html

        return render_result_html(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # The import is deferred for the same reason as in `_repr_html_`.
        from tickwork.display.rendering import render_result_text

        printer.text(render_result_text(self))

    def to_json(self) -> dict[str, object]:
        """Return the object that `tickwork run --json` prints. Integers beyond 2^53 become strings."""
        fields = run_to_json(self.status, self.steps, self.output, self.seed, self.reason, self.diagnostics)
        for name, value in self.state.items():
            fields[name] = _stringify_large_integers(value)
        if self.models:
            fields["models"] = _stringify_large_integers(self.models)
        if self.profile:
            fields["profile"] = _stringify_large_integers(self.profile.to_json())
        return fields


def run_to_json(
    status: str, steps: int, output: str, seed: int | None, reason: str, diagnostics: list[Diagnostic]
) -> dict[str, object]:
    """Return the JSON fields that every run has. The parameters are the `Result` fields of the same names."""
    return {
        "status": str(status),
        "steps": _stringify_large_integers(steps),
        "output": output,
        "seed": _stringify_large_integers(seed),
        "reason": reason,
        "diagnostics": [diagnostic.to_json() for diagnostic in diagnostics],
    }


def map_large_integers(convert: Callable[[int], object], value: Any) -> Any:
    """Return a copy of the nested lists and dicts `value`, with `convert` applied to integers beyond 2^53."""
    # Small integers are tested inline, because a stack may have millions of them.
    low = -_MAX_EXACT_JSON_INTEGER
    high = _MAX_EXACT_JSON_INTEGER
    if isinstance(value, dict):
        return {
            key: item if type(item) is int and low <= item <= high else map_large_integers(convert, item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [
            item if type(item) is int and low <= item <= high else map_large_integers(convert, item)
            for item in value
        ]
    return convert(value) if isinstance(value, int) and abs(value) > _MAX_EXACT_JSON_INTEGER else value


def _stringify_large_integers(value: object) -> object:
    return map_large_integers(format_decimal, value)
