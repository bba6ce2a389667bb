"""One cache, with its misses classified as compulsory, capacity and conflict misses.

A miss is a conflict miss if it hits in the `reference_cache`. An access that hits in both caches, in the
predicted line, takes a fast path that is inlined into the step. Any other access calls a kernel.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from tickwork.instruments.counters import add_count, increment_element, increment_variable
from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.nodes import Const, Kernel
from tickwork.ir.operations import BOOL, INT, WORD
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.block_set import BlockSets
from tickwork.models.block_table import NO_BLOCK
from tickwork.models.cache_content import CacheContent
from tickwork.models.names import CACHE_NAMES
from tickwork.models.reference_cache import ReferenceCache
from tickwork.models.settings import WORD_BYTES, CacheSettings
from tickwork.models.storage import Counter, Element, EventCounter, ModelStorage
from tickwork.models.tag_store import TagStore

# The kernels of an access take its word address, the index of its instruction, and its timestamp.
_ACCESS_PARAMETERS = WORD, WORD, INT


class _Field(IntEnum):
    """The index of each counter that the kernels of a cache update."""

    # A second level counts its accesses here. A first level counts them in variables, and here it subtracts
    # those that bypass it.
    ACCESSES = 0
    WRITES = 1
    WRITEBACKS = 2
    COMPULSORY = 3
    CONFLICT = 4


class Cache:
    """The cache `name` with `settings`, whose fills and writebacks go to the optional `next_level`."""

    def __init__(
        self,
        name: str,
        settings: CacheSettings,
        storage: ModelStorage,
        seen_blocks: BlockSets,
        next_level: Cache | None,
        uncached_words: range,
    ) -> None:
        """Declare the state in `storage`. The word addresses in `uncached_words` bypass the cache."""
        self.name = name
        self.settings = settings
        self._seen_blocks = seen_blocks
        self._next_level = next_level
        self._uncached_words = uncached_words
        self._block_shift = (settings.block // WORD_BYTES).bit_length() - 1
        self._reference = ReferenceCache(storage, name, settings.line_count)
        self.tags = TagStore(storage, name, settings, self._reference.load_line_timestamp)
        self._dirty_bits = storage.add_array(f"{name} dirty bits", [0] * settings.line_count)
        self._fields = storage.add_array(f"{name} fields", [0] * len(_Field), INT)
        self._accesses = storage.add_variable(f"{name}_accesses")
        self._writes = storage.add_variable(f"{name}_writes")
        self._fetched_block = storage.add_variable(f"{name}_fetched_block", INT, NO_BLOCK)
        self._misses = EventCounter(storage, f"{name}_misses")
        self._read_kernel = self._build_access_kernel(is_write=False)
        self._write_kernel = self._build_access_kernel(is_write=True)

    @property
    def counters(self) -> dict[str, Counter]:
        """The results, by name."""
        fields = {field: Counter(Element(self._fields, field.value)) for field in _Field}
        accesses = fields[_Field.ACCESSES] + Counter(self._accesses)
        writes = fields[_Field.WRITES] + Counter(self._writes)
        misses = self._misses.counter
        return {
            "reads": accesses - writes,
            "writes": writes,
            "hits": accesses - misses,
            "misses": misses,
            "writebacks": fields[_Field.WRITEBACKS],
            "compulsory": fields[_Field.COMPULSORY],
            "capacity": misses - fields[_Field.COMPULSORY] - fields[_Field.CONFLICT],
            "conflict": fields[_Field.CONFLICT],
        }

    def read_instruction_counts(self, values: Sequence[Any]) -> dict[str, list[int]]:
        """Return the misses of each instruction in the profiled run with `values`."""
        return {"misses": self._misses.read_instruction_counts(values)}

    def read_content(self, values: Sequence[Any]) -> CacheContent:
        """Return a copy of the lines of the run with `values`."""
        blocks, dirty_bits = (
            values[array.slot].elements[: array.capacity].tobytes()
            for array in (self.tags.blocks, self._dirty_bits)
        )
        return CacheContent(self.settings, blocks, dirty_bits)

    def emit_access(self, step: StepInstrumenter, word_address: Value, is_write: bool, index: int) -> None:
        """Make `step`, which is the instruction `index`, read or write `word_address`."""
        self._emit_first_level_access(step, Value(Const(1, BOOL)), word_address, is_write, index)

    def emit_fetch(self, step: StepInstrumenter, word_address: int, index: int) -> None:
        """Make `step` fetch the instruction `index` from `word_address`.

        A fetch from the previous block changes only a counter. That block is in a variable, so constant
        propagation removes the test inside a basic block.
        """
        block = word_address >> self._block_shift
        is_new_block = Value(self._fetched_block) != block
        self._emit_first_level_access(step, is_new_block, Value(Const(word_address, WORD)), False, index)
        step[Value(self._fetched_block)] = block

    def _emit_first_level_access(
        self, step: StepInstrumenter, condition: Value, word_address: Value, is_write: bool, index: int
    ) -> None:
        """Make `step`, the instruction `index`, count an access, and perform it if `condition` holds."""
        kernel = self._write_kernel if is_write else self._read_kernel
        clock = add_count(Value(self._accesses), 1)
        step.call_kernel(condition, kernel, word_address, Value(Const(index, WORD)), clock)
        increment_variable(step, self._accesses)
        if is_write:
            increment_variable(step, self._writes)

    def emit_second_level_access(
        self, builder: KernelBuilder, word_address: Value, is_write: bool, index: Value
    ) -> None:
        """Make a first level's `builder` read or write `word_address`, for the instruction `index`."""
        self._emit_access_count(builder, is_write, 1)
        clock = builder.load_element(self._fields, _Field.ACCESSES)
        builder.call_kernel(self._write_kernel if is_write else self._read_kernel, word_address, index, clock)

    def _build_access_kernel(self, is_write: bool) -> Kernel:
        """Return the inline kernel that performs a write if `is_write`, and otherwise a read."""
        builder = KernelBuilder(f"{self.name}_{'write' if is_write else 'read'}", _ACCESS_PARAMETERS)
        word_address = builder.parameters[0]
        block = builder.declare_local(word_address >> self._block_shift)
        line = self.tags.predict_line(builder, block)
        is_fast = self._reference.is_linked(builder, line, block)
        words = self._uncached_words
        if (words.start | words.stop) % 2**self._block_shift:
            # A large block can have both cached and uncached words.
            is_fast &= self._is_cached(word_address)
        with builder.execute_if(~is_fast, is_cold=True):
            builder.call_kernel(self._build_slow_kernel(is_write), *builder.parameters)
        with builder.execute_otherwise():
            self._emit_line_update(builder, line, is_write)
            self._emit_write_through(builder, is_write)
        return builder.finish(is_inline=True)

    def _build_slow_kernel(self, is_write: bool) -> Kernel:
        """Return the kernel that performs any write if `is_write`, and otherwise any read."""
        builder = KernelBuilder(f"{self.name}_slow_{'write' if is_write else 'read'}", _ACCESS_PARAMETERS)
        word_address = builder.parameters[0]
        with builder.execute_if(~self._is_cached(word_address), is_cold=True):
            self._emit_access_count(builder, is_write, -1)
        with builder.execute_otherwise():
            block = builder.declare_local(word_address >> self._block_shift)
            if is_write and self.settings.write == "through":
                self._emit_write_without_allocation(builder, block)
            else:
                self._emit_allocating_access(builder, block, is_write)
        return builder.finish()

    def _is_cached(self, word_address: Value) -> Value:
        words = self._uncached_words
        if not words:
            return Value(Const(1, BOOL))
        return (word_address - words.start).is_greater_or_equal_unsigned(len(words))

    def _emit_allocating_access(self, builder: KernelBuilder, block: Value, is_write: bool) -> None:
        """Append an access to `block` after which both caches hold it. It is a write if `is_write`."""
        clock = builder.parameters[2]
        line, is_hit = self.tags.find_line(builder, block)
        entry = self._reference.find_entry(builder, block)
        with builder.execute_if(~is_hit):
            self._emit_miss_counts(builder, block, entry)
            builder[line] = self._emit_fill(builder, block)
        with builder.execute_if(entry == self._reference.no_entry):
            builder[entry] = self._reference.insert_block(builder, block, clock)
        self._reference.link_entry(builder, entry, line, block)
        self.tags.train_prediction(builder, block, line)
        self._emit_line_update(builder, line, is_write)

    def _emit_write_without_allocation(self, builder: KernelBuilder, block: Value) -> None:
        """Append a write to `block` for a write-through cache, which changes the content of neither cache."""
        line, is_hit = self.tags.find_line(builder, block)
        with builder.execute_if(is_hit):
            self.tags.train_prediction(builder, block, line)
            self._emit_line_update(builder, line, is_write=True)
        with builder.execute_otherwise():
            entry = self._reference.find_entry(builder, block)
            self._emit_miss_counts(builder, block, entry)
            self._reference.touch_entry(builder, entry, builder.parameters[2])
        self._emit_write_through(builder, is_write=True)

    def _emit_line_update(self, builder: KernelBuilder, line: Value, is_write: bool) -> None:
        """Set the timestamp of `line`, and its dirty bit if `is_write` and the cache writes back."""
        self._reference.touch_line(builder, line, builder.parameters[2])
        if is_write and self.settings.write == "back":
            builder.store_element(self._dirty_bits, line, 1)

    def _emit_write_through(self, builder: KernelBuilder, is_write: bool) -> None:
        """Pass the access on to the next level, if `is_write` and the cache writes through."""
        word_address, index, _ = builder.parameters
        if is_write and self.settings.write == "through" and self._next_level:
            self._next_level.emit_second_level_access(builder, word_address, True, index)

    def _emit_access_count(self, builder: KernelBuilder, is_write: bool, amount: int) -> None:
        """Add `amount` to the field for accesses, and if `is_write` also to that for writes."""
        increment_element(builder, self._fields, _Field.ACCESSES, amount)
        if is_write:
            increment_element(builder, self._fields, _Field.WRITES, amount)

    def _emit_miss_counts(self, builder: KernelBuilder, block: Value, entry: Value) -> None:
        """Count and classify a miss on `block`, for which the reference cache has found `entry`."""
        self._misses.emit_increment(builder, builder.parameters[1])
        with builder.execute_if(entry != self._reference.no_entry):
            increment_element(builder, self._fields, _Field.CONFLICT)
        with (
            builder.execute_otherwise(),
            self._seen_blocks.insert_block(builder, CACHE_NAMES.index(self.name), block),
        ):
            increment_element(builder, self._fields, _Field.COMPULSORY)

    def _emit_fill(self, builder: KernelBuilder, block: Value) -> Value:
        """Write back a victim if it is dirty, then read `block` into its line. Return that line."""
        word_address, index, clock = builder.parameters
        victim = self.tags.select_victim(builder, block, clock)
        with builder.execute_if(builder.load_element(self._dirty_bits, victim) != 0):
            builder.store_element(self._dirty_bits, victim, 0)
            increment_element(builder, self._fields, _Field.WRITEBACKS)
            if self._next_level:
                victim_address = builder.load_element(self.tags.blocks, victim).as_word() << self._block_shift
                self._next_level.emit_second_level_access(builder, victim_address, True, index)
        self.tags.replace_block(builder, block, victim)
        if self._next_level:
            self._next_level.emit_second_level_access(builder, word_address, False, index)
        return victim
