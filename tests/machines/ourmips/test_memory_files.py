"""Files with the initial memory of an OurMIPS run, in the JSON and `address : value` formats."""

from pathlib import Path

import pytest

import tickwork

TWO_ENVIRONMENTS = '{"a": {"name": "First", "entry_mem": {"0": 1}}, "b": {"entry_mem": {"0": 2}}}'


def load_memory(name, env=None):
    """Return the memory of a run that starts with the environment `env` of the memory file `name`."""
    return tickwork.assemble("systerm", "ourmips").run(memory=Path(name), env=env).memory


@pytest.mark.parametrize(
    "text",
    [
        "0x10000 : -6\n0xFFFFFFFF:0xFFFFFFFF",
        "# Werte\r\n\r\n\t65536\u00a0:\u00a0–6 ; zu groß\r\n-1 : -1\r\n-1 : -1\r\n",
        "10000h : -110b\n4294967295 : -1\n",
        '\n{"a": {"name": "x", "other": [1],\u00a0"entry_mem": {"0x10000": -6, "0xffffffff": 4294967295}}}',
        '{"a": {"entry_mem": {"65536": "-0x6", "-1": -1.0}}}',
    ],
)
def test_every_notation_gives_the_same_words(text, write_file):
    memory = load_memory(write_file(text.encode("utf-16"), "memory"))
    assert (memory[0x10000], memory[-1]) == (-6, -1)


def test_env_selects_an_environment(write_file):
    assert load_memory(write_file(TWO_ENVIRONMENTS, "m"), "b")[0] == 2


@pytest.mark.parametrize(
    ("text", "env", "message"),
    [
        (TWO_ENVIRONMENTS, None, r"several environments; choose the `env` from: `a` \(First\), `b`"),
        (TWO_ENVIRONMENTS, "c", "no environment `c`"),
        ("0 : 1", "a", "no `env` to choose"),
        (
            "0 : 1\n1 2\nx : 3",
            None,
            "(?s)m:2:1: error: expected `address : value`.*m:3:1: error: the address `x`",
        ),
        ("0 : 1\n0x0 : 2", None, "m:2:1: error: the address 0x0 is given twice"),
        ("0 : 0x100000000", None, "does not fit in 32 bits"),
        ('{"a": {"entry_mem": {"1": 1, "1": 2}}}', None, "given twice"),
        ('{"a": {"entry_mem": {\n"1": 1.5}}}', None, "m:2:1: error: the value `1.5` is not a number"),
        ('{"a": {"entry_mem": {"1": true}}}', None, "`true` is not a number"),
        pytest.param('{"a": {"entry_mem": {"1": %s}}}' % ("9" * 5000), None, "does not fit", id="long"),
        ('{"a": {"name": "x"}}', None, "no `entry_mem`"),
        ('{"0x100": 6}', None, "not a memory file"),
        ("{“a”: 1}", None, "LEFT DOUBLE QUOTATION MARK"),
        ('// Mine\n{"a": 1}', "a", "m:1:1: error: this is not valid JSON at `/`"),
        ("# Nothing yet {}\n", None, "is empty"),
        ('{"a": ', None, "ends too early"),
        pytest.param("[" * 100_000, None, "not a memory file", id="deep"),
    ],
)
def test_malformed_memory_file_raises_usage_error(text, env, message, write_file):
    with pytest.raises(tickwork.UsageError, match=message):
        load_memory(write_file(text, "m"), env)
