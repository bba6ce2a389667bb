"""Keeps the variables that floating-point operations read in float locals.

The IR holds a number as a bit pattern. In an integer local, each operation would move it between the
processor's integer and floating-point registers, and join or split it if it is a pair of words or a NaN-boxed
single. So such a variable gets a float local, and a `LocalView` that converts wherever its bits are needed.
Every representation holds any bit pattern, so the choice affects only speed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tickwork.backends.wasm.encoding import F32, F64, I32, I64, FunctionBody, Local, Op, i32_const, i64_const
from tickwork.backends.wasm.floats.expressions import encode_unbox
from tickwork.backends.wasm.floats.terms import DOUBLE, SINGLE, NativeFormat, parse_signature
from tickwork.backends.wasm.word_arithmetic import HIGH_WORD, encode_pack
from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Apply, Expression, Step, Temp, Var
from tickwork.ir.operations import INT


class _Kind(Enum):
    """How variables are held."""

    # One variable in a float local of its own width.
    SCALAR = auto()
    # The low and the high word of a double in one `f64`.
    PAIR = auto()
    # A 64-bit variable as an `f32` for its low word, and an `i32` for its high word.
    BOXED = auto()


class Representation(NamedTuple):
    """A way to hold `variables`, which are two only for a pair."""

    kind: _Kind
    variables: tuple[Var, ...]


def choose_representations(steps: Iterable[Step]) -> dict[Var, Representation]:
    """Return, for each variable that `steps` read as a number, the representation that most reads need."""
    votes = Counter[Representation]()
    for step in steps:
        for node in step.walk_expressions():
            if type(node) is Apply and node.operation.function:
                number_count = parse_signature(node.operation.name).float_operand_count
                votes.update(filter(None, map(_match_representation, node.operands[:number_count])))
    representations: dict[Var, Representation] = {}
    for representation, _ in votes.most_common():
        if representations.keys().isdisjoint(representation.variables):
            representations |= dict.fromkeys(representation.variables, representation)
    return representations


def _match_representation(number: Expression) -> Representation | None:
    """Return the representation in which reading the operand `number` is free, if there is one."""
    match number:
        case Var():
            return Representation(_Kind.SCALAR, (number,))
        case Apply(operation, (Var() as low, Var() as high)) if operation.name == "pack" and low != high:
            return Representation(_Kind.PAIR, (low, high))
        case Apply(operation, (Var() as boxed,)) if operation.name in ("f32.unbox", "wrap"):
            return Representation(_Kind.BOXED, (boxed,))
    return None


class LocalView(Local):
    """Acts as an integer local of `value_type`, through the code that reads and writes other locals."""

    def __init__(self, value_type: bytes, get_code: bytes, set_code: bytes) -> None:
        self.type = value_type
        self.get = get_code
        self.set = set_code
        self.tee = set_code + get_code


class FloatVariables:
    """The float locals of one function."""

    def __init__(
        self,
        body: FunctionBody,
        representations: Mapping[Var, Representation],
        encode_expression: Callable[[Expression], bytes],
    ) -> None:
        """Declare locals in `body` on first use. `encode_expression` returns the code of any expression."""
        self._body = body
        self._representations = representations
        self._encode_expression = encode_expression
        self._locals: dict[tuple[object, bytes], Local] = {}
        # The temporaries of the current step that hold the result of a rounding operation.
        self._float_temporaries: set[Temp] = set()

    def begin_step(self) -> None:
        """Discard the temporaries of the previous step."""
        self._float_temporaries.clear()

    def define_temporary(self, temporary: Temp) -> Local:
        """Return a float local that holds `temporary` for the rest of the step."""
        self._float_temporaries.add(temporary)
        return self._get_local(temporary, _get_format(temporary).value_type)

    def find_view(self, variable: Var | Temp) -> Local | None:
        """Return the view of `variable` as an integer, or None if it is not held in a float local."""
        if isinstance(variable, Temp):
            return self._create_scalar_view(variable) if variable in self._float_temporaries else None
        representation = self._representations.get(variable)
        if representation is None:
            return None
        if representation.kind is _Kind.SCALAR:
            return self._create_scalar_view(variable)
        if representation.kind is _Kind.BOXED:
            return self._create_boxed_view(variable)
        return self._create_half_view(representation, is_high=variable == representation.variables[1])

    def encode_read(self, expression: Apply) -> bytes | None:
        """Return the code of `expression` if it joins a pair or splits a boxed variable, or else None."""
        variable = expression.operands[0]
        if not isinstance(variable, Var) or variable not in self._representations:
            return None
        representation = self._representations[variable]
        name = expression.operation.name
        if representation.kind is _Kind.PAIR and (name, expression.operands) == (
            "pack",
            representation.variables,
        ):
            return self._get_local(representation, F64).get + DOUBLE.opcodes["to_bits"]
        if representation.kind is _Kind.BOXED and name in ("wrap", "high", "f32.unbox"):
            low, high = self._encode_boxed_halves(variable)
            return {"wrap": low, "high": high, "f32.unbox": encode_unbox(low, high)}[name]
        return None

    def split_writes(
        self, writes: Sequence[tuple[Var | Temp, Expression]]
    ) -> tuple[list[tuple[Local, bytes]], list[tuple[Var | Temp, Expression]]]:
        """Return the direct assignments to locals that implement some of `writes`, and the other writes."""
        values = dict(writes)
        assignments = []
        other_writes = []
        for variable, value in writes:
            representation = self._representations.get(variable) if isinstance(variable, Var) else None
            if representation is None or not all(member in values for member in representation.variables):
                other_writes.append((variable, value))
            elif representation.kind is _Kind.SCALAR:
                assignments.append(self._assign_number(variable, value))
            elif representation.kind is _Kind.BOXED:
                assignments.append(self._assign_number(variable, apply_operation("wrap", value)))
                assignments.append((self._get_local(variable, I32), self._encode_high_word(value)))
            elif variable == representation.variables[0]:
                double = _join_halves(value, values[representation.variables[1]])
                assignments.append(self._assign_number(representation, double))
        return assignments, other_writes

    def _encode_high_word(self, value: Expression) -> bytes:
        """Return the code of the high word of the 64-bit `value`."""
        if isinstance(value, Apply) and value.operation.name == "f32.box":
            return i32_const(-1)
        return self._encode_expression(apply_operation("high", value))

    def _assign_number(self, owner: object, bits: Expression) -> tuple[Local, bytes]:
        """Return the float local of `owner`, and the code of the number with the pattern `bits`."""
        number = _get_format(bits).reinterpret_bits(self._encode_expression(bits))
        return self._get_local(owner, number.format.value_type), number.code

    def _get_local(self, owner: object, value_type: bytes) -> Local:
        """Return the local of `value_type` that belongs to `owner`, which is declared on first use."""
        if (owner, value_type) not in self._locals:
            self._locals[owner, value_type] = self._body.add_local(value_type)
        return self._locals[owner, value_type]

    def _encode_boxed_halves(self, variable: Var) -> tuple[bytes, bytes]:
        """Return the code of the low and the high word of the boxed `variable`."""
        return self._get_local(variable, F32).get + SINGLE.opcodes["to_bits"], self._get_local(
            variable, I32
        ).get

    def _create_scalar_view(self, variable: Var | Temp) -> Local:
        number_format = _get_format(variable)
        local = self._get_local(variable, number_format.value_type)
        opcodes = number_format.opcodes
        value_type = I64 if number_format is DOUBLE else I32
        return LocalView(value_type, local.get + opcodes["to_bits"], opcodes["from_bits"] + local.set)

    def _create_boxed_view(self, variable: Var) -> Local:
        scratch = self._get_local(None, I64)
        set_low = (
            scratch.tee + Op.I32_WRAP_I64 + SINGLE.opcodes["from_bits"] + self._get_local(variable, F32).set
        )
        set_high = scratch.get + HIGH_WORD + self._get_local(variable, I32).set
        return LocalView(I64, encode_pack(*self._encode_boxed_halves(variable)), set_low + set_high)

    def _create_half_view(self, pair: Representation, is_high: bool) -> Local:
        local = self._get_local(pair, F64)
        bits = local.get + DOUBLE.opcodes["to_bits"]
        position = i64_const(32) + Op.I64_SHL if is_high else b""
        other_half = bits + i64_const(2**32 - 1 if is_high else -(2**32)) + Op.I64_AND
        merge = Op.I64_EXTEND_I32_U + position + other_half + Op.I64_OR
        get_code = bits + (HIGH_WORD if is_high else Op.I32_WRAP_I64)
        return LocalView(I32, get_code, merge + DOUBLE.opcodes["from_bits"] + local.set)


def _get_format(bits: Expression) -> NativeFormat:
    """Return the floating-point format that has the width of `bits`."""
    return DOUBLE if bits.type is INT else SINGLE


def _join_halves(low: Expression, high: Expression) -> Expression:
    """Return the 64 bits with the words `low` and `high`. In native code, every integer has just 64 bits."""
    match low, high:
        case Apply(low_operation, (whole,)), Apply(high_operation, (other,)) if whole == other:
            if (low_operation.name, high_operation.name) == ("wrap", "high"):
                return whole
    return apply_operation("pack", low, high)
