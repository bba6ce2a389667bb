"""Every floating-point operation gives the same result and flags on every tier, and stays native."""

import struct
from random import Random

import pytest
from support.float_operands import draw_number, draw_operands
from support.random_runs import build_stress_program
from support.toy_machine import Toy, ToyLoader

from tickwork import Program
from tickwork.engine import wasmtime_runtime
from tickwork.engine.tuning import Tuning
from tickwork.ir.builder import build_application
from tickwork.ir.float_operations import FLAGS_SUFFIX, FLOAT_OPERATIONS
from tickwork.ir.nodes import Const, Var
from tickwork.ir.operations import INT, WORD, evaluate_operation, to_word
from tickwork.ir.parser import parse_code
from tickwork.ir.printer import format_code
from tickwork.ir.softfloat import BINARY32, BINARY64, INEXACT, OVERFLOW, UNDERFLOW, RoundingMode
from tickwork.isa.floats import DOUBLE, SINGLE, box_single, unbox_single
from tickwork.isa.values import Value

CASE_COUNT = 300
# Native code resumes at once after a deoptimization.
TUNING = Tuning(min_native_steps=0, python_tier_threshold=2, sample_steps=20)
VARIABLES = tuple(Var(f"v{slot}", slot, WORD if slot < 6 else INT) for slot in range(9))
WORDS = [Value(variable) for variable in VARIABLES[:6]]
INTS = [Value(variable) for variable in VARIABLES[6:]]
MODE, FLAGS = WORDS[4:]
RESULT_OPERATIONS = [name for name in FLOAT_OPERATIONS if not name.endswith(FLAGS_SUFFIX)]


class FloatLoader(ToyLoader):
    def create_values(self, random_words):
        return [0] * len(VARIABLES)


class FloatToy(Toy):
    variables = VARIABLES

    @property
    def loader(self):
        return FloatLoader(self)


@pytest.fixture
def emulated_fma(monkeypatch):
    """Compile as for a browser, which has no fused multiply-add."""
    accessor = wasmtime_runtime.CONTEXT_ACCESSOR._replace(has_fused_multiply_add=False)
    monkeypatch.setattr(wasmtime_runtime, "CONTEXT_ACCESSOR", accessor)


def read_into(register):
    """Return the semantics functions that read a bit pattern, as one word or two, into `register`."""

    def read_low(cpu):
        word = cpu.read(WORD)
        cpu[register] = word if register.expression.type is WORD else word.as_integer()

    def read_high(cpu):
        cpu[register] = register.as_word().pack_with_high(cpu.read(WORD))

    return [read_low] if register.expression.type is WORD else [read_low, read_high]


def run_cases(registers, cases, semantics, outputs, engine):
    """For each of `cases`, read `registers`, run `semantics` and print `outputs`. Return rows and result."""
    steps = [step for register in registers for step in read_into(register)]
    steps += semantics
    steps += [lambda cpu, value=value: cpu.print(" ", value.as_integer()) for value in outputs]
    words = [
        to_word(number >> shift)
        for case in cases
        for register, number in zip(registers, case, strict=True)
        for shift in ([0] if register.expression.type is WORD else [0, 32])
    ]
    result = Program("toy", FloatToy(*steps, lambda cpu: cpu.jump(0)), [], TUNING).run(
        input=words, engine=engine
    )
    numbers = list(map(int, result.output.split()))
    return [numbers[start : start + len(outputs)] for start in range(0, len(numbers), len(outputs))], result


def takes_mode(name):
    return FLOAT_OPERATIONS[name].may_deoptimize or ".to_" in name


def check_operation(name, engine, constant_mode=None, has_flags=True, draw=draw_operands):
    """Compare the operation `name` on `engine` with its definition, and return the run's result."""
    operation = FLOAT_OPERATIONS[name]
    types = operation.operand_types[:-1] if takes_mode(name) else operation.operand_types
    registers = [(WORDS if kind is WORD else INTS)[index] for index, kind in enumerate(types)]
    operands = [register.expression for register in registers]
    if takes_mode(name):
        operands.append(MODE.expression if constant_mode is None else Const(int(constant_mode), WORD))
    flags_operation = FLOAT_OPERATIONS.get(name + FLAGS_SUFFIX) if has_flags else None
    outputs = [Value(build_application(operation, tuple(operands)))]
    if flags_operation:
        outputs.append(Value(build_application(flags_operation, (*operands, FLAGS.expression))))

    rng = Random(f"{name} {constant_mode}")
    cases = []
    expected = []
    for _ in range(CASE_COUNT):
        numbers = draw(rng, name.split(".")[1], types)
        mode = rng.randrange(5) if constant_mode is None else int(constant_mode)
        flags = rng.choice([0, 0, 0, INEXACT, INEXACT | UNDERFLOW, INEXACT | OVERFLOW])
        cases.append([*numbers, mode, flags])
        arguments = [*numbers, mode][: len(operands)]
        expected.append([evaluate_operation(operation, *arguments)])
        if flags_operation:
            expected[-1].append(evaluate_operation(flags_operation, *arguments, flags))
    rows, result = run_cases([*registers, MODE, FLAGS], cases, [], outputs, engine)
    assert list(zip(cases, rows, strict=True)) == list(zip(cases, expected, strict=True))
    assert engine == "python" or result.native_steps > result.steps / 2
    return result


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize("name", RESULT_OPERATIONS)
def test_result_and_flags_agree_with_the_definition(name, engine):
    check_operation(name, engine)


@pytest.mark.parametrize("mode", [RoundingMode.NEAREST_EVEN, RoundingMode.TOWARD_ZERO])
@pytest.mark.parametrize("name", list(filter(takes_mode, RESULT_OPERATIONS)))
def test_constant_rounding_mode(name, mode):
    check_operation(name, "native", mode, has_flags=False)


@pytest.mark.parametrize("mode", [None, RoundingMode.NEAREST_EVEN])
@pytest.mark.parametrize("name", ["f32.fma", "f64.fma"])
def test_emulated_fused_multiply_add(emulated_fma, name, mode):
    check_operation(name, "native", mode, has_flags=mode is None)


@pytest.mark.parametrize(
    "name", [f"{prefix}.{name}" for prefix in ("f32", "f64") for name in ("sub", "div", "fma")]
)
def test_ordinary_numbers_do_not_deoptimize(emulated_fma, name):
    def draw_ordinary(rng, _, types):
        layouts = ("<f", "<i") if types[0] is WORD else ("<d", "<q")
        numbers = [rng.choice([rng.uniform(-9, 9), 1.0, 2.0, float("inf"), float("nan")]) for _ in types]
        return [struct.unpack(layouts[1], struct.pack(layouts[0], number))[0] for number in numbers]

    result = check_operation(name, "native", draw=draw_ordinary)
    assert result.steps - result.native_steps < 20


def test_register_pairs_keep_both_words():
    low, high, other_low, other_high = WORDS[:4]

    def add_pairs(cpu):
        total = DOUBLE.add(low.pack_with_high(high), other_low.pack_with_high(other_high)).value
        cpu[low] = total.as_word()
        cpu[high] = total.get_high_word()

    def swap_words(cpu):
        cpu[other_low] = other_high
        cpu[other_high] = other_low

    def negate_one_word(cpu):
        cpu[other_high] = SINGLE.negate(other_high)

    rng = Random(1)
    doubles = [[draw_number(rng, BINARY64) for _ in range(2)] for _ in range(CASE_COUNT)]
    cases = [[to_word(number >> shift) for number in pair for shift in (0, 32)] for pair in doubles]
    arguments = WORDS[:4], cases, [add_pairs, swap_words, negate_one_word, add_pairs], WORDS[:4]
    rows, result = run_cases(*arguments, "native")
    assert result.native_steps > result.steps / 2
    assert len(rows) == CASE_COUNT
    assert rows == run_cases(*arguments, "python")[0]


def test_boxed_singles_keep_all_64_bits():
    first, second, copy = INTS

    def multiply_singles(cpu):
        cpu[copy] = first
        cpu[first] = box_single(SINGLE.multiply(unbox_single(first), unbox_single(second)).value)

    def add_doubles(cpu):
        cpu[second] = DOUBLE.add(second, copy).value

    rng = Random(2)

    def draw_register():
        return draw_number(rng, BINARY32) | -(2**32) if rng.random() < 0.8 else draw_number(rng, BINARY64)

    cases = [[draw_register(), draw_register()] for _ in range(CASE_COUNT)]
    arguments = INTS[:2], cases, [multiply_singles, multiply_singles, add_doubles], INTS
    rows, result = run_cases(*arguments, "native")
    assert result.native_steps > result.steps / 2
    assert len(rows) == CASE_COUNT
    assert rows == run_cases(*arguments, "python")[0]


def draw_float_step(rng, address):
    """Return the semantics of a random step at `address`, on pairs, boxed singles or doubles."""
    is_single = rng.random() < 0.4
    number_format = SINGLE if is_single else DOUBLE
    target, *sources = (rng.choice([WORDS[:2], WORDS[2:4], *INTS]) for _ in range(4))

    def read_number(source):
        if isinstance(source, list):
            return source[0] if is_single else source[0].pack_with_high(source[1])
        return unbox_single(source) if is_single else source

    a, b, c = map(read_number, sources)
    if rng.random() < 0.3:
        return lambda cpu: cpu.branch(number_format.is_less(a, b).value, address + 2)
    results = [
        number_format.subtract(a, b, MODE),
        number_format.divide(a, b),
        number_format.fused_multiply_add(a, b, c, MODE),
        number_format.maximum(a, b),
        number_format.from_word(INTS[0].get_high_word() ^ WORDS[0]),
    ]
    result = rng.choice(results)

    def write_result(cpu):
        cpu[FLAGS] = result.accrue_flags(FLAGS)
        if not isinstance(target, list):
            cpu[target] = box_single(result.value) if is_single else result.value
            return
        cpu[target[0]] = result.value.as_word()
        if not is_single:
            cpu[target[1]] = result.value.get_high_word()

    return write_result


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_agree_under_speculation_and_if_conversion(seed):
    rng = Random(seed)
    steps = [*read_into(WORDS[seed % 4]), *read_into(INTS[seed % 3])]
    steps += [draw_float_step(rng, address) for address in range(len(steps), 15)]
    steps += [lambda cpu, value=value: cpu.print(" ", value) for value in (*WORDS, *INTS)]
    program = Program("toy", FloatToy(*steps, lambda cpu: cpu.jump(0)), [])
    options = {"input": [draw_number(rng, BINARY32) for _ in range(600)], "set": {"v4": seed % 5}}
    expected = program.run(engine="python", **options)
    overrides = {
        "module_threshold": 50,
        "native_slice_steps": 10_000,
        "min_native_steps": 0,
        "sample_steps": 150,
    }
    stressed = build_stress_program(
        program, rng, min_branch_outcomes=1, min_mispredictions_per_step=0, **overrides
    )
    result = stressed.run(**options)
    assert result.native_steps > 0
    assert (result.output, result.steps) == (expected.output, expected.steps)


def test_float_steps_survive_the_text_form():
    rng = Random(3)
    assembly = FloatToy(*(draw_float_step(rng, address) for address in range(30)))
    assert parse_code(format_code(assembly)).steps == list(map(assembly.get_step, range(30)))
