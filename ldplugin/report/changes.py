"""The differences between two reports, as text."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Final

from ldplugin.demangle import demangle
from ldplugin.report.models import Diagnostic, Report
from ldplugin.report.text import plural, table

_LINES_LISTED: Final = 20


def describe_changes(before: Report, after: Report, in_full: bool = False) -> list[str]:
    """Nothing if the links are alike. The name of the output is no difference."""
    old, new = _homes(before), _homes(after)
    heirs = _heirs(old, new)
    moved = [
        f"{demangle(name)}: partition {_numbers(old[name])} -> {_numbers(homes)}"
        for name, homes in new.items()
        if name in old and {heirs.get(home) for home in old[name]} != set(homes)
    ]
    sections = [
        ("settings", _settings(before, after)),
        ("diagnostics", _signed(map(_finding, before.diagnostics), map(_finding, after.diagnostics))),
        ("partitions", _partitions(before, after, heirs)),
        ("symbols", _signed(old, new)),
        ("moved", moved),
        ("promoted", _signed(map(_stem, before.promoted), map(_stem, after.promoted))),
        ("imported", _signed(before.imported, after.imported)),
        ("counts", _changed(dict(before.counts), dict(after.counts))),
    ]
    lines: list[str] = []
    for title, rows in sections:
        shown = rows if in_full or title in ("diagnostics", "counts") else rows[:_LINES_LISTED]
        lines += [f"{title}:", *(f"  {row}" for row in shown)] if rows else []
        if len(shown) < len(rows):
            lines.append(f"  and {plural(len(rows) - len(shown), 'more line')}; --all lists them")
    return lines


def _stem(name: str) -> str:
    """A promoted static is still the same symbol."""
    return re.sub(r"\.lto_priv\.\d+", "", name)


def _homes(report: Report) -> dict[str, list[int]]:
    homes: dict[str, list[int]] = {}
    for index, partition in enumerate(report.partitions):
        for name in partition.symbols:
            homes.setdefault(_stem(name), []).append(index)
    return homes


def _heirs(old: dict[str, list[int]], new: dict[str, list[int]]) -> dict[int, int]:
    """Pairs the partitions that share the most symbols, so that one more at the front does not move all the rest."""
    shared = Counter(
        (homes[0], new[name][0]) for name, homes in old.items() if len(homes) == len(new.get(name, ())) == 1
    )
    heirs: dict[int, int] = {}
    taken: set[int] = set()
    for (source, target), _ in shared.most_common():
        if source not in heirs and target not in taken:
            heirs[source] = target
            taken.add(target)
    unpaired = {home for homes in old.values() for home in homes} - heirs.keys() - taken
    return heirs | {index: index for index in unpaired}


def _numbers(homes: list[int]) -> str:
    return ", ".join(map(str, dict.fromkeys(homes)))


def _finding(found: Diagnostic) -> str:
    return f"{found.severity}: {found.message} [{found.code}]"


def _signed(before: Iterable[str], after: Iterable[str]) -> list[str]:
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    gone = [f"- {demangle(name)}" for name in old if name not in new]
    return gone + [f"+ {demangle(name)}" for name in new if name not in old]


def _changed(before: dict[str, object], after: dict[str, object]) -> list[str]:
    return [
        f"{key.replace('_', ' ')}: {before.get(key, 'none')} -> {after.get(key, 'none')}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _settings(before: Report, after: Report) -> list[str]:
    def settings(report: Report) -> dict[str, object]:
        return {"linker": report.linker, "GCC": report.gcc, **dict(report.partitioning or {})}

    return _changed(settings(before), settings(after))


def _partitions(before: Report, after: Report, heirs: dict[int, int]) -> list[str]:
    sources = {target: source for source, target in heirs.items() if target < len(after.partitions)}
    rows: list[tuple[object, ...]] = []
    for index, partition in enumerate(after.partitions):
        source = sources.get(index, index if index < len(before.partitions) and index not in heirs else None)
        old = None if source is None else before.partitions[source]
        if source is not None:
            sources[index] = source
        if old is None:
            rows.append((f"new {index}", partition.size, len(partition.symbols), len(partition.boundary)))
        elif source != index or old != partition:
            figures = [(old.size, partition.size), (len(old.symbols), len(partition.symbols))]
            figures.append((len(old.boundary), len(partition.boundary)))
            rows.append(tuple(was if was == now else f"{was:,} -> {now:,}" for was, now in [(source, index), *figures]))
    rows += [
        (f"gone {index}", old.size, len(old.symbols), len(old.boundary))
        for index, old in enumerate(before.partitions)
        if index not in sources.values()
    ]
    return table([("partition", "size", "symbols", "boundary"), *rows], ">>>>", "") if rows else []
