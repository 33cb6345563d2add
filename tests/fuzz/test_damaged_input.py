"""Damaged input ends in a result or in our own error: never a traceback, a signal, a hang or a huge allocation."""

import random

import pytest
from fuzz_targets import SEEDS, TARGETS, feed, mutate

FINDINGS = sorted((SEEDS.parent / "findings").glob("*/*"))
MUTATIONS = 150


@pytest.mark.parametrize("name", TARGETS)
def test_seeded_mutations(name):
    target = TARGETS[name]()
    assert all(status == 0 for data in target.seeds[:1] for status in feed(target, data))
    chance = random.Random(name)
    statuses = [feed(target, mutate(chance.choice(target.seeds), chance)) for _ in range(MUTATIONS)]
    assert any(2 in found for found in statuses)


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_findings(path):
    assert feed(TARGETS[path.parent.name](), path.read_bytes())


def test_a_unit_whose_aliases_run_in_a_circle_is_damaged():
    assert feed(TARGETS["nodes"](), (SEEDS.parent / "findings/nodes/1").read_bytes()) == [2, 2]
