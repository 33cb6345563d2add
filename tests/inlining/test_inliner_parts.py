"""The inliner's arithmetic, held against plain Python."""

import itertools
import operator
import random
from fractions import Fraction

import pytest

from ldplugin.gcc.function_options import flag_places
from ldplugin.gcc.option_nodes import OptionNode
from ldplugin.gcc.release import MAJORS, Release
from resolution.callgraph import Edge, Node
from resolution.ipa.inline import sreal, values
from resolution.ipa.inline.predicates import FALSE, TRUE, Predicates
from resolution.ipa.inline.queue import CallQueue


def exact(value):
    size = Fraction(abs(value) % 2**30) * Fraction(2) ** ((abs(value) >> 30) - 2**29) if value else Fraction(0)
    return -size if value < 0 else size


def test_software_floats_keep_30_bits_and_their_order():
    chance = random.Random(1)
    for _ in range(2000):
        one, other = (sreal.make(chance.randrange(-(2**40), 2**40), chance.randrange(-40, 10)) for _ in range(2))
        assert (one < other) == (exact(one) < exact(other))
        for ours, real in ((sreal.multiply, operator.mul), (sreal.divide, operator.truediv)):
            assert abs(exact(ours(one, other)) / real(exact(one), exact(other)) - 1) <= Fraction(1, 2**29)
        for ours, real in ((sreal.add, operator.add), (sreal.subtract, operator.sub)):
            error = exact(ours(one, other)) - real(exact(one), exact(other))
            assert abs(error) <= max(abs(exact(one)), abs(exact(other))) / 2**28
    assert exact(sreal.ONE) == 1
    assert exact(sreal.of(2**30 + 1)) == 2**30 + 2
    assert sreal.nearest(sreal.make(5, -1)) == 3


def test_a_conjunction_holds_when_its_clauses_do():
    chance = random.Random(2)
    store = Predicates()
    for _ in range(300):
        clauses = [chance.randrange(1, 32) << 2 for _ in range(chance.randrange(8))]
        forwards = backwards = TRUE
        for first, last in zip(clauses, reversed(clauses), strict=True):
            forwards, backwards = store.with_clause(forwards, first), store.both(last, backwards)
        assert forwards == backwards
        assert store.both(forwards, FALSE) == FALSE
        for truths in range(0, 128, 4):
            assert store.may_hold(forwards, truths) == all(clause & truths for clause in clauses)


def test_the_queue_gives_the_lowest_key_and_then_the_oldest_call():
    chance = random.Random(3)
    node = Node("f", True, 0)
    queue, keys, entries = CallQueue(True), {}, {}
    for uid in range(3000):
        step = chance.randrange(6)
        if step < 3 or not keys:
            edge = Edge(node, node)
            edge.uid, keys[edge] = uid, chance.randrange(50)
            entries[edge] = queue.insert(edge, keys[edge])
            continue
        edge = chance.choice(list(keys))
        if step == 3:
            keys[edge] -= chance.randrange(20)
            queue.lower(entries[edge], keys[edge])
            continue
        if step == 4:
            queue.remove(entries[edge])
        else:
            edge = min(keys, key=lambda each: (keys[each], each.uid))
            assert queue.pop() is edge
        del keys[edge]
    assert queue.is_empty() == (not keys)


COMPARISONS = {f"{name}_expr": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
OPERATIONS = {
    "plus_expr": operator.add,
    "minus_expr": operator.sub,
    "bit_and_expr": operator.and_,
    "mult_expr": operator.mul,
}


def test_a_test_is_ruled_out_only_if_no_value_passes():
    chance = random.Random(4)
    types = [values.ScalarType(values.INTEGRAL, 8, 8, unsigned) for unsigned in (False, True)]
    for source, inner, (code, compare), (name, apply) in itertools.product(
        types, types, COMPARISONS.items(), OPERATIONS.items()
    ):
        for _ in range(20):
            operand, limit = (inner.wrapped(chance.randrange(256)) for _ in range(2))
            steps = (
                values.Operation("nop_expr", inner, None, False),
                values.Operation(name, inner, values.Constant(values.NUMBER, inner, operand), False),
            )
            test = values.Test(code, source, steps, values.Constant(values.NUMBER, inner, limit))
            low, high = sorted(source.wrapped(chance.randrange(256)) for _ in range(2))
            passes = [compare(inner.wrapped(apply(inner.wrapped(x), operand)), limit) for x in range(low, high + 1)]
            assert test.may_hold_for(values.Constant(values.NUMBER, source, low)) == passes[0]
            assert test.may_hold_in(values.ValueRange(1, [(low, high)]), source) or not any(passes)


def node_of(numbers):
    return OptionNode(list(numbers), [], {}, b"")


@pytest.mark.parametrize("major", MAJORS)
def test_flags_are_found_when_parameters_come_and_go(major):
    release = Release(major)
    usual, place = release.optimization_defaults, release.optimization_values.index("-fwrapv")
    assert flag_places(release, node_of(usual))["-fwrapv"] == place
    assert flag_places(release, node_of(usual[:9] + usual[11:]))["-fwrapv"] == place - 2
    assert flag_places(release, node_of([*usual[:9], 0, *usual[9:], 1, 1]))["-fwrapv"] == place + 1
    among_flags = release.optimization_values.index("-fpeephole")
    assert flag_places(release, node_of([*usual[:among_flags], 0, *usual[among_flags:]])) == {}
