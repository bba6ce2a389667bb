"""The sanitizer's reports for small OurMIPS programs, on every engine."""

import pytest

import tickwork

PUSH_POP = "sto sp s0 0\naddi zero s0 1\nldd sp s0 0\n"


def run_sanitized(text, engine="auto", **settings):
    """Run `text`, whose lines may be separated by `; `, with the sanitizer and the input 5."""
    program = tickwork.assemble(text.replace("; ", "\n") + "\nend: systerm", "ourmips")
    return program.run("5", sanitize=True, engine=engine, **settings)


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("sysout t0", 1, "`t0` was never written, but its value is printed here"),
        ("addi t3 t0 1; beq t0 zero end", 2, "`t3` was never written, but its value decides this branch, by"),
        ("ldd t0 t1 4", 1, "`t0` was never written, but its value forms this address"),
        ("sto t0 zero 4", 1, "`t0` was never written, but its value forms this address"),
        ("stpc ra", 1, "`ra` was never written, but its value decides where this jump goes"),
        ("ldd zero t0 100; sysout t0", 2, "the word at address 100 (0x64) was never written"),
        (
            "ldd zero t0 -1; sto zero t0 3; ldd zero t1 3; sysout t1",
            4,
            "the word at address -1 (0xffffffff) was",
        ),
        (
            "sto zero zero 7; ldd zero t0 8; bgt t0 zero end",
            3,
            "the word at address 8 (0x8) was never written",
        ),
        (PUSH_POP + "sysout s0", 4, "`s0` was never written"),
        ("addi t0 zero 1; bo end", 2, "`t0` was never written, but its value decides this branch"),
        ("sysin t1; or t1 t2 t1; sysout t1", 3, "`t2` was never written"),
    ],
)
def test_observable_use_of_an_uninitialized_value_is_a_fault(text, line, reason, engine):
    result = run_sanitized(text, engine)
    assert (result.status, result.steps, result.output) == ("fault", line - 1, "")
    assert result.reason.startswith(reason)
    assert result.diagnostics[-1].span.line == line


@pytest.mark.parametrize(
    "text",
    [
        PUSH_POP,
        "xor t0 t0 t0; sysout t0",
        "sub t0 t0 t1; sysout t1",
        "and t0 zero t1; sysout t1",
        "addi t0 t0 1; addi zero t0 2; sysout t0",
        "sto zero t0 9; sto zero zero 9; ldd zero t1 9; sysout t1",
        "sysin t0; sysout t0; sysout sp",
    ],
)
def test_uninitialized_value_may_be_copied_and_overwritten(text, engine):
    assert run_sanitized(text, engine).status == "halted"


def test_report_names_the_load_and_preset_values_are_initialized(engine):
    text = "addi a0 t1 0; ldd t1 t0 0; sysout t0"
    assert "line 2 loaded it" in run_sanitized(text, engine, set={"a0": 9}).diagnostics[-1].hint
    assert run_sanitized(text, engine, set={"a0": 9}, memory={9: 4}).output == "4\n"
    assert run_sanitized(text, engine, set={"a0": 9}, words={9: 5}).output == "5\n"


def test_result_lists_the_uninitialized_registers_and_words(engine):
    result = run_sanitized("addi t0 v0 1; sto zero v0 1; sto zero zero 2; addi zero v1 3", engine)
    assert "r2" in result.garbage
    assert "r3" not in result.garbage
    assert [result.memory.is_garbage(address) for address in (1, 2, 3, 10**6)] == [True, False, True, True]


@pytest.mark.parametrize(("quirks", "other_variant"), [((), "Philosonline's"), (["philos-bgt"], "a correct")])
def test_bgt_that_depends_on_the_quirk_warns_once(quirks, other_variant, engine):
    text = "addi zero t0 9\nl: bgt a0 a1 on\non: bgt a1 zero l\nsubi t0 t0 1\nbgt t0 zero l\nsysterm"
    program = tickwork.assemble(text, "ourmips", quirks=quirks)
    result = program.run(set={"a0": 2**31 - 1, "a1": -1}, sanitize=True, engine=engine)
    diagnostics = [
        (diagnostic.severity, diagnostic.span.line, diagnostic.message) for diagnostic in result.diagnostics
    ]
    assert (result.status, result.steps) == ("halted", 38)
    assert diagnostics == [("warning", 2, f"{other_variant} `bgt` would go the other way here")]
    assert not program.run(set={"a0": 2**31 - 2, "a1": -1}, sanitize=True, engine=engine).diagnostics


def test_counting_loop_is_solved_at_once_under_the_sanitizer():
    source = (
        "sysin a0\naddi zero v0 0\nloop: add v0 a0 v0\nsubi a0 a0 1\nbgt a0 zero loop\nsysout v0\nsysterm"
    )
    log = []
    result = tickwork.assemble(source, "ourmips").run([10_000], sanitize=True, jit_log=log.append)
    assert result.output == "50005000\n"
    assert "solved a loop" in log[0]
