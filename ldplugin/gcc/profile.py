"""Brings the units of a `-fprofile-use` build to one scale, and finds the count from which code is hot."""

from typing import Final

from ldplugin.gcc.node_format import UNSCALED, streamed
from ldplugin.gcc.summaries import ProfileSummary
from ldplugin.gcc.unit import Unit
from resolution.ipa.counts import GUESSED_LOCAL
from resolution.wide import product

_HOT_PERMILLE: Final = 990  # --param hot-bb-count-ws-permille: hot blocks take this much of the time


def merge_profiles(units: list[Unit], summaries: list[ProfileSummary], time_by_count: dict[int, int]) -> ProfileSummary:
    most = max(summaries)
    if not most.runs:
        return most
    for unit, summary in zip(units, summaries, strict=True):
        if summary.runs:
            _rescale(unit, most.runs, summary.runs)
    return most._replace(hot_threshold=_hot_threshold(time_by_count))


def _scaled(value: int, numerator: int, denominator: int) -> int:
    return (product(value, numerator) + denominator // 2) // denominator


def _rescale(unit: Unit, runs: int, own_runs: int) -> None:
    reorders = "-fno-profile-reorder-functions" not in unit.options
    for node in unit.encoder:
        origin = streamed(node)
        node.first_run = origin.first_run if reorders else 0
        scale = origin.count_scale = _scaled(origin.count_scale, runs, own_runs)
        if node.count > 0 and node.count_quality > GUESSED_LOCAL and scale != UNSCALED:
            node.count = _scaled(node.count, scale, UNSCALED)
            for edge in node.callees + node.indirect_calls:
                if edge.count > 0:
                    edge.count = _scaled(edge.count, scale, UNSCALED)


def _hot_threshold(time_by_count: dict[int, int]) -> int:
    total = sum([product(count, time) for count, time in time_by_count.items()])
    wanted = _scaled(total, _HOT_PERMILLE, 1000)
    for count in sorted(time_by_count, reverse=True):
        wanted -= product(count, time_by_count[count])
        if total and wanted <= 0:
            return max(count, 1)
    return 0
