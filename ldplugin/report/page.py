"""`--html`: one page that needs nothing else. All that comes from the link is data, which the page's script shows."""

import base64
import gzip
import hashlib
import json
from collections import Counter
from importlib.resources import files
from typing import Final

from ldplugin.demangle import demangle
from ldplugin.report.fidelity import remarks_of
from ldplugin.report.text import printable
from ldplugin.report.why import Explainer
from ldplugin.result import Link

_TEXTS_PER_BLOCK: Final = 500  # explanations are most of the data, so the page unpacks a block only to show one


class _Names:
    """C++ names are long, and each is in many explanations, so these hold `NUL number NUL` in its place."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        return self.numbers.setdefault(name, len(self.numbers))

    def token(self, name: str) -> str:
        return f"\0{self.number(name)}\0"


def page_data(link: Link) -> tuple[dict[str, object], list[str]]:
    """What the page needs at once, and the explanation of each of its symbols."""
    names, objects = _Names(), _Names()
    explainer = Explainer(link, names.token)
    symbols, texts = [], []
    weights: Counter[tuple[str, int]] = Counter()
    for member in explainer.homes:
        outer = member.outermost()
        weights[outer.name, outer.unit] += member.size
    for entry in explainer.entries:
        if not explainer.is_named_by_object(entry):
            continue
        node = entry.node
        texts.append("\0".join(map(printable, explainer.explain(entry).split("\0"))))
        homes = explainer.homes.get(node, []) if node is not None and node.inlined_to is None else []
        file = objects.number(explainer.file_of(node)) if node is not None else -1
        weight = weights[node.name, node.unit] // len(homes) if node is not None and homes else 0
        symbols.append((names.number(entry.name), file, homes, weight))
    partitions = link.plan.partitions if link.plan else []
    index: dict[str, object] = {
        "output": printable(link.command.output),
        "unit": explainer.size_unit,
        "remarks": remarks_of(link),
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
        "textsPerBlock": _TEXTS_PER_BLOCK,
    }
    return index, texts


def _crossings(explainer: Explainer) -> Counter[tuple[int, int]]:
    """The calls and references from each partition to what only another defines."""
    counts: Counter[tuple[int, int]] = Counter()
    for node, homes in explainer.homes.items():
        for target in [*(edge.callee for edge in node.callees), *(use.referred for use in node.references)]:
            targets = explainer.homes.get(target)
            if targets:
                counts.update((home, targets[0]) for home in homes if home not in targets)
    return counts


def _pack(data: object) -> str:
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), compresslevel=4, mtime=0)
    return base64.b64encode(packed).decode()


def format_page(link: Link) -> bytes:
    folder = files("ldplugin.report")
    page, style, script = (folder.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    index, texts = page_data(link)
    blocks = [index, *(texts[at : at + _TEXTS_PER_BLOCK] for at in range(0, len(texts), _TEXTS_PER_BLOCK))]
    parts = {
        "style": style,
        "script": script,
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": "\n".join(map(_pack, blocks)),
    }
    return page.format_map(parts).encode()
