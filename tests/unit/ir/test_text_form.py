"""Printing the IR and parsing it again gives equal steps."""

import pytest
from support.ir_text import parse_steps, split_lines
from support.project import PROJECT_ROOT

import tickwork
from tickwork.instruments.instrumentation import InstrumentedCode
from tickwork.instruments.sanitizer import Sanitizer
from tickwork.ir.nodes import Const, Goto, Step, Var
from tickwork.ir.operations import BOOL, INT, WORD, declare_host_operation
from tickwork.ir.parser import IrSyntaxError, ParsedCode, parse_code
from tickwork.ir.printer import RESERVED_WORDS, Printer, format_code
from tickwork.isa.frames import VariableTable

PROGRAM_PATHS = sorted(
    path
    for pattern in ("examples/*/*.*", "bench/programs/*")
    for path in PROJECT_ROOT.glob(pattern)
    if path.suffix != ".json"
)


def assert_round_trip(code):
    printer = Printer()
    text = printer.format_code(code)
    parsed = parse_code(text, printer.externals)
    # The text form has only the specialized variant of a step.
    steps = [code.get_step(address)._replace(select_variant=None) for address in range(len(code))]
    assert parsed.steps == steps
    assert parsed.variables == code.variables
    assert (parsed.holds_objects, parsed.has_shadow_memory) == (code.holds_objects, code.has_shadow_memory)
    assert format_code(parsed) == text


@pytest.mark.parametrize("path", PROGRAM_PATHS, ids=lambda path: str(path.relative_to(PROJECT_ROOT)))
def test_every_example_survives_a_round_trip(path):
    assert_round_trip(tickwork.load(path).assembly)


def test_instrumented_code_survives_a_round_trip():
    assembly = tickwork.load(PROJECT_ROOT / "examples/ourmips/sort.ourMIPS").assembly
    variables = VariableTable(assembly.variables)
    sanitizer = Sanitizer(assembly, variables)
    passes = [lambda step: sanitizer.instrument_step(step, True, True)]
    assert_round_trip(InstrumentedCode(assembly, variables, passes, True))


def test_every_construct_is_printed_as_it_was_parsed():
    text = r"""
        0 [cost 0, reads_pc]: check flag else stop paused "odd" hint "look"; goto 1
        1: %0, %1 = load word.add.nsw(a, 1) likely -1; store a, %0, %1; goto -1
        2: guard flag else stop fault "bad {}" report 7:word; %0 = read word; a = %0; jump a likely 0, 3
        3: %0 = int.mul(i, 2) if int.is_int(i) else @same(i, b'a"b'); i = 0; stop limit "stuck" hangs
        4: %0 = heap[a]; heap[0...] = %0, None, 'é;//'; print %0, "\n"; goto 0
        5: %0 = call object @len(i, @object); log "value", a; goto 0
        6: print "only text"; a, flag = word.select(flag, a, 0), 1 if taken; if flag goto 0 else 1
        7: heap[a...]; print "it's", ""; if taken; if flag goto 0 else 1
        var word a
        var int i
        var transient bool flag
        array heap slot 3 start 0 capacity 10
        option holds_objects
        option shadow_memory
    """
    externals = {"same": declare_host_operation("same", BOOL, "({a} is {b})"), "len": len, "object": object()}
    assert format_code(parse_code(text, externals)).splitlines() == split_lines(text.replace("é", r"\xe9"))


def test_any_variable_name_survives_a_round_trip():
    names = [
        *sorted(RESERVED_WORDS),
        "x",
        "x",
        "x#1",
        "größe",
        "a b",
        'q"',
        "f@1",
        "a..b",
        "1st",
        "b",
        "else",
        "",
    ]
    variables = tuple(Var(name, slot, WORD) for slot, name in enumerate(names))
    steps = [Step(variable.slot, (), ((variable, variable),), Goto(0)) for variable in variables]
    assert_round_trip(ParsedCode(steps, variables))


def test_a_huge_constant_survives_a_round_trip():
    variable = Var("i", 0, INT)
    assert_round_trip(ParsedCode([Step(0, (), ((variable, Const(-(7**9000), INT)),), Goto(0))], (variable,)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1: goto 0", "expected the address 0, but found `1`"),
        ("0: a = 1", "expected `;`, but found the end of the line"),
        ("0: goto 0 0", "expected the end of the line, but found `0`"),
        ("0: z = 1; goto 0", "unknown variable `z`"),
        ("0: a = %0; goto 0", "unknown temporary `%0`"),
        ("0: %0 = 1; %0 = 2; goto 0", "`%0` is defined twice"),
        ("0: a = word.pow(a, a); goto 0", "unknown operation `word.pow`"),
        ("0: a = word.add(a); goto 0", "expected `,`, but found `)`"),
        ("0: a = word.add(a, i); goto 0", "operand 2 of `word.add` has the type int, not word"),
        ("0: a = i; goto 0", "step 0: the value for `a` has the type int, not word"),
        ("0: if a goto 0 else 0", "step 0: the branch condition has the type word, not bool"),
        ("0: a = 1 if taken; goto 0", "`if taken` requires a branch, but found `goto`"),
        ("0: %0 = call int @missing(); goto 0", "unknown external symbol `@missing`"),
        (
            "0: store a, b; guard flag; goto 0",
            "step 0: a Store cannot be undone, so it must be the last action",
        ),
        ("var float x", "unknown type `float`"),
        ("goto 0", "expected a step or a declaration, but found `goto`"),
    ],
)
def test_an_error_names_the_line_and_the_problem(text, message):
    with pytest.raises(IrSyntaxError) as error:
        parse_steps(f"// A comment.\n{text}")
    assert str(error.value) == f"line 2: {message}"
