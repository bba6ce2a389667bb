"""The forms of a machine's instructions and pseudo-instructions, and the choice among them."""

from collections.abc import Sequence
from functools import cached_property

from tickwork.assembler.description import WORD_BYTES, MachineDescription, PseudoInstruction
from tickwork.assembler.notation import join_operands
from tickwork.assembler.operands import Argument, Category, NameShapes, Shape
from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.syntax.lexer import Token

_REAL_KINDS = Kind.SINGLE, Kind.DOUBLE
ADDRESS_KINDS = Kind.LABEL, Kind.ADDRESS


class Form:
    """One way to write `mnemonic`, with `operands`. Its `definition` is an instruction or a template."""

    def __init__(self, operands: tuple[Operand, ...], definition: Declaration | PseudoInstruction) -> None:
        self.mnemonic = definition.mnemonic
        self.operands = operands
        self.definition = definition
        self.is_basic = isinstance(definition, Declaration)

    @cached_property
    def size(self) -> int:
        """The number of bytes that the form assembles to."""
        if isinstance(self.definition, Declaration):
            return WORD_BYTES
        return WORD_BYTES * len(self.definition.template.split(";"))

    @cached_property
    def number_ranges(self) -> list[tuple[int, range]]:
        """The index and the range of each operand that is a number."""
        operands = enumerate(self.operands)
        return [(index, operand.value_range) for index, operand in operands if operand.kind is Kind.NUMBER]

    @property
    def syntax(self) -> str:
        """The source syntax, such as `lw rt, offset(base)`."""
        return join_operands(self.mnemonic, self.operands, (operand.name for operand in self.operands))

    @property
    def general_syntax(self) -> str:
        """The syntax with `number` and `label`, which forms that differ only in a range have in common."""
        return join_operands(self.mnemonic, self.operands, map(_get_general_name, self.operands))

    def accepts_exactly(self, operand: Operand, shape: Shape) -> bool:
        """Return whether `operand` of this form takes an argument of `shape`, if its value is in range."""
        kind = operand.kind
        category = shape.category
        if operand.is_base != shape.is_base:
            return False
        if operand.names in shape.tables:
            return True
        if category is Category.INTEGER:
            return kind is Kind.NUMBER or kind in _REAL_KINDS
        if category is Category.LABEL:
            return kind in ADDRESS_KINDS
        if category is Category.ADDRESS:
            return kind is Kind.ADDRESS or (kind is Kind.LABEL and self.is_basic)
        if category is Category.RELOCATION:
            return kind is Kind.NUMBER and self.is_basic
        return category is Category.REAL and kind in _REAL_KINDS

    def accepts_tentatively(self, operand: Operand, shape: Shape) -> bool:
        """Return whether `operand` may take an argument of `shape`, depending on the later definitions.

        A name may turn out to be a constant, and the name of a register may also be a label.
        """
        if self.accepts_exactly(operand, shape):
            return True
        if shape.is_base or operand.is_base or shape.category is Category.REAL:
            return False
        return operand.kind in ADDRESS_KINDS or (
            operand.kind is Kind.NUMBER and shape.category is not Category.REGISTER
        )

    def holds_values(self, arguments: Sequence[Argument]) -> bool:
        """Return whether each of `arguments` that is a known integer is in its operand's range."""
        for index, value_range in self.number_ranges:
            value = arguments[index].value
            if isinstance(value, int) and value not in value_range:
                return False
        return True


class FormTable:
    """The forms of the machine `description`, which are built when a mnemonic is first used."""

    def __init__(self, description: MachineDescription) -> None:
        self.description = description
        self._pseudo_instructions: dict[str, list[PseudoInstruction]] = {}
        for pseudo_instruction in description.pseudo_instructions:
            self._pseudo_instructions.setdefault(pseudo_instruction.mnemonic, []).append(pseudo_instruction)
        self.mnemonics = dict.fromkeys([*description.instructions.by_mnemonic, *self._pseudo_instructions])
        operands = [operand for declaration in description.instructions for operand in declaration.operands]
        self.names = NameShapes([*operands, *description.placeholders.values()])
        self._forms: dict[str, list[Form]] = {}
        # The forms that accept a mnemonic with operands of certain shapes, keyed by those.
        self._candidates: dict[tuple[object, ...], list[Form]] = {}

    def get_forms(self, mnemonic: str) -> list[Form]:
        """Return the forms of the lower-case `mnemonic`, in order of preference."""
        if mnemonic not in self._forms:
            declarations = self.description.instructions.by_mnemonic.get(mnemonic, ())
            self._forms[mnemonic] = [
                *(Form(declaration.operands, declaration) for declaration in declarations),
                *(
                    Form(self._parse_pattern(pseudo), pseudo)
                    for pseudo in self._pseudo_instructions.get(mnemonic, ())
                ),
            ]
        return self._forms[mnemonic]

    def _parse_pattern(self, pseudo_instruction: PseudoInstruction) -> tuple[Operand, ...]:
        placeholders = self.description.placeholders
        return tuple(
            placeholders[word.strip("()")]._replace(is_base=word[0] == "(")
            for word in split_pattern(pseudo_instruction.pattern)
        )

    def split_joined_mnemonic(self, token: Token) -> tuple[Token, Token] | None:
        """Return the mnemonic and the register that `token` joins without a space, as in `li$v0`, or None."""
        mnemonic = token.text.partition("$")[0]
        register = token.text[len(mnemonic) :]
        if mnemonic.lower() not in self.mnemonics or register not in self.names.registers:
            return None
        return token._replace(text=mnemonic), token._replace(text=register, start=token.start + len(mnemonic))

    def find_exact_form(self, mnemonic: str, arguments: Sequence[Argument]) -> Form | None:
        """Return the first form of `mnemonic` that takes `arguments`, or None."""
        key = (mnemonic, *[argument.shape for argument in arguments])
        candidates = self._candidates.get(key)
        if candidates is None:
            shapes = [argument.shape for argument in arguments]
            candidates = self._candidates[key] = [
                form
                for form in self.get_forms(mnemonic)
                if len(form.operands) == len(shapes)
                and all(map(form.accepts_exactly, form.operands, shapes, strict=True))
            ]
        for form in candidates:
            if form.holds_values(arguments):
                return form
        return None

    def find_tentative_form(self, mnemonic: str, arguments: Sequence[Argument]) -> Form | None:
        """Return the form of `mnemonic` that most likely takes `arguments` once their values are known."""
        shapes = [argument.shape for argument in arguments]

        def rank_form(form: Form) -> tuple[int, int]:
            pairs = zip(form.operands, shapes, strict=True)
            inexact = [operand for operand, shape in pairs if not form.accepts_exactly(operand, shape)]
            return len(inexact), -sum(operand.width for operand in inexact if operand.kind is Kind.NUMBER)

        candidates = (
            form
            for form in self.get_forms(mnemonic)
            if len(form.operands) == len(shapes)
            and all(map(form.accepts_tentatively, form.operands, shapes, strict=True))
            and form.holds_values(arguments)
        )
        return min(candidates, key=rank_form, default=None)


def _get_general_name(operand: Operand) -> str:
    if operand.names:
        return operand.name
    return "label" if operand.kind in ADDRESS_KINDS else "number"


def split_pattern(pattern: str) -> list[str]:
    """Return the placeholders in `pattern`. That of a base register keeps its parentheses."""
    return pattern.replace("(", " (").replace(",", " ").split()
