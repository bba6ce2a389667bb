"""With `compare = "numbers"`, a number in the prompt before the first read is not a result."""

import pytest

READ_TWO_NUMBERS = 'sysout "Enter 2 numbers"\nsysin t0\nsysin t1\n'


@pytest.mark.parametrize(
    ("expected_output", "source", "exit_code"),
    [
        ("2", READ_TWO_NUMBERS, 1),
        ("2", READ_TWO_NUMBERS + 'sysout "no result"\n', 1),
        ("2 4", READ_TWO_NUMBERS + "sysout t1\n", 1),
        ("2", READ_TWO_NUMBERS + "sysout t0\n", 0),
        ("Enter 2 numbers: 4", READ_TWO_NUMBERS + "sysout t1\n", 0),
        ("0 4", "sysout zero\n" + READ_TWO_NUMBERS + "sysout t1\n", 0),
        ("2", 'sysout "The result is 2"\n', 0),
    ],
)
def test_initial_prompt_does_not_match_an_expected_result(
    run_cli, write_file, expected_output, source, exit_code
):
    spec = write_file(f'[[case]]\ncompare = "numbers"\ninput = "2 4"\noutput = "{expected_output}"', "s.toml")
    program = write_file(source + "systerm\n")
    assert run_cli("grade", spec, program, "-j1").returncode == exit_code
