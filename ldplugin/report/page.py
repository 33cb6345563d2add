"""`--html`: one page that needs nothing else. All that comes from the link is data, which the page's script shows."""

import base64
import gzip
import hashlib
import json
from collections import Counter
from importlib.resources import files

from ldplugin.demangle import demangle
from ldplugin.report.text import printable
from ldplugin.report.why import Explainer
from ldplugin.result import Link


class _Names:
    """C++ names are long, and each is in many explanations, so these hold `NUL number NUL` in its place."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        return self.numbers.setdefault(name, len(self.numbers))

    def token(self, name: str) -> str:
        return f"\0{self.number(name)}\0"


def page_data(link: Link) -> dict[str, object]:
    names, objects = _Names(), _Names()
    explainer = Explainer(link, names.token)
    symbols = []
    weights: Counter[tuple[str, int]] = Counter()
    for member in explainer.homes:
        outer = member.outermost()
        weights[outer.name, outer.unit] += member.size
    for entry in explainer.entries:
        if not explainer.is_named_by_object(entry):
            continue
        node = entry.node
        text = "\0".join(map(printable, explainer.explain(entry).split("\0")))
        homes = explainer.homes.get(node, []) if node is not None and node.inlined_to is None else []
        file = objects.number(explainer.file_of(node)) if node is not None else -1
        weight = weights[node.name, node.unit] // len(homes) if node is not None and homes else 0
        symbols.append((names.number(entry.name), file, homes, weight, text))
    partitions = link.plan.partitions if link.plan else []
    return {
        "output": printable(link.command.output),
        "unit": explainer.size_unit,
        "remarks": link.remarks,
        "diagnostics": [
            (found.severity, found.code, printable(found.message), [names.number(name) for name in found.symbols])
            for found in link.diagnostics
        ],
        "partitions": [partition.size for partition in partitions],
        "edges": [(*pair, count) for pair, count in _crossings(explainer).items()],
        "symbols": symbols,
        "objects": [printable(name) for name in objects.numbers],
        "names": [printable(demangle(name)) for name in names.numbers],
        "mangled": [printable(name) if demangle(name) != name else "" for name in names.numbers],
    }


def _crossings(explainer: Explainer) -> Counter[tuple[int, int]]:
    """The calls and references from each partition to what only another defines."""
    counts: Counter[tuple[int, int]] = Counter()
    for node, homes in explainer.homes.items():
        for target in [*(edge.callee for edge in node.callees), *(use.referred for use in node.references)]:
            targets = explainer.homes.get(target)
            if targets:
                counts.update((home, targets[0]) for home in homes if home not in targets)
    return counts


def format_page(link: Link) -> bytes:
    folder = files("ldplugin.report")
    page, style, script = (folder.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    packed = gzip.compress(json.dumps(page_data(link), separators=(",", ":")).encode(), compresslevel=4, mtime=0)
    parts = {
        "style": style,
        "script": script,
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": base64.b64encode(packed).decode(),
    }
    return page.format_map(parts).encode()
