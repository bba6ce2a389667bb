"""The tags of a cache: which block each line holds, and which line a new block replaces."""

from collections.abc import Sequence
from typing import Any

from tickwork.ir.operations import INT, to_word
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.block_table import HASH_MULTIPLIER, NO_BLOCK, BlockTable, get_bucket_count, hash_block
from tickwork.models.replacement import Fifo, LoadTimestamp, create_lru_policy
from tickwork.models.settings import CacheSettings
from tickwork.models.storage import ModelStorage

_MAX_SEARCHED_WAYS = 4


class TagStore:
    """Records which block each line holds. Line `n` is in set `n // ways`.

    The methods append statements to the kernel `builder`. A `block` is a block number, as a word.
    """

    def __init__(
        self, storage: ModelStorage, name: str, settings: CacheSettings, load_timestamp: LoadTimestamp
    ) -> None:
        """Declare the arrays in `storage` under `name`. `load_timestamp` gives the last access to a line."""
        self._set_count = set_count = settings.set_count
        self._way_count = way_count = settings.ways
        self._line_count = line_count = settings.line_count
        self._table = BlockTable(storage, name, line_count) if way_count > _MAX_SEARCHED_WAYS else None
        self.blocks = (
            self._table.blocks
            if self._table
            else storage.add_array(f"{name} blocks", [NO_BLOCK] * line_count, INT)
        )
        self._random_state = None
        if way_count == 1:
            return
        # By the hash of a block: the line that was last accessed with that hash.
        self._predicted_lines = storage.add_array(
            f"{name} predicted lines", [0] * get_bucket_count(line_count)
        )
        if settings.replace == "lru":
            self._policy = create_lru_policy(storage, name, set_count, way_count, load_timestamp)
        else:
            self._policy = Fifo(storage, name, set_count, way_count)
        if settings.replace == "random":
            self._random_state = storage.add_array(f"{name} random state", [0])

    def set_seed(self, values: Sequence[Any], seed: int) -> None:
        """Make the random replacement of the run with `values` follow from `seed`."""
        if self._random_state:
            # A xorshift generator must not start at 0.
            values[self._random_state.slot].elements[0] = to_word((seed + 1) * HASH_MULTIPLIER) or 1

    def predict_line(self, builder: KernelBuilder, block: Value) -> Value:
        """Return the line that probably holds `block`, without a search."""
        if self._way_count == 1:
            return self._get_set(block)
        return builder.load_element(self._predicted_lines, hash_block(block, self._line_count))

    def train_prediction(self, builder: KernelBuilder, block: Value, line: Value) -> None:
        """Make `predict_line` return `line` for `block`."""
        if self._way_count > 1:
            builder.store_element(self._predicted_lines, hash_block(block, self._line_count), line)

    def find_line(self, builder: KernelBuilder, block: Value) -> tuple[Value, Value]:
        """Return a local with the line that holds `block`, and whether there is such a line."""
        if self._table:
            line = self._table.find_entry(builder, block)
            return line, builder.declare_local(line != self._table.no_entry)
        first_line = self._get_set(block) * self._way_count
        line = builder.declare_local(first_line)
        for way in range(1, self._way_count):
            is_match = builder.load_element(self.blocks, first_line + way) == block.as_integer()
            builder[line] = is_match.select(first_line + way, line)
        return line, builder.load_element(self.blocks, line) == block.as_integer()

    def select_victim(self, builder: KernelBuilder, block: Value, clock: Value) -> Value:
        """Return the line that `block` replaces in the access with the timestamp `clock`."""
        set_index = self._get_set(block)
        if self._way_count == 1:
            return set_index
        victim = self._policy.select_victim(builder, set_index, clock)
        if self._random_state:
            with builder.execute_if(builder.load_element(self.blocks, victim) != NO_BLOCK):
                state = builder.load_element(self._random_state, 0)
                builder[state] = state ^ state << 13
                builder[state] = state ^ state >> 17
                builder[state] = state ^ state << 5
                builder.store_element(self._random_state, 0, state)
                builder[victim] = set_index * self._way_count + (state & self._way_count - 1)
        return victim

    def replace_block(self, builder: KernelBuilder, block: Value, line: Value) -> None:
        """Put `block` in `line`, which comes from `select_victim`."""
        if self._table:
            self._table.replace_block(builder, line, block)
        else:
            builder.store_element(self.blocks, line, block.as_integer())

    def _get_set(self, block: Value) -> Value:
        return block & self._set_count - 1
