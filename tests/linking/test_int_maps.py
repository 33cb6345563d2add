"""The maps from native integers, held against `dict`."""

import random

import pytest

from resolution.int_maps import IntMap, IntTable

EXTREMES = [0, 1, -1, -113, 2**63 - 1, -(2**63)]  # compiled code also returns -113 to signal an error


@pytest.mark.parametrize("shift", [0, 12, 27, 35, 50])
def test_a_table_is_a_dict(shift):
    chance, table, model = random.Random(shift), IntTable(), {}
    keys = EXTREMES + [number << shift for number in range(-500, 500)]
    for value in range(1, 1500):
        key = chance.choice(keys)
        table.put(key, value)
        model[key] = value
    assert [table.get(key) for key in keys] == [model.get(key, 0) for key in keys]
    assert table.items() == sorted(model.items(), key=lambda item: item[1])
    assert table.size == len(model)


def test_a_map_keeps_its_values_in_order():
    names = IntMap()
    assert [names.add(key, str(key)) for key in EXTREMES] == names.values == [str(key) for key in EXTREMES]
    assert [names.get(key) for key in [*EXTREMES, 2]] == [*names.values, None]
