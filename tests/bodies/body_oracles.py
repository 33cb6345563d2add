"""Holds decoded bodies against the streamed callgraph, against `lto-dump`, and their dominators against networkx.

As a script it does so for whole programs: `python body_oracles.py [--sample N] [--lto-dump TOOL] FILE...`
"""

import argparse
import random
import re
import subprocess
from collections import Counter
from functools import cache

import networkx

from ldplugin.dump import read_files
from ldplugin.gcc.release import Release
from resolution.callgraph import ALIAS
from resolution.walkers.memory import symbol_uses

# The last pass before the streamer that dumps bodies. Not every release comes with an `lto-dump`.
COMPILER_DUMP = "-fdump-tree-local-fnsummary2-raw-blocks-details"
USES = ("load", "store", "address")


@cache
def callback_flag(major):
    """GCC 16 adds a call to the function that a statement passes to the OpenMP library."""
    return Release(major).edge_flags.mask("callback")


def streamed_uses(node):
    """Each with its statement's number. A profile adds guessed calls and addresses, which no statement has."""
    guessed = {(use.statement, use.referred) for use in node.references if use.speculative}
    callback = callback_flag(node.origin.unit.version[0])
    calls = [
        edge for edge in node.callees if (edge.statement, edge.callee) not in guessed and not edge.flags & callback
    ]
    uses = [("call", edge.callee.name, edge.statement) for edge in calls]
    uses += [("indirect", "", edge.statement) for edge in node.indirect_calls]
    return Counter(uses) + Counter(
        (USES[use.use], use.referred.name, use.statement)
        for use in node.references
        if use.use != ALIAS and not use.speculative
    )


def walked_uses(code):
    uses = Counter(
        (use.kind, use.symbol.symbol_name(), use.statement.uid if use.statement else 0) for use in symbol_uses(code)
    )
    for statement in code.statements() if hasattr(code, "blocks") else []:
        if statement.kind == "call" and not statement.callee and not statement.internal_fn:
            uses["indirect", "", statement.uid] += 1
    return uses


def callgraph_differences(node, code):
    streamed, walked = streamed_uses(node), walked_uses(code)
    # When its summary proves a call dead, GCC redirects the edge at once, and the statement only after LTO.
    dead = {edge.statement for edge in node.callees if edge.callee.name == "__builtin_unreachable"}
    for kind, name, statement in list(walked):
        if statement in dead and kind in ("call", "indirect"):
            walked["call", "__builtin_unreachable", statement] = walked.pop((kind, name, statement))
    if not node.is_function:  # GCC records a shared address once
        streamed, walked = set(streamed), set(walked)
    return (
        []
        if streamed == walked
        else [f"{node.name}: only streamed {streamed - walked}, only walked {walked - streamed}"]
    )


def networkx_parents(edges, root):
    graph = networkx.DiGraph(edges)
    graph.add_node(root)
    return {**networkx.immediate_dominators(graph, root), root: None}


def parents(tree):
    return {node: tree.parent(node) for node in tree.nodes()}


def dominator_differences(body):
    edges = [(edge.source, edge.target) for block in body.blocks for edge in block.successors]
    found = [] if parents(body.dominators()) == networkx_parents(edges, body.entry) else [f"{body.name}: dominators"]
    backward = [(target, source) for source, target in edges]
    backward += [(body.exit, block) for block in body.blocks[:-1] if not block.successors]
    expected, ours = networkx_parents(backward, body.exit), parents(body.post_dominators())
    # networkx leaves out endless loops, whose added exits also change what lies before them.
    if len(ours) != len(body.blocks) or (len(expected) == len(ours) and ours != expected):
        found.append(f"{body.name}: post-dominators")
    return found


STRING = r'"(?:[^"\\]|\\.)*"'
TOKEN = re.compile(
    STRING
    + r"|-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+(?:e[-+]\d+)?|(?:[A-Za-z_$~]|(?<=\w)\.(?=\d))[\w$]*(?:\.\d+\w*)*(?:\(D\))?"
)
WITHOUT_MEANING = {
    "NULL",
    "MEM",
    "B",
    "OBJ_TYPE_REF",
    "VIEW_CONVERT_EXPR",
    "case",
    "default",
    "__complex__",
    "COMPLEX_CST",
    "OVF",
}


def without_brackets(text, start, opening, closing):
    """Drops each bracketed type that follows a match of `start`."""
    position = 0
    while match := re.compile(start).search(text, position):
        depth, end = 0, match.end()
        while end < len(text) and (depth or end == match.end()):
            depth += (text[end] == opening) - (text[end] == closing)
            end += 1
        text, position = text[: match.end()] + text[end:], match.end()
    return text


def leaves(text):
    """The names and values in some operands, in order. Types and the numbers of unnamed decls are left out."""
    strings = iter(re.findall(STRING, text))
    text = re.sub(STRING, '""', text)
    text = re.sub(r"<retval>|<L\d+>|<[DL]\.?\d+>|\b[DL][.#]\d+", "D", text)
    text = re.sub(r"\(ab\)|\[[\d.]+%\]|\[INV\]|\{CLOBBER[^}]*\}|\{lb:[^}]*\}|\{off:[^}]*\}", "", text)
    text = re.sub(r"\b\w+\.\d+(?=_\d)", "", text)  # the names of temporaries are not streamed
    text = without_brackets(text, r"(MEM ?|VIEW_CONVERT_EXPR)(?=<)", "<", ">")
    text = without_brackets(text, r"(MEM *\[|OBJ_TYPE_REF\([^;]*;)(?=\()", "(", ")")
    found = []
    for token in TOKEN.findall(text):
        if token == '""':
            found.append(re.sub(r"\\(.)", lambda escape: "'" if escape[1] == "'" else escape[0], next(strings)))
        elif re.fullmatch(r"-?\d.*[.e].*", token):
            found.append(f"{float(token):.12g}")
        elif re.fullmatch(r"-?\d+", token):  # GCC shows the offset of a memory reference without its sign
            found.append(int(token) % 2**64)
        elif token not in WITHOUT_MEANING:  # and on reading, it may swap a builtin for its other declaration
            found.append({"Inf": "inf", "Nan": "nan"}.get(token, token).removeprefix("__builtin_"))
    return found


def our_statement(statement):
    operands = statement.trees()
    if statement.kind == "call":
        function = statement.internal_fn or statement.callee or statement.function
        operands = [function, statement.lhs, *statement.arguments]
    elif statement.kind == "phi":
        pairs = sorted(
            (block.index, leaves(str(value))) for block, value in zip(statement.sources, operands[1:], strict=True)
        )
        return "phi", leaves(str(operands[0])), pairs
    elif statement.kind in ("resx", "eh_dispatch"):
        operands = [statement.region]
    elif statement.kind == "asm":
        operands = [operand.value for operand in statement.outputs + statement.inputs]
    elif statement.kind == "debug" and not operands:
        return "debug", []
    code = [statement.code] if statement.kind in ("assign", "cond") else []
    return statement.kind, code + leaves(", ".join(str(operand) for operand in operands if operand is not None))


def their_statement(kind, text):
    if kind == "phi":
        result, _, values = text.partition(", ")
        pairs = re.findall(r"((?:" + STRING + r"|.)+?)\((\d+)\)(?:, |$)", values)
        return "phi", leaves(result), sorted((int(block), leaves(value)) for value, block in pairs)
    if kind == "asm":
        text = re.sub(STRING, "", " ".join(re.findall(r"(?:OUTPUT|INPUT): (.*)", text)))
    return kind, leaves(text)


def lto_dump(tool, path, name):
    command = [tool, f"-dump-body={name}", "-dump-level=raw-blocks-details", path]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stderr


def their_blocks(text):
    """From the dump with `raw` and `blocks`: by number, the statements and the successors with their flags."""
    blocks = {}
    for part in re.split(r"^;; +basic block ", text, flags=re.M)[1:]:
        code, _, successors = part.partition(";;    succ:")
        statements = []
        for line in re.findall(
            r"^ *(?:\[LP \d+\] |\[MNT \d+\] )?(gimple_asm <.*?\n  >|[^\n]*)$", code, flags=re.M | re.S
        ):
            if ".MEM_" in line:  # virtual operands, which GCC has worked out again
                continue
            if "predicted " in line and line.startswith("//"):
                statements.append(("predict", []))
            elif match := re.fullmatch(r"(?:# )?gimple_(\w+)(?: \w+)?(?: <(.*)>)?(?: \[.*\])?", line, flags=re.S):
                statements.append(their_statement(match[1], match[2] or ""))
        edges = re.findall(
            r"^(?:;;)? +(\d+|EXIT)\b(?:.*?\(([A-Z_,]{2,})\))?", successors.partition("\n\n")[0], flags=re.M
        )
        blocks[int(re.match(r"\d+", part)[0])] = (
            statements,
            [(target, set(flags.lower().split(",")) - {""}) for target, flags in edges],
        )
    return blocks


def is_dumped(statement):
    return statement.kind != "debug" or statement.debug_kind != "inline_entry"


@cache
def kept_functions(tool, path):
    """`lto-dump` drops the inline functions that nothing in the file needs."""
    listing = subprocess.run([tool, "-list", "-defined-only", path], capture_output=True, text=True, check=True).stdout
    return {line.split()[-1] for line in listing.splitlines() if line.startswith("function")}


def our_blocks(body):
    return {
        block.index: (
            [our_statement(statement) for statement in block.phis + block.statements if is_dumped(statement)],
            [
                ("EXIT" if edge.target is body.exit else str(edge.target.index), set(edge.flags))
                for edge in block.successors
            ],
        )
        for block in body.blocks[1:-1]
    }


def dump_differences(text, body):
    theirs, ours = their_blocks(text), our_blocks(body)
    if list(theirs) != list(ours):
        return [f"{body.name}: blocks {list(ours)}, but GCC has {list(theirs)}"]
    found = []
    for index, (statements, edges) in ours.items():
        expected, expected_edges = theirs[index]
        pairs = [(edges, expected_edges), (len(statements), len(expected)), *zip(statements, expected, strict=False)]
        found += [f"{body.name} bb{index}: {one}, but GCC has {other}" for one, other in pairs if one != other]
    return found


def compiler_dump_differences(text, files):
    """Against what the compiler dumped with COMPILER_DUMP as it made the object. Also returns the statements seen."""
    differences, statements = [], 0
    parts = re.split(r"^;; Function .*?\(\*?([^ ,()]+), funcdef_no", text, flags=re.M)
    dumps = dict(zip(parts[1::2], parts[2::2], strict=True))
    for symbol in files.symbols:
        body = symbol.body()
        if body is not None and symbol.name in dumps:
            differences += dump_differences(dumps[symbol.name], body)
            statements += len(body.statements())
    return differences, statements


def check_files(paths, tool=None, sample=0):
    """Returns counts of what was compared, and the differences. `tool` is an `lto-dump`, run on `sample` functions."""
    counts, differences, candidates = Counter(), [], []
    for symbol in read_files(*paths).symbols:
        node = symbol.node
        code = symbol.body() or symbol.initializer()
        if code is None:
            continue
        counts["bodies" if node.is_function else "initializers"] += 1
        if node.definition and not node.thunk:  # an external vtable has an initializer, but no references
            counts["uses"] += len(node.callees) + len(node.indirect_calls) + len(node.references)
            differences += callgraph_differences(node, code)
        if node.is_function and not node.thunk:
            counts["blocks"] += len(code.blocks)
            differences += dominator_differences(code)
            candidates += [] if node.external else [symbol]
    for symbol in random.Random(0).sample(candidates, min(sample, len(candidates))):
        if symbol.name not in kept_functions(tool, symbol.module.name):
            continue
        body = symbol.body()
        dumps = re.split(r"^}$", lto_dump(tool, symbol.module.name, body.decl.name), flags=re.M)[:-1]
        if dumps:  # `lto-dump` goes by the source name, which overloads share
            attempts = [dump_differences(text, body) for text in dumps]
            differences += [] if [] in attempts else min(attempts, key=lambda found: "blocks" in found[0])
            counts["dumped functions"] += 1
            counts["dumped statements"] += len(body.statements())
    return counts, differences


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="+")
    parser.add_argument("--lto-dump", default="lto-dump")
    parser.add_argument("--sample", type=int, default=0)
    request = parser.parse_args()
    counts, differences = check_files(request.files, request.lto_dump, request.sample)
    print(*[line[:400] for line in differences[:40]], dict(counts), f"{len(differences)} differences", sep="\n")
    raise SystemExit(bool(differences))
