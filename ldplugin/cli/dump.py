"""`ltolink dump`: show what is inside LTO objects, archives and LTRANS files."""

import gc
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from typing import Final, NoReturn

from ldplugin.demangle import demangle
from ldplugin.dump import Files, dot, read_files, records, text
from ldplugin.dump.module import Module
from ldplugin.errors import CorruptInputError, UnsupportedInputError, UsageError
from ldplugin.gcc.stream import MalformedError
from ldplugin.report.text import printable
from resolution.callgraph import Node

_VIEWS: Final = {
    "sections": "sections and their sizes",
    "options": "the compiler options that were recorded",
    "symbols": "functions and variables (the default)",
    "families": "symbols, grouped by the declaration that they come from",
    "decl_states": "the decls and types that nodes and bodies refer to by number",
    "types": "records with their fields, enums and typedefs",
    "callgraph": "what each symbol calls and refers to",
    "bodies": "function bodies and variable initializers",
}
_WITHOUT_SYMBOLS: Final = {"sections", "options"}  # these work for any release
_GRAPHS: Final = {"cfg": "control-flow graph", "dominators": "dominator tree", "post_dominators": "post-dominator tree"}
_LINES_PER_WRITE: Final = 256

Selection = list[tuple[Module, list[Node]]]


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see ltolink dump --help")


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parser() -> ArgumentParser:
    parser = _Parser(
        "ltolink dump",
        "%(prog)s [OPTIONS] FILE...",
        "Looks inside LTO objects, archives, LTRANS files and LLVM IR. A NAME is mangled, demangled or a glob.",
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="*", metavar="FILE")
    for view, purpose in _VIEWS.items():
        parser.add_argument(_option(view), action="store_true", help=purpose)
    for graph, noun in _GRAPHS.items():
        parser.add_argument(_option(graph), metavar="NAME", help=f"the {noun} of one function")
    parser.add_argument("--symbol", action="append", metavar="NAME", help="only this symbol or family; may be repeated")
    parser.add_argument("--format", choices=("text", "json", "dot"), default="text", help="dot is for Graphviz")
    parser.add_argument("-C", "--demangle", action="store_true", help="show C++ names as in the source")
    parser.add_argument("-h", "--help", action="store_true", help="show this text")
    return parser


def dump(words: list[str]) -> int:
    parser = _parser()
    request = parser.parse_intermixed_args(words)
    if request.help:
        parser.print_help()
        return 0
    views = [view for view in _VIEWS if getattr(request, view)]
    graphs = [graph for graph in _GRAPHS if getattr(request, graph) is not None]
    _check(request, views, graphs)
    files = read_files(*request.files)
    if views != ["sections"] and not any(module.has_ir for module in files.modules):
        raise UnsupportedInputError(request.files[0], "there is no LTO data in it; compile with -flto")

    lines = _graph(files, graphs[0], request) if graphs else _views(files, views or ["symbols"], request)
    try:
        while chunk := list(islice(lines, _LINES_PER_WRITE)):
            sys.stdout.write(printable("\n".join(chunk) + "\n"))
    except (RecursionError, MalformedError, IndexError) as error:
        # Trees are looked at only as they are printed, which is when one that makes no sense shows.
        raise CorruptInputError(", ".join(request.files), f"damaged LTO data: {error}") from None
    return 0


def _check(request: Namespace, views: list[str], graphs: list[str]) -> None:
    if not request.files:
        raise UsageError("no input files; see ltolink dump --help")
    if graphs and (views or graphs[1:] or request.symbol):
        other = _option([*graphs[1:], *views, "symbol"][0])
        raise UsageError(f"{_option(graphs[0])} shows one function, and cannot be given with {other}")
    if request.format == "dot" and not graphs and views != ["callgraph"]:
        raise UsageError("--format=dot draws one of --callgraph, --cfg, --dominators and --post-dominators")


def _select(files: Files, views: list[str], names: list[str] | None) -> Selection:
    if not names:
        return [(module, [] if set(views) <= _WITHOUT_SYMBOLS else module.nodes()) for module in files.modules]
    chosen: set[Node] = set()
    for name in names:
        found = files.find(name)
        if not found:
            raise UsageError(f"no symbol is named '{name}'")
        chosen.update(symbol.node for symbol in found)
    selection = [(module, [node for node in module.nodes() if node in chosen]) for module in files.modules]
    return [(module, nodes) for module, nodes in selection if nodes]


def _views(files: Files, views: list[str], request: Namespace) -> Iterator[str]:
    selection = _select(files, views, request.symbol)
    if "bodies" in views:  # blocks and edges refer to each other, so only the collector frees them
        gc.freeze()
        gc.enable()
    show = demangle if request.demangle else str
    if request.format == "dot":
        return dot.callgraph(selection, show)
    return _json(files, selection, views) if request.format == "json" else _text(files, selection, views, show)


def _text(files: Files, selection: Selection, views: list[str], show: text.Show) -> Iterator[str]:
    for number, (module, nodes) in enumerate(selection):
        yield ("\n" if number else "") + f"{module.name}: {module.producer}"
        for view in views:
            if len(views) > 1:
                yield f"\n{view.replace('_', ' ')}:"
            if view == "families":
                yield from text.families(files.families, nodes)
            else:
                yield from getattr(text, view)(module, nodes, show)


def _json(files: Files, selection: Selection, views: list[str]) -> Iterator[str]:
    """One line for each module, so that a large program is never held whole."""
    yield '{"format": 1, "modules": ['
    for number, (module, nodes) in enumerate(selection, 1):
        record: records.Record = {"name": module.name, "producer": module.producer}
        for view in views:
            is_families = view == "families"
            record[view] = (
                records.families(files.families, nodes) if is_families else getattr(records, view)(module, nodes)
            )
        yield json.dumps(record) + ("," if number < len(selection) else "")
    yield "]}"


def _graph(files: Files, graph: str, request: Namespace) -> Iterator[str]:
    body = files.body(getattr(request, graph))
    tree = None if graph == "cfg" else body.dominators() if graph == "dominators" else body.post_dominators()
    if request.format == "json":
        yield json.dumps({"format": 1, **(records.cfg(body) if tree is None else records.dominator_tree(body, tree))})
    elif request.format == "dot":
        yield from dot.cfg(body) if tree is None else dot.dominator_tree(body, tree)
    else:
        yield from [str(body)] if tree is None else text.dominator_tree(body, tree)
