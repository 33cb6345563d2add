"""A signal that arrives in compiled code must come out as its exception, and not end the process."""

import _thread
import operator
import signal
from functools import partial

import pytest

from resolution.callgraph import Node
from resolution.ipa.counts import times_ratio
from resolution.partition.weights import call_weight
from resolution.wide import product


def hot_call():
    caller = Node("caller", True, 0)
    edge = caller.call(Node("callee", True, 0))
    caller.count, edge.count = 1 << 55, 1 << 56
    return edge


@pytest.mark.parametrize(
    ("work", "result"),
    [
        (partial(product, 1 << 40, 1 << 41), 1 << 81),
        (partial(times_ratio, 3 << 40, 1 << 41, 1 << 42), 3 << 39),
        (partial(call_weight, hot_call()), 2000),
    ],
)
def test_an_interrupt_passes_through_wide_products(work, result):
    assert work() == result
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            # No bytecode runs between the two calls, so the signal is still pending in the second.
            list(map(operator.call, [partial(_thread.interrupt_main, signal.SIGUSR1), work]))
    finally:
        signal.signal(signal.SIGUSR1, before)
