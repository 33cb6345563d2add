"""Holds ltolink against LLVM's own tools. The tests use it on small programs, and as a script it takes any link:

python tests/llvm/llvm_oracles.py MAJOR clang|clang++ OBJECTS AND OPTIONS...
"""

import os
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from toolchain import need, run

from ldplugin.api import parse_command, run_link
from ldplugin.inputs.files import Contents
from ldplugin.llvm.files import read_llvm_file
from ldplugin.llvm.resolutions import resolution_lines
from resolution.llvm.code import summarize_body
from resolution.symbols import SymbolKind

MAJORS = (14, 19, 22)


def llvm(major, tool="clang"):
    """The path of a tool of one release: conda-forge's under $LTOLINK_TOOLS, or Debian's."""
    path = Path(os.environ.get("LTOLINK_TOOLS", ""), f"clang-{major}", "bin", tool)
    return str(path) if path.is_absolute() and path.exists() else need(f"{tool}-{major}")


def lld_command(major, driver, *words):
    return [llvm(major, driver), "-flto=thin", "-fuse-ld=lld", f"--ld-path={llvm(major, 'ld.lld')}", *map(str, words)]


def plan(*words):
    return run_link(parse_command([str(word) for word in words]))


def read(path):
    return read_llvm_file(Contents.of_file(str(path)), None)


def our_symbols(path):
    letters = {SymbolKind.UNDEF: "U", SymbolKind.WEAKUNDEF: "w", SymbolKind.COMMON: "C", SymbolKind.WEAKDEF: "W"}
    return sorted(
        (symbol.spelling, letters.get(symbol.kind, "T" if symbol.type.name == "FUNCTION" else "D"))
        for symbol in read(path).input.symbols
    )


def nm_symbols(major, path):
    lines = run(llvm(major, "llvm-nm"), "-g", "-P", path).stdout.splitlines()
    return sorted((line.rsplit(" ", 3)[0], line.rsplit(" ", 3)[1]) for line in lines)


def our_resolutions(link):
    return "".join(resolution_lines(link.bitcode.files, link.bitcode.flags)).splitlines()


def thin_link(command, scratch):
    """lld's resolution file and import lists. It stops after the thin link, so nothing is compiled."""
    options = f"--save-temps,--thinlto-index-only,--thinlto-emit-imports-files,--thinlto-prefix-replace=;{scratch}/"
    run(*command, f"-Wl,{options}", "-o", f"{scratch}/out")
    lists = {
        str(path.relative_to(scratch)).removesuffix(".imports"): sorted(path.read_text().splitlines())
        for path in Path(scratch).rglob("*.imports")
    }
    return Path(scratch, "out.resolution.txt").read_text().splitlines(), {
        name: own for name, own in lists.items() if own
    }


def our_import_lists(link):
    names = {file.name: file.plugin_name for file in link.bitcode.files}
    return {
        names[module.name].lstrip("/"): sorted({names[taken.value.module.name] for taken in imports})
        for module, imports in link.bitcode.imports.items()
        if imports
    }


def imported_functions(major, link, scratch):
    """By module, the functions that lld's index for it holds beyond its own, by GUID; and the same of ours."""
    from hashlib import md5

    def guid(value):
        prefix = value.module.source + (":" if major < 18 else ";") if value.is_local else ""
        return int.from_bytes(md5((prefix + value.symbol_name).encode()).digest()[:8], "little")

    theirs, ours = {}, {}
    for module, imports in link.bitcode.imports.items():
        index = run(llvm(major, "llvm-dis"), f"{scratch}/{module.name}.thinlto.bc", "-o", "-").stdout
        listed = {int(number) for number in re.findall(r"gv: \(guid: (\d+), summaries: \((?:function|alias)", index)}
        own = {guid(value) for value in module.globals if value.defined}
        theirs[module.name] = listed - own
        functions = [taken.value for taken in imports if taken.value.is_code]
        ours[module.name] = {guid(value) for value in functions}
    return theirs, ours


def lto2_accepts(major, resolutions, scratch):
    command = [llvm(major, "llvm-lto2"), "run", "-thinlto-distributed-indexes", "-O0", f"@{resolutions}"]
    return run(*command, "-o", f"{scratch}/replayed", check=False)


def describe(path):
    """Everything that the graph is built from, and each body's CFG, opcodes and symbols."""
    file = read(path)
    found = {"symbols": [(str(e.symbol.kind), e.spelling, e.symbol.comdat, e.omittable) for e in file.entries]}
    for unit in file.units():
        unit.read_uses()
        found["structs"] = sorted((struct.name, struct.body()) for struct in unit.module.structs)
        for value in unit.module.globals:
            if value.name.startswith("llvm.dbg."):
                continue
            facts = {name: fact for name, fact in vars_of(value).items() if isinstance(fact, str | int)}
            uses = [(call.callee.name, call.hotness) for call in value.calls]
            uses += sorted((ref.target.name, ref.use) for ref in value.refs)
            found[f"@{value.name}"] = facts, str(value.type), value.target and value.target.name, uses
            if value.defined and value.kind == "function":
                found[f"body of {value.name}"] = outline(unit.body(value))
    return found


def vars_of(value):
    names = "kind linkage visibility unnamed_addr defined constant thread_local section comdat size summarized live"
    return {name: getattr(value, name) for name in f"{names} importable no_inline read_only write_only".split()}


def outline(body):
    def operand(value):
        return [part.text for part in value.inside() if part.kind in ("global", "local", "slot")]

    return [
        (
            block.name,
            [(edge.target.name, edge.flags) for edge in block.successors],
            [
                (each.kind, each.detail, str(each.result), [operand(value) for value in each.operands], each.location)
                for each in block.phis + block.statements
            ],
        )
        for block in body.blocks
    ]


def differences(one, other):
    return [key for key in dict.fromkeys([*one, *other]) if one.get(key) != other.get(key)]


def summary_differences(path):
    """The functions whose bodies do not give the size, callees and references that the summary states."""

    def uses(value):
        return value.size, {call.callee for call in value.calls}, {ref.target for ref in value.refs}

    wrong = []
    for unit in read(path).units():
        unit.read_uses()
        for value in unit.module.globals:
            if value.summarized and value.kind == "function":
                stated = uses(value)
                summarize_body(unit.body(value))
                wrong += [value.name] if uses(value) != stated else []
    return wrong


def graph_of(link):
    return [
        (
            (node.name, node.unit, node.size, node.byte_size, node.definition, node.externally_visible, node.fate),
            sorted(edge.callee.name for edge in node.callees),
            sorted((reference.referred.name, reference.use) for reference in node.references),
        )
        for node in link.graph.table.every_node
    ]


def disassemble(major, path, scratch):
    text = Path(scratch, Path(path).stem + ".ll")
    run(llvm(major, "llvm-dis"), path, "-o", text)
    return text


def main(major, driver, *words):
    major, command = int(major), lld_command(major, driver, *words)
    objects = [word for word in words if word.endswith(".o")]
    link = plan("--", *command)
    with tempfile.TemporaryDirectory() as scratch:
        resolutions, lists = thin_link(command, scratch)
        ours = our_resolutions(link)
        Path(scratch, "ours.txt").write_text("\n".join(ours) + "\n")
        theirs, predicted = imported_functions(major, link, scratch)
        texts = [disassemble(major, path, scratch) for path in objects]
        results = {
            "symbols": [path for path in objects if our_symbols(path) != nm_symbols(major, path)],
            f"{len(ours)} resolutions": []
            if ours == resolutions
            else sorted(set(ours) ^ set(resolutions)) or ["order"],
            "llvm-lto2": lto2_accepts(major, f"{scratch}/ours.txt", scratch).stderr.splitlines(),
            f"{len(lists)} import lists": differences(lists, our_import_lists(link)),
            f"{sum(map(len, theirs.values()))} imported functions": differences(theirs, predicted),
            "graph of the disassembly": [] if graph_of(plan(*objects)) == graph_of(plan(*texts)) else ["differs"],
        }
        if os.environ.get("BODIES"):
            pairs = zip(objects, texts, strict=True)
            results["bodies"] = [key for one, text in pairs for key in differences(describe(one), describe(text))]
            results["summary against bodies"] = [name for path in objects for name in summary_differences(path)]
    for name, wrong in results.items():
        print(f"{name}: " + (f"{len(wrong)} DIFFER, such as {wrong[:4]}" if wrong else "equal"))
    return any(results.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
