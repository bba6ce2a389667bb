"""The layout of the linear memory that a module shares with Python.

In order, it holds the VM context, the guest's variables, the inline TLBs, the fill pattern for new pages, the
output and input buffers, the page table, and the two direct-mapped regions. Most of it is never accessed, so
the operating system never commits it.
"""

from enum import IntEnum

from tickwork import limits
from tickwork.ir.stream_formats import MAX_FORMATTED_BYTES
from tickwork.runtime.input_buffer import MAX_BUFFERED_INPUTS
from tickwork.runtime.paging import PAGE_BYTES, PAGE_COUNT, PAGE_WORDS, DirectMappedRegion, get_bytes_per_word


class ContextField(IntEnum):
    """The index of each 64-bit field of the VM context, which is at the start of the memory."""

    # The address of the next step.
    ADDRESS = 0
    # The number of steps that the module may still execute. It exits soon after this becomes negative.
    FUEL = 1
    # The address of the step that jumped to the next one or left the program, or else -1.
    LAST_ADDRESS = 2
    # The number of bytes in the output buffer, and the maximum.
    OUTPUT_LENGTH = 3
    OUTPUT_CAPACITY = 4
    # The index of the next number in the input buffer.
    INPUT_POSITION = 5
    # The number of heap pages in use, and the maximum before Python must add a chunk.
    HEAP_PAGE_COUNT = 6
    HEAP_PAGE_CAPACITY = 7
    # The guest address that caused a page fault, or else -1.
    PAGE_FAULT_ADDRESS = 8
    # The number of steps that loop summaries may still skip. Skipped steps consume no fuel.
    SKIP_BUDGET = 9
    # The `linkage.ExitReason`, if a function has left native code.
    EXIT_REASON = 10
    # The base address of the heap: if heap page n is allocated next, it starts n pages after this address.
    HEAP_BASE = 11
    # The guest address that was outside the direct-mapped region of its step, or else -1.
    REGION_MISS_ADDRESS = 12
    # For each direct-mapped region: the first guest address that fails the bounds check.
    LOW_BOUND = 13
    TOP_BOUND = 14
    # For each direct-mapped region: the number of pages in use, and the maximum.
    LOW_PAGE_COUNT = 15
    TOP_PAGE_COUNT = 16
    LOW_PAGE_CAPACITY = 17
    TOP_PAGE_CAPACITY = 18
    # The number of deferred records of the output.
    OUTPUT_RECORD_COUNT = 19
    # The index of the next byte in the buffer of input bytes.
    INPUT_BYTE_POSITION = 20
    # The table slot of the function that has left native code.
    EXIT_SLOT = 21
    # The guest's variables start here, in the order of their slots. A word is in the lower half of its field.
    # The field for an array has the allocated length in its lower half, and the address in its upper half.
    VARIABLES = 22


class TlbField(IntEnum):
    """The index of each 64-bit field of an inline TLB, which caches the mapping of one range of pages."""

    # The first guest address of the range, and its length.
    START_ADDRESS = 0
    WORD_COUNT = 1
    # The page table entry that all pages of the range share.
    PAGE_ENTRY = 2
    # 2^32 plus the guest address of the last TLB miss, or else 0.
    MISS_ADDRESS = 3


TLB_BYTES = 8 * len(TlbField)
TLB_COUNT = 256

# This many words are valid beyond the bound of a direct-mapped region, so one check covers nearby accesses.
MARGIN_WORDS = 2 * PAGE_WORDS

MAX_FUEL = 2**30
MAX_SKIPPED_STEPS = 2**62
MAX_VARIABLES = 2**16
MAX_INPUT_BYTES = 2**19
MAX_OUTPUT_BYTES = 2**20
# A record has three fields: its offset in the output buffer, the index of a template, and a value.
OUTPUT_RECORD_BYTES = 24
ENTRY_MAP_SIZE = 2**20
MAX_WINDOW_TABLE_ENTRIES = 2**18

# The remaining constants are byte offsets, in ascending order.
# For byte-addressed memory: 16 bytes that a discarded speculative access uses, and the `window_table`.
ACCESS_SCRATCH = 8 * (ContextField.VARIABLES + MAX_VARIABLES)
WINDOW_TABLE = ACCESS_SCRATCH + 16
# For each step address modulo its size: the 16-bit table slot of the function that can start there, or 0.
ENTRY_MAP = WINDOW_TABLE + 4 * MAX_WINDOW_TABLE_ENTRIES
TLBS = ENTRY_MAP + 2 * ENTRY_MAP_SIZE
# One page of pseudorandom words, from which the page fault handler fills each new page.
PATTERN = TLBS + TLB_BYTES * TLB_COUNT
OUTPUT_BYTES = PATTERN + PAGE_WORDS * get_bytes_per_word(has_shadow_memory=True)
# Each record reserves at least `MAX_FORMATTED_BYTES` of the output buffer's capacity.
OUTPUT_RECORDS = OUTPUT_BYTES + MAX_OUTPUT_BYTES
INPUT_BYTES = OUTPUT_RECORDS + OUTPUT_RECORD_BYTES * (MAX_OUTPUT_BYTES // MAX_FORMATTED_BYTES)
INPUTS = INPUT_BYTES + MAX_INPUT_BYTES
# The guest page number of each heap page.
PAGE_NUMBERS = INPUTS + 8 * MAX_BUFFERED_INPUTS
# For each guest page: 0 if it is unmapped. Otherwise, the word at guest address `a` has the linear address
# `entry + a * bytes per word`, modulo 2^32.
PAGE_TABLE = PAGE_NUMBERS + 4 * (limits.MAX_MEMORY_BYTES // PAGE_BYTES)
DIRECT_REGIONS = PAGE_TABLE + 4 * PAGE_COUNT
# The top region ends here and the low region starts here, aligned to 64 bytes. Scaling a guest address
# discards its highest bits, so this offset is the page table entry for both.
DIRECT_REGION_BASE = (DIRECT_REGIONS + DirectMappedRegion.TOP.get_max_bytes() + 63) // 64 * 64
# Arrays follow, unless they are relocatable. Heap chunks may be anywhere.
SIZE = DIRECT_REGION_BASE + DirectMappedRegion.LOW.get_max_bytes()


def get_tlb_offset(step_address: int) -> int:
    """Return the offset of the inline TLB for the step at `step_address`. Sharing one only costs speed."""
    return TLBS + TLB_BYTES * (step_address % TLB_COUNT)
