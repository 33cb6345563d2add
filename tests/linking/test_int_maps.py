"""The maps from native integers, held against `dict`."""

import random

import pytest

from resolution.int_maps import HashIndex, IntMap, IntTable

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


def candidates(index, key_hash):
    found = [index.first(key_hash)]
    while found[-1]:
        found.append(index.next())
    return found[:-1]


def test_an_index_gives_every_number_of_a_hash():
    chance, index, model = random.Random(1), HashIndex(), {}
    hashes = EXTREMES + [number << shift for number in range(40) for shift in (0, 12, 28)]
    for number in range(1, 1000):
        key_hash = chance.choice(hashes)
        known = model.setdefault(key_hash % 2**31, [])
        assert sorted(candidates(index, key_hash)) == known
        index.add(number)
        known.append(number)
