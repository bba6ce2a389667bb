"""An encoder for the part of WebAssembly's binary format that the back end needs.

Code is represented as `bytes`. WebAssembly is a stack machine, so concatenation composes expressions:
`a + b + Op.I32_ADD` is the code that adds the values of the code fragments `a` and `b`. Cold branches are
marked in the custom section of the branch hinting proposal.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from enum import IntEnum
from functools import lru_cache
from struct import pack

# Value types.
I32 = b"\x7f"
I64 = b"\x7e"
F32 = b"\x7d"
F64 = b"\x7c"

_EMPTY_BLOCK_TYPE = b"\x40"
_FUNCTION_TYPE = b"\x60"
_FUNCTION_EXPORT = b"\x00"
# The kind of an imported or exported table.
_TABLE_KIND = b"\x01"
# The type of a table of function references, up to its minimum and maximum size.
_BOUNDED_FUNCTION_TABLE = b"\x70\x01"
# An element segment that is copied to table 0 when the module is instantiated.
_ACTIVE_SEGMENT = b"\x00"
# A memory with no maximum size, and a minimum size of 0.
_MEMORY_IMPORT = b"\x02\x00\x00"
# One byte of payload, which says that the branch is unlikely to be taken.
_UNLIKELY_HINT = b"\x01\x00"
_MAGIC_AND_VERSION = b"\0asm\1\0\0\0"

# The thresholds by which `emit_switch` chooses a linear search, a binary search or a jump table.
_MAX_LINEAR_SEARCH_CASES = 4
_MIN_JUMP_TABLE_CASES = 17
_MAX_JUMP_TABLE_ENTRIES_PER_CASE = 32
# Browsers allow 65,520 entries.
_MAX_JUMP_TABLE_ENTRIES = 2**14


class Op:
    """Opcodes, named as in the WebAssembly specification."""

    UNREACHABLE = b"\x00"
    BLOCK = b"\x02"
    LOOP = b"\x03"
    IF = b"\x04"
    ELSE = b"\x05"
    END = b"\x0b"
    BR = b"\x0c"
    BR_IF = b"\x0d"
    BR_TABLE = b"\x0e"
    RETURN = b"\x0f"
    CALL = b"\x10"
    CALL_INDIRECT = b"\x11"
    RETURN_CALL_INDIRECT = b"\x13"
    SELECT = b"\x1b"

    LOCAL_GET = b"\x20"
    LOCAL_SET = b"\x21"
    LOCAL_TEE = b"\x22"

    # The second byte of a load or store is the logarithm of its alignment.
    I32_LOAD = b"\x28\x02"
    I64_LOAD = b"\x29\x03"
    I32_LOAD8_S = b"\x2c\x00"
    I32_LOAD8_U = b"\x2d\x00"
    I32_LOAD16_S = b"\x2e\x01"
    I32_LOAD16_U = b"\x2f\x01"
    I64_LOAD8_S = b"\x30\x00"
    I64_LOAD16_S = b"\x32\x01"
    I64_LOAD32_S = b"\x34\x02"
    I32_STORE = b"\x36\x02"
    I64_STORE = b"\x37\x03"
    I32_STORE8 = b"\x3a\x00"
    I32_STORE16 = b"\x3b\x01"
    I64_STORE8 = b"\x3c\x00"
    I64_STORE16 = b"\x3d\x01"
    I64_STORE32 = b"\x3e\x02"

    I32_CONST = b"\x41"
    I64_CONST = b"\x42"
    F64_CONST = b"\x44"

    I32_EQZ = b"\x45"
    I32_EQ = b"\x46"
    I32_NE = b"\x47"
    I32_LT_S = b"\x48"
    I32_LT_U = b"\x49"
    I32_GT_S = b"\x4a"
    I32_GT_U = b"\x4b"
    I32_LE_S = b"\x4c"
    I32_GE_S = b"\x4e"
    I32_GE_U = b"\x4f"
    I64_EQZ = b"\x50"
    I64_EQ = b"\x51"
    I64_NE = b"\x52"
    I64_LT_S = b"\x53"
    I64_GT_S = b"\x55"
    I64_GT_U = b"\x56"
    I64_GE_S = b"\x59"
    I64_GE_U = b"\x5a"
    F64_GT = b"\x64"
    I32_CLZ = b"\x67"

    I32_ADD = b"\x6a"
    I32_SUB = b"\x6b"
    I32_MUL = b"\x6c"
    I32_DIV_S = b"\x6d"
    I32_DIV_U = b"\x6e"
    I32_REM_U = b"\x70"
    I32_AND = b"\x71"
    I32_OR = b"\x72"
    I32_XOR = b"\x73"
    I32_SHL = b"\x74"
    I32_SHR_S = b"\x75"
    I32_SHR_U = b"\x76"
    I32_ROTL = b"\x77"
    I32_ROTR = b"\x78"
    I64_ADD = b"\x7c"
    I64_SUB = b"\x7d"
    I64_MUL = b"\x7e"
    I64_DIV_S = b"\x7f"
    I64_DIV_U = b"\x80"
    I64_REM_S = b"\x81"
    I64_REM_U = b"\x82"
    I64_AND = b"\x83"
    I64_OR = b"\x84"
    I64_XOR = b"\x85"
    I64_SHL = b"\x86"
    I64_SHR_S = b"\x87"
    I64_SHR_U = b"\x88"
    F64_ABS = b"\x99"
    F64_MUL = b"\xa2"

    I32_WRAP_I64 = b"\xa7"
    I64_EXTEND_I32_S = b"\xac"
    I64_EXTEND_I32_U = b"\xad"
    F64_CONVERT_I64_S = b"\xb9"
    I32_EXTEND8_S = b"\xc0"
    I32_EXTEND16_S = b"\xc1"


class _Section(IntEnum):
    """The section IDs of the binary format."""

    CUSTOM = 0
    TYPE = 1
    IMPORT = 2
    FUNCTION = 3
    TABLE = 4
    EXPORT = 7
    ELEMENT = 9
    CODE = 10


@lru_cache(maxsize=4096)
def _encode_signed(number: int) -> bytes:
    """Return `number` in signed LEB128."""
    if -64 <= number < 64:
        return bytes([number & 127])
    return bytes([number & 127 | 128]) + _encode_signed(number >> 7)


@lru_cache(maxsize=4096)
def _encode_unsigned(number: int) -> bytes:
    """Return `number` in unsigned LEB128."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _encode_unsigned(number >> 7)


@lru_cache(maxsize=4096)
def i32_const(number: int) -> bytes:
    """Return the instruction `i32.const number`."""
    return Op.I32_CONST + _encode_signed(number)


def i64_const(number: int) -> bytes:
    """Return the instruction `i64.const number`."""
    return Op.I64_CONST + _encode_signed(number)


def f64_const(number: float) -> bytes:
    """Return the instruction `f64.const number`."""
    return Op.F64_CONST + pack("<d", number)


def encode_access(opcode: bytes, offset: int) -> bytes:
    """Return the load or store `opcode` with the static `offset`."""
    return opcode + _encode_unsigned(offset)


def encode_call(function_index: int) -> bytes:
    """Return the instruction that calls the function with `function_index`."""
    return Op.CALL + _encode_unsigned(function_index)


def encode_indirect_call(opcode: bytes) -> bytes:
    """Return the call `opcode` through the table, of a function with the type of the module's first one."""
    return opcode + _encode_unsigned(0) + _encode_unsigned(0)


class Local:
    """A local variable or parameter. `get`, `set` and `tee` are the instructions that access it."""

    def __init__(self, index: int, value_type: bytes) -> None:
        self.type = value_type
        self.get = Op.LOCAL_GET + _encode_unsigned(index)
        self.set = Op.LOCAL_SET + _encode_unsigned(index)
        self.tee = Op.LOCAL_TEE + _encode_unsigned(index)


class FunctionBody:
    """A function under construction.

    A label is any hashable value that names an open `block`, `loop` or `if`. The body translates labels to
    relative depths. An inner label shadows an equal outer one.
    """

    def __init__(self, parameter_types: Sequence[bytes] = (), result_types: Sequence[bytes] = ()) -> None:
        self.signature = _FUNCTION_TYPE + _encode_vector(parameter_types) + _encode_vector(result_types)
        self.parameters = [Local(index, value_type) for index, value_type in enumerate(parameter_types)]
        self._local_types: list[bytes] = []
        self._code = bytearray()
        self._depth = 0
        self._label_depths: dict[object, list[int]] = {}
        self._cold_branch_offsets: list[int] = []
        # The callee of each `emit_linked_call`, by the offset of the function index that is to be patched.
        self.relocations: dict[int, FunctionBody] = {}

    def add_local(self, value_type: bytes) -> Local:
        """Declare and return a new local of `value_type`."""
        self._local_types.append(value_type)
        return Local(len(self.parameters) + len(self._local_types) - 1, value_type)

    @property
    def local_count(self) -> int:
        """The number of locals that have been declared."""
        return len(self._local_types)

    def emit_code(self, *fragments: bytes) -> None:
        """Append the code `fragments`."""
        self._code += b"".join(fragments)

    def emit_parallel_assignment(self, targets: Sequence[Local], values: Sequence[bytes]) -> None:
        """Emit code that evaluates all `values`, and only then assigns them to `targets`."""
        self.emit_code(*values, *[target.set for target in reversed(targets)])

    def emit_linked_call(self, callee: FunctionBody) -> None:
        """Emit a call of `callee`, which `encode_module` adds to the module."""
        self._code += Op.CALL + bytes(4)
        self.relocations[len(self._code) - 4] = callee

    def reserve_i64_constant(self) -> int:
        """Emit an `i64.const` whose value is not known yet, and return its offset for backpatching."""
        self._code += Op.I64_CONST + bytes(4)
        return len(self._code) - 4

    def patch_i64_constant(self, offset: int, number: int) -> None:
        """Set the constant that was reserved at `offset` to `number`, which must be in `range(2**27)`."""
        # LEB128 may be padded to a fixed length.
        self._code[offset : offset + 4] = [
            *(number >> shift & 127 | 128 for shift in (0, 7, 14)),
            number >> 21,
        ]

    def begin_block(self, label: object, opcode: bytes = Op.BLOCK) -> None:
        """Open a `block`, `loop` or `if`, according to `opcode`, and name it `label`."""
        self._code += opcode + _EMPTY_BLOCK_TYPE
        self._depth += 1
        self._label_depths.setdefault(label, []).append(self._depth)

    def end_block(self, label: object) -> None:
        """Close the innermost block, which must be named `label`."""
        self._code += Op.END
        self._depth -= 1
        self._label_depths[label].pop()

    def is_in_scope(self, label: object) -> bool:
        """Return whether a block named `label` is open."""
        return bool(self._label_depths.get(label))

    def emit_branch(self, label: object, opcode: bytes = Op.BR) -> None:
        """Emit the branch `opcode` to `label`: the start of a loop, or the end of another block."""
        self._code += opcode + self._encode_label(label)

    def emit_unlikely_branch(self, label: object) -> None:
        """Emit a `br_if` to `label` on the condition on the stack, with the hint that it is not taken."""
        self._cold_branch_offsets.append(len(self._code))
        self.emit_branch(label, Op.BR_IF)

    @contextmanager
    def emit_if(self, *condition: bytes, is_cold: bool = False) -> Iterator[None]:
        """Emit `condition` and an `if` around the code of this context. `is_cold` hints that it is false."""
        self.emit_code(*condition)
        if is_cold:
            self._cold_branch_offsets.append(len(self._code))
        label = object()
        self.begin_block(label, Op.IF)
        yield
        self.end_block(label)

    @contextmanager
    def emit_cold_block(self) -> Iterator[None]:
        """Mark the code of this context as cold, although it is executed unconditionally.

        A hint only moves the code up to the next branch out of line, so a cold path must repeat it.
        """
        with self.emit_if(i32_const(1), is_cold=True):
            yield
            self.emit_code(Op.ELSE, Op.UNREACHABLE)

    def emit_switch(
        self, selector: Local, cases: Collection[int], emit_case: Callable[[int], None], is_cold: bool = False
    ) -> None:
        """Emit a multiway branch on `selector`, which falls through if it equals none of `cases`.

        `emit_case(case)` emits the code for one case. If `cases` is a mapping, it gets the mapped value in
        place of the case. `is_cold` marks all of the code as cold.
        """
        outcomes = cases if isinstance(cases, Mapping) else {case: case for case in cases}
        self._emit_binary_search(selector, sorted(outcomes.items()), emit_case, is_cold)

    def _emit_binary_search(
        self, selector: Local, cases: list[tuple[int, int]], emit_case: Callable[[int], None], is_cold: bool
    ) -> None:
        """Implement `emit_switch` for sorted pairs of case and outcome.

        A few conditional branches are predicted better than a jump table, so only many dense cases get one.
        """
        enter_hint_scope = self.emit_cold_block if is_cold else nullcontext
        if len(cases) <= _MAX_LINEAR_SEARCH_CASES:
            for case, outcome in cases:
                with (
                    enter_hint_scope(),
                    self.emit_if(selector.get, i32_const(case), Op.I32_EQ, is_cold=is_cold),
                ):
                    emit_case(outcome)
            return
        end_label = object()
        self.begin_block(end_label)
        case_range = range(cases[0][0], cases[-1][0] + 1)
        max_entries = min(_MAX_JUMP_TABLE_ENTRIES, _MAX_JUMP_TABLE_ENTRIES_PER_CASE * len(cases))
        if len(cases) >= _MIN_JUMP_TABLE_CASES and len(case_range) <= max_entries:
            self._emit_jump_table(selector, case_range, dict(cases), emit_case, end_label)
        else:
            middle = len(cases) // 2
            is_in_lower_half = selector.get + i32_const(cases[middle][0]) + Op.I32_LT_S
            with enter_hint_scope(), self.emit_if(is_in_lower_half, is_cold=is_cold):
                self._emit_binary_search(selector, cases[:middle], emit_case, is_cold)
                self.emit_branch(end_label)
            self._emit_binary_search(selector, cases[middle:], emit_case, is_cold)
        self.end_block(end_label)

    def _emit_jump_table(
        self,
        selector: Local,
        case_range: range,
        cases: dict[int, int],
        emit_case: Callable[[int], None],
        end_label: object,
    ) -> None:
        """Emit a `br_table` on `selector` over `case_range`. A value not in `cases` goes to `end_label`."""
        outcomes = list(dict.fromkeys(cases.values()))
        for outcome in reversed(outcomes):
            self.begin_block((end_label, outcome))
        labels = [(end_label, cases[case]) if case in cases else end_label for case in case_range]
        self.emit_code(selector.get, i32_const(case_range.start), Op.I32_SUB, Op.BR_TABLE)
        self.emit_code(_encode_vector(list(map(self._encode_label, labels))), self._encode_label(end_label))
        for outcome in outcomes:
            self.end_block((end_label, outcome))
            emit_case(outcome)
            self.emit_branch(end_label)

    def _encode_label(self, label: object) -> bytes:
        """Return the relative depth of `label`, as a branch's immediate operand."""
        return _encode_unsigned(self._depth - self._label_depths[label][-1])

    def copy_function(self) -> FunctionBody:
        """Return a copy of this finished function whose code can be patched independently."""
        duplicate = copy(self)
        duplicate._code = self._code.copy()
        return duplicate

    def encode_entries(self) -> tuple[bytes, bytes]:
        """Return the function's entries for the code section and for the branch hint section."""
        declarations = _encode_vector([_encode_unsigned(1) + value_type for value_type in self._local_types])
        hints = [
            _encode_unsigned(len(declarations) + offset) + _UNLIKELY_HINT
            for offset in self._cold_branch_offsets
        ]
        return _prefix_length(declarations + self._code + Op.END), _encode_vector(hints)


def encode_module(
    functions: Sequence[FunctionBody],
    slots: Sequence[int],
    table_size: int,
    exported_index: int | None = None,
) -> bytes:
    """Return a module of `functions`, which imports `host.memory` and stores them in the table `slots`.

    With an `exported_index`, it exports that function as `run`, and a new table of `table_size` slots as
    `table`. Otherwise it imports the table as `host.table`.
    """
    functions = _link_callees(functions)
    signatures = list(dict.fromkeys(function.signature for function in functions))
    type_indices = [_encode_unsigned(signatures.index(function.signature)) for function in functions]
    entries = [function.encode_entries() for function in functions]
    hint_entries = [_encode_unsigned(index) + hints for index, (_, hints) in enumerate(entries)]
    table_type = _BOUNDED_FUNCTION_TABLE + _encode_unsigned(table_size) + _encode_unsigned(table_size)
    imports = [_prefix_length(b"host") + _prefix_length(b"memory") + _MEMORY_IMPORT]
    tables = []
    exports = []
    if exported_index is None:
        imports.append(_prefix_length(b"host") + _prefix_length(b"table") + _TABLE_KIND + table_type)
    else:
        tables.append(table_type)
        exports.append(_prefix_length(b"run") + _FUNCTION_EXPORT + _encode_unsigned(exported_index))
        exports.append(_prefix_length(b"table") + _TABLE_KIND + _encode_unsigned(0))
    segments = [
        _ACTIVE_SEGMENT + i32_const(slot) + Op.END + _encode_vector([_encode_unsigned(index)])
        for index, slot in enumerate(slots)
    ]
    sections = {
        _Section.TYPE: _encode_vector(signatures),
        _Section.IMPORT: _encode_vector(imports),
        _Section.FUNCTION: _encode_vector(type_indices),
        _Section.TABLE: _encode_vector(tables),
        _Section.EXPORT: _encode_vector(exports),
        _Section.ELEMENT: _encode_vector(segments),
        _Section.CUSTOM: _prefix_length(b"metadata.code.branch_hint") + _encode_vector(hint_entries),
        _Section.CODE: _encode_vector([code for code, _ in entries]),
    }
    return _MAGIC_AND_VERSION + b"".join(
        bytes([section]) + _prefix_length(content) for section, content in sections.items()
    )


def _link_callees(functions: Sequence[FunctionBody]) -> list[FunctionBody]:
    """Return `functions` and then the callees of their linked calls, whose indices are patched in."""
    linked = list(functions)
    indices: dict[FunctionBody, int] = {}
    # The loop also visits the callees that it appends.
    for function in linked:
        for offset, callee in function.relocations.items():
            if callee not in indices:
                indices[callee] = len(linked)
                # Other modules share the callee, and patch its calls differently.
                linked.append(callee.copy_function())
            function.patch_i64_constant(offset, indices[callee])
    return linked


def _encode_vector(items: Sequence[bytes]) -> bytes:
    """Return `items`, preceded by their count."""
    return _encode_unsigned(len(items)) + b"".join(items)


def _prefix_length(content: bytes) -> bytes:
    """Return `content`, preceded by its length in bytes."""
    return _encode_unsigned(len(content)) + content
