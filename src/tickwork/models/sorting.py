"""Sorts a part of an array inside a kernel, by distinct keys and in linear time.

If the keys are dense, each sets one bit in a bitmap, which is then scanned. Otherwise a radix sort is used.
"""

from collections.abc import Callable

from tickwork.ir.nodes import Array
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.storage import ModelStorage

type LoadKey = Callable[[Value], Value]

# The limits on the length of the bitmap: in bits for each element, and in total.
_BITMAP_BITS_PER_ELEMENT = 32
_MAX_BITMAP_BITS = 2**16
# The digits of the radix sort are wider for more elements than this. Both widths divide that of a word.
_MAX_LENGTH_FOR_NARROW_DIGITS = 128
_NARROW_DIGIT_BITS = 4
_WIDE_DIGIT_BITS = 8
_WORD_BITS = 32
_WORD_SHIFT = 5
_HIGHEST_BIT = 2**31


class Sorter:
    """Sorts `length` words at a time. Its scratch arrays are declared in `storage` under `name`."""

    def __init__(self, storage: ModelStorage, name: str, length: int) -> None:
        self._length = length
        self._digit_bits = _NARROW_DIGIT_BITS if length <= _MAX_LENGTH_FOR_NARROW_DIGITS else _WIDE_DIGIT_BITS
        self._output = storage.add_array(f"{name} sorted elements", [0] * length)
        self._digit_offsets = storage.add_array(f"{name} digit offsets", [0] * 2**self._digit_bits)
        self._bitmap_bits = min(_MAX_BITMAP_BITS, _BITMAP_BITS_PER_ELEMENT * length)
        # The bitmap is clear between two sorts.
        self._bitmap = storage.add_array(f"{name} key bitmap", [0] * (self._bitmap_bits // _WORD_BITS))
        self._elements_by_key = storage.add_array(f"{name} elements by key", [0] * self._bitmap_bits)

    def emit_sort(
        self, builder: KernelBuilder, array: Array, start: Value, load_key: LoadKey, key_limit: Value
    ) -> None:
        """Make `builder` sort `array` from the index `start`, by integer keys from 0 below `key_limit`."""
        with builder.execute_if(self._emit_order_test(builder, array, start, load_key)):
            with builder.execute_if(key_limit <= self._bitmap_bits):
                self._emit_bitmap_sort(builder, array, start, load_key)
            with builder.execute_otherwise():
                key_bits = builder.declare_local(_count_significant_bits(key_limit))
                shift = builder.declare_local(0)
                with builder.repeat_while(shift < key_bits):
                    self._emit_counting_sort(builder, array, start, load_key, shift)
                    builder[shift] = shift + self._digit_bits

    def _emit_order_test(
        self, builder: KernelBuilder, array: Array, start: Value, load_key: LoadKey
    ) -> Value:
        """Return whether `array` from `start` is out of order by `load_key`."""
        index = builder.declare_local(start)
        key = builder.declare_local(load_key(builder.load_element(array, index)))
        previous_key = builder.declare_local(key)
        with builder.repeat_while((previous_key <= key) & (index != start + (self._length - 1))):
            builder[index] = index + 1
            builder[previous_key] = key
            builder[key] = load_key(builder.load_element(array, index))
        return previous_key > key

    def _emit_bitmap_sort(
        self, builder: KernelBuilder, array: Array, start: Value, load_key: LoadKey
    ) -> None:
        """Sort `array` from `start` by `load_key`, whose results must be indices of the bitmap."""
        with builder.repeat_for_range(start, self._length) as index:
            element = builder.load_element(array, index)
            key = builder.declare_local(load_key(element).as_word())
            builder.store_element(self._elements_by_key, key, element)
            # A shift uses only the low five bits of its count.
            bits = builder.load_element(self._bitmap, key >> _WORD_SHIFT) | _HIGHEST_BIT >> key
            builder.store_element(self._bitmap, key >> _WORD_SHIFT, bits)
        index = builder.declare_local(start)
        word_index = builder.declare_local(0)
        with builder.repeat_while(index != start + self._length):
            bits = builder.load_element(self._bitmap, word_index)
            builder.store_element(self._bitmap, word_index, 0)
            with builder.repeat_while(bits != 0):
                offset = builder.declare_local(bits.count_leading_zeros())
                key = word_index << _WORD_SHIFT | offset
                builder.store_element(array, index, builder.load_element(self._elements_by_key, key))
                builder[bits] = bits ^ _HIGHEST_BIT >> offset
                builder[index] = index + 1
            builder[word_index] = word_index + 1

    def _emit_counting_sort(
        self, builder: KernelBuilder, array: Array, start: Value, load_key: LoadKey, shift: Value
    ) -> None:
        """Sort `array` from `start` by the digit at bit `shift` of `load_key`. The sort is stable."""
        radix = 2**self._digit_bits
        offsets = self._digit_offsets

        def increment_offset(element: Value) -> Value:
            key = builder.declare_local(load_key(element))
            word = (shift < _WORD_BITS).select(key.as_word(), key.get_high_word())
            digit = builder.declare_local(word >> shift & radix - 1)
            offset = builder.load_element(offsets, digit)
            builder.store_element(offsets, digit, offset + 1)
            return offset

        with builder.repeat_for_range(0, radix) as digit:
            builder.store_element(offsets, digit, 0)
        with builder.repeat_for_range(start, self._length) as index:
            increment_offset(builder.load_element(array, index))
        total_count = builder.declare_local(0)
        with builder.repeat_for_range(0, radix) as digit:
            count = builder.load_element(offsets, digit)
            builder.store_element(offsets, digit, total_count)
            builder[total_count] = total_count + count
        with builder.repeat_for_range(start, self._length) as index:
            element = builder.load_element(array, index)
            builder.store_element(self._output, increment_offset(element), element)
        with builder.repeat_for_range(0, self._length) as index:
            builder.store_element(array, start + index, builder.load_element(self._output, index))


def _count_significant_bits(number: Value) -> Value:
    """Return the bit length of the integer `number`, which must not be negative."""
    high_bits = _WORD_BITS - number.get_high_word().count_leading_zeros()
    low_bits = _WORD_BITS - number.as_word().count_leading_zeros()
    return (high_bits != 0).select(_WORD_BITS + high_bits, low_bits)
