"""Instruction declarations: the mnemonic, operands, encoding, manual text and semantics in one record."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from tickwork.syntax.diagnostics import MacroCall
from tickwork.syntax.source import Span

# The function that defines an instruction's behaviour. It receives a `Cpu`, and then one argument for each
# operand: a `Value` for a register, an `int` for a number or a label, and a `str` for a string.
Semantics = Callable[..., Any]

ADDRESS_MASK = 2**32 - 1


class Kind(StrEnum):
    """The syntactic category of an operand. Each value is the term that messages use."""

    REGISTER = "register"
    NUMBER = "number"
    LABEL = "label"
    TEXT = "string"
    EXPRESSION = "expression"
    # An integer or a string, which the semantics function receives as a `Value`.
    VALUE = "value"
    # Only pseudo-instructions have these: a label with an optional offset, and floating-point literals.
    ADDRESS = "address"
    SINGLE = "single-precision number"
    DOUBLE = "double-precision number"


class NameTable:
    """The names of a register class, or of other numbers that an operand spells by name.

    `term` is what messages call one entry, such as "general register". `numbers` maps every spelling to its
    number, and the first spelling of a number is the canonical one. Tables may share spellings.
    """

    def __init__(self, term: str, numbers: Mapping[str, int]) -> None:
        self.term = term
        self.numbers = numbers

    @cached_property
    def canonical_names(self) -> dict[int, str]:
        """The first spelling of each number."""
        return {number: name for name, number in reversed(list(self.numbers.items()))}


class BitSlice(NamedTuple):
    """The `width` bits of a value from `value_shift` upward, stored from bit `word_shift` of a word."""

    value_shift: int
    width: int
    word_shift: int


class Addressing(StrEnum):
    """How a label operand's field relates to the address of its target."""

    ABSOLUTE = "absolute"
    # The field is the distance from the program counter.
    RELATIVE = "relative"
    # The field replaces the low bits of the program counter.
    REGION = "region"


class Operand(NamedTuple):
    """An operand of an instruction, and the bit field that encodes it.

    `name` appears in the manual and in editors, and `kind` is the operand's category. The field has `width`
    bits from bit `shift` upward, in two's complement if it is `signed`. A machine without a binary encoding
    omits these three. The other fields serve machines with byte addresses.
    """

    name: str
    kind: Kind
    shift: int = 0
    width: int = 0
    signed: bool = False
    # The class of a register. A number that has a table can be written as a number or by name.
    names: NameTable | None = None
    # Whether this register is written in parentheses, after its offset if there is one: `8(base)`.
    is_base: bool = False
    # The parts of a field that is scattered or repeated. They replace `shift`.
    slices: tuple[BitSlice, ...] = ()
    # The field is the value divided by `scale`.
    scale: int = 1
    addressing: Addressing = Addressing.ABSOLUTE
    # The program counter that `addressing` refers to, as an offset from the instruction's address.
    pc_offset: int = 0

    @property
    def bit_slices(self) -> tuple[BitSlice, ...]:
        """The parts of the field, of which a contiguous field has one."""
        return self.slices or (BitSlice(0, self.width, self.shift),)

    @property
    def mask(self) -> int:
        """The mask of the field's bits in an instruction word."""
        if self.slices:
            return sum((1 << width) - 1 << word_shift for _, width, word_shift in self.slices)
        return (1 << self.width) - 1 << self.shift

    @property
    def value_range(self) -> range:
        """The integers that the field can hold."""
        min_value = -(1 << self.width - 1) if self.signed else 0
        return range(min_value, min_value + (1 << self.width))

    def insert_field(self, field: int) -> int:
        """Return the bits of an instruction word that store `field`, truncated to the field's width."""
        if not self.slices:
            return (field & (1 << self.width) - 1) << self.shift
        bits = 0
        for value_shift, width, word_shift in self.slices:
            bits |= (field >> value_shift & (1 << width) - 1) << word_shift
        return bits

    def extract_field(self, word: int) -> int:
        """Return the value of this field in the instruction `word`, sign-extended if it is signed."""
        field = 0
        for value_shift, width, word_shift in self.slices or ((0, self.width, self.shift),):
            field |= (word >> word_shift & (1 << width) - 1) << value_shift
        return field - (1 << self.width) if self.signed and field >> self.width - 1 else field

    def get_base_address(self, address: int) -> int:
        """Return the address that a field of 0 stands for, in an instruction at `address`."""
        if self.addressing is Addressing.ABSOLUTE:
            return 0
        pc = address + self.pc_offset
        return pc if self.addressing is Addressing.RELATIVE else pc - pc % (self.scale << self.width)

    def decode_value(self, word: int, address: int) -> int:
        """Return this operand of the instruction `word` at `address`. A label gives an absolute address."""
        value = self.extract_field(word) * self.scale
        return (value + self.get_base_address(address)) & ADDRESS_MASK if self.kind is Kind.LABEL else value


class Declaration:
    """One form of an instruction, as `InstructionSet.declare` records it.

    `bits` is its encoding with all operand fields 0, `operands` are in source order, `manual` describes it in
    one line, and `meaning` is its semantics function.
    """

    def __init__(
        self, mnemonic: str, bits: int, operands: tuple[Operand, ...], manual: str, meaning: Semantics
    ) -> None:
        self.mnemonic = mnemonic
        self.bits = bits
        self.operands = operands
        self.manual = manual
        self.meaning = meaning

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """The kind of each operand."""
        return tuple(operand.kind for operand in self.operands)

    @cached_property
    def operand_mask(self) -> int:
        """The mask of all operand fields in an instruction word."""
        mask = 0
        for operand in self.operands:
            mask |= operand.mask
        return mask

    @property
    def syntax(self) -> str:
        """The source syntax, such as `add a b c`."""
        return " ".join([self.mnemonic, *(operand.name for operand in self.operands)])

    def format_bit_pattern(self, width: int, *boundaries: int) -> str:
        """Return the `width` bits of the encoding, most significant first, such as `010101 aaaaa bbbbb`.

        A field shows the initial of its operand, or the name if two operands have the same initial. A space
        separates the fields, and is also put at each bit position in `boundaries`.
        """
        # The digits are indexed by bit position, so the text is built in reverse.
        digits = list(reversed(f"{self.bits:0{width}b}"))
        spaced_positions = set(boundaries)
        names = [operand.name.strip('"') for operand in self.operands]
        has_distinct_initials = len({name[0] for name in names}) == len(names)
        for operand, name in zip(self.operands, names, strict=True):
            for _, field_width, shift in operand.bit_slices:
                label = name[0] * field_width if has_distinct_initials else name.center(field_width, "_")
                digits[shift : shift + field_width] = reversed(label[:field_width])
                spaced_positions |= {shift, shift + field_width}
        pieces = (f" {digit}" if index in spaced_positions else digit for index, digit in enumerate(digits))
        return "".join(pieces)[::-1].strip()

    def encode(self, fields: Iterable[int]) -> int:
        """Return the instruction word that has `fields` as the values of its operand fields."""
        word = self.bits
        for operand, field in zip(self.operands, fields, strict=True):
            word |= operand.insert_field(field)
        return word

    def decode_operands(self, word: int, address: int) -> tuple[int, ...]:
        """Return the operand values of the instruction `word` at the byte address `address`."""
        return tuple([operand.decode_value(word, address) for operand in self.operands])


class InstructionSet:
    """The declarations of a machine's instructions.

    `by_mnemonic` maps each mnemonic to a list of declarations. Several may share a mnemonic if their operand
    kinds differ. Iterating over the set yields every declaration.
    """

    def __init__(self, *subsets: Iterable[Declaration]) -> None:
        """Start with the declarations that the optional `subsets` have now."""
        self.by_mnemonic: dict[str, list[Declaration]] = {}
        for subset in subsets:
            for declaration in subset:
                self.by_mnemonic.setdefault(declaration.mnemonic, []).append(declaration)
        # For each mask of fixed bits, the declarations by those bits. It is built by the first `decode`.
        self._decoding_tables: list[tuple[int, dict[int, Declaration]]] = []

    def __iter__(self) -> Iterator[Declaration]:
        return (declaration for forms in self.by_mnemonic.values() for declaration in forms)

    def declare(
        self, mnemonic: str, bits: int, operands: tuple[Operand, ...], manual: str
    ) -> Callable[[Semantics], Semantics]:
        """Return a decorator that declares an instruction, with the decorated function as its semantics.

        `mnemonic` is the instruction's name. `bits` is its encoding with all operand fields 0, or just 0 if
        the machine has no binary encoding. `operands` are in source order, and `manual` describes the
        instruction in one line.
        """

        def add_declaration(meaning: Semantics) -> Semantics:
            declaration = Declaration(mnemonic, bits, operands, manual, meaning)
            self.by_mnemonic.setdefault(mnemonic, []).append(declaration)
            self._decoding_tables = []
            return meaning

        return add_declaration

    def decode(self, word: int) -> Declaration | None:
        """Return the declaration that the instruction `word` matches, or None.

        Of several matches, the one with the most fixed bits wins, and then the one that was declared first.
        """
        self._decoding_tables = self._decoding_tables or self._build_decoding_tables()
        for fixed_mask, declarations in self._decoding_tables:
            if declaration := declarations.get(word & fixed_mask):
                return declaration
        return None

    def _build_decoding_tables(self) -> list[tuple[int, dict[int, Declaration]]]:
        tables: dict[int, dict[int, Declaration]] = {}
        for declaration in self:
            tables.setdefault(~declaration.operand_mask, {}).setdefault(declaration.bits, declaration)
        return sorted(tables.items(), key=lambda table: (~table[0]).bit_count())


class Instruction(NamedTuple):
    """An assembled instruction.

    `declaration` is its form. `arguments` has the value of each operand: the number of a register, the
    address of a label, or a literal. `span` is its source location, and `call` is the innermost macro call
    that produced it, if any.
    """

    declaration: Declaration
    arguments: tuple[int | str, ...]
    span: Span
    call: MacroCall | None = None
