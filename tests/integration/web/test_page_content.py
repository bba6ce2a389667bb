"""The examples and the hints that the workbench shows."""

import re

import pytest
from support.project import PROJECT_ROOT

import tickwork
from tickwork import hints
from tickwork.web.page import PAGE_HINTS


def test_the_gallery_has_every_example_that_the_manual_names() -> None:
    pages = [PROJECT_ROOT / "README.md", *PROJECT_ROOT.glob("docs/**/*.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    gallery = (PROJECT_ROOT / "web/src/workspace/gallery.ts").read_text(encoding="utf-8")
    examples = set(re.findall(r"examples/\w+/\w+\.\w+", manual))
    assert "examples/ourmips/largest.ourMIPS" in examples
    assert examples <= set(re.findall(r'"text:(.+)"', gallery))


def test_no_hint_of_the_page_names_a_command_or_an_option() -> None:
    assert [hint for hint in PAGE_HINTS if re.search(r"(^| )--?\w|tickwork ", hint)] == []


@pytest.mark.parametrize(
    ("front_end_hints", "expected"), [(hints.COMMAND_LINE_HINTS, "--machine"), (PAGE_HINTS, "Settings")]
)
def test_every_front_end_words_its_own_hint(
    front_end_hints: hints.Hints, expected: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(hints, "_active_hints", front_end_hints)
    with pytest.raises(tickwork.UsageError, match=expected):
        tickwork.load("program.unknown", files={"program.unknown": b""})
