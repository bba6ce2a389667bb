"""The generation of TypeScript declarations from Python annotations."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pytest

from tickwork.web.typescript import generate_declarations

type Interval = Annotated[list[int], "start", "end"]


class Node(TypedDict):
    """A recursive type."""

    interval: Interval
    children: list[Node]
    label: NotRequired[str | None]


def generate_method(result_type):
    def get_value(index: int) -> result_type: ...

    return generate_declarations({"service.get_value": get_value}, [])


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (None, "null"),
        (float | bool, "number | boolean"),
        (Sequence[str | None], "Array<string | null>"),
        (tuple[int, str], "[number, string]"),
        (Mapping[str, list[int]], "Record<string, Array<number>>"),
        (dict[Literal["a", "b"], str], 'Partial<Record<"a" | "b", string>>'),
    ],
)
def test_json_types_are_converted(annotation, expected):
    assert f'  "service.get_value"(index: number): {expected};\n' in generate_method(annotation)


def test_named_types_are_declared_once():
    declarations = generate_method(tuple[Node, Node])
    assert declarations.count("export type Interval = [start: number, end: number];\n") == 1
    expected = (
        "/** A recursive type. */\n"
        "export interface Node {\n"
        "  interval: Interval;\n  children: Array<Node>;\n  label?: string | null;\n}\n"
    )
    assert declarations.count(expected) == 1


@pytest.mark.parametrize("annotation", [Any, object, list[bytes], set[int], dict[str, object]])
def test_other_types_are_rejected(annotation):
    with pytest.raises(TypeError, match="is not a JSON type"):
        generate_method(annotation)


def test_two_types_with_one_name_are_rejected():
    class OtherNode(TypedDict):
        name: str

    OtherNode.__name__ = "Node"
    with pytest.raises(TypeError, match="two different types are named Node"):
        generate_declarations({}, [Node, OtherNode])
