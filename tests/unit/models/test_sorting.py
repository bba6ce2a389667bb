"""The sort for kernels, with keys that only a very long run would have."""

from random import Random
from types import SimpleNamespace

import pytest

from tickwork.ir.nodes import Const, Goto, KernelCall, Step
from tickwork.ir.operations import BOOL, INT
from tickwork.isa.frames import VariableTable
from tickwork.isa.kernels import KernelBuilder
from tickwork.models.sorting import Sorter
from tickwork.models.storage import ModelStorage
from tickwork.runtime.interpreter import interpret_step


@pytest.mark.parametrize("length", [16, 256])
@pytest.mark.parametrize("keys_per_element", [1, 32, 33, 2**20, 2**28, 2**54])
@pytest.mark.parametrize("is_presorted", [False, True])
def test_elements_are_sorted_by_key_and_their_neighbours_are_kept(length, keys_per_element, is_presorted):
    key_limit = length * keys_per_element
    keys = Random(key_limit).sample(range(key_limit), length)
    if is_presorted:
        keys.sort()
    variables = VariableTable()
    storage = ModelStorage(variables, None)
    key_array = storage.add_array("keys", keys, INT)
    array = storage.add_array("elements", [-1, *range(length), -2])
    builder = KernelBuilder("sort", [INT])
    Sorter(storage, "test", length).emit_sort(
        builder,
        array,
        builder.declare_local(1),
        lambda element: builder.load_element(key_array, element),
        builder.parameters[0],
    )
    call = KernelCall(Const(1, BOOL), builder.finish(), (Const(key_limit, INT),))
    state = SimpleNamespace(values=[None] * len(variables), output=None, steps=0)
    storage.initialize_values(state.values)

    assert interpret_step(Step(0, (call,), (), Goto(0)), state) is None

    expected = [-1, *sorted(range(length), key=keys.__getitem__), -2]
    assert state.values[array.slot].elements.tolist() == expected
