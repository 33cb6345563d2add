"""What the command prints about a link."""

from typing import TYPE_CHECKING, Final

from ldplugin.report.counts import counts_of, resolution_counts
from ldplugin.report.fidelity import remarks_of
from ldplugin.report.text import plural, table
from ldplugin.result import Link
from resolution.diagnostics import some
from resolution.symbols import Resolution

if TYPE_CHECKING:
    from resolution.partition.boundary import Partition

_PARTITIONS_LISTED: Final = 12
_NAMES_LISTED: Final = 6
_FILE_KINDS: Final = (
    ("ir_objects", "LTO object", ""),
    ("regular_objects", "ordinary object", ""),
    ("shared_libraries", "shared library", "shared libraries"),
)
_VERDICTS: Final = (
    ((Resolution.PREVAILING_DEF_IRONLY,), "defined and used only inside LTO"),
    ((Resolution.PREVAILING_DEF,), "also used by other code"),
    ((Resolution.PREVAILING_DEF_IRONLY_EXP,), "exported"),
    ((Resolution.PREEMPTED_IR, Resolution.PREEMPTED_REG), "lost to another definition"),
)


def summarize(link: Link, written: list[str]) -> str:
    counts = counts_of(link)
    rows = [("read", _inputs(link, counts))]
    if link.resolved.resolver.answers or link.resolved.preview is not None:
        resolutions = resolution_counts(link)
        totals = [(sum(resolutions.get(kind, 0) for kind in kinds), verdict) for kinds, verdict in _VERDICTS]
        rows.append(("resolved", ", ".join(f"{total:,} {verdict}" for total, verdict in totals if total) or "nothing"))
    else:
        rows.append(("resolved", "no input holds LTO bytecode; compile with -flto to get partitions"))
    if link.resolved.imported:
        rows.append(("imported", some(link.resolved.imported, _NAMES_LISTED)))
    if link.plan is not None and link.partitioning is not None:
        if link.program is not None and link.real_ltrans is None:
            trees = f"{counts['trees_merged']:,} of {plural(counts['trees_read'], 'tree')}"
            rows.append(
                ("merged", f"{trees}, {counts['nodes_merged']:,} of {plural(counts['nodes_read'], 'symbol node')}")
            )
        elif "structs_read" in counts:
            structs = f"{counts['structs_merged']:,} of {plural(counts['structs_read'], 'named struct')}"
            rows.append(
                ("merged", f"{structs}, {counts['nodes_merged']:,} of {plural(counts['nodes_read'], 'symbol node')}")
            )
        if counts.get("symbols_folded"):
            rows.append(("folded", f"{plural(counts['symbols_folded'], 'symbol')} into others with the same contents"))
        if counts.get("inline_copies"):
            gone = plural(counts["functions_inlined_away"], "function was", "functions were")
            rows.append(("inlined", f"{plural(counts['inline_copies'], 'call')}, after which {gone} no longer needed"))
        kept = f"{plural(counts['functions'], 'function')} and {plural(counts['variables'], 'variable')}"
        removed = f"removed {counts['definitions_removed']:,} that nothing uses"
        rows.append(("kept", f"{kept}, {counts['local_definitions']:,} of them local; {removed}"))
        split = f"{plural(counts['partitions'], 'partition')} ({link.partitioning.algorithm})"
        rows.append(("split", f"{split}; promoted {plural(counts['promoted'], 'local')} that other partitions use"))
    lines = table(rows, "<<", "")
    if link.plan is not None:
        lines += ["", *_partition_table(link, link.plan.partitions), ""]
    lines += remarks_of(link)
    if link.resolved.preview is not None and link.graph is None:
        lines.append("No input holds LTO bytecode, so these are the answers that LTO would get with -flto.")
    if written:
        lines.append(f"wrote {_abridged(written)}")
    return "\n".join(lines) + "\n"


def _inputs(link: Link, counts: dict[str, int]) -> str:
    parts = [plural(counts[key], noun, nouns) for key, noun, nouns in _FILE_KINDS if counts[key]]
    if link.program is not None:
        parts[0] += f" (GCC {link.program.release.major})"
    elif link.bitcode is not None:
        from ldplugin.llvm.front_end import program_of

        parts[0] += f" (LLVM {program_of(link).major or 'text'})"
    members = counts["archive_members"]
    return (", ".join(parts) or "nothing") + (f"; {members:,} of these from archives" if members else "")


def _partition_table(link: Link, partitions: "list[Partition]") -> list[str]:
    assert link.graph is not None
    shown = sorted(partitions, key=lambda partition: -partition.size)[:_PARTITIONS_LISTED]
    rows: list[tuple[object, ...]] = [("partition", "size", "symbols", "boundary", "mostly from")]
    for partition in sorted(shown, key=lambda partition: partition.index):
        symbols = 0
        shares: dict[int, int] = {}
        for node in partition.members:
            if node.inlined_to is None:
                symbols += 1
                shares[node.unit] = shares.get(node.unit, 0) + node.size
        units = sorted(shares, key=shares.__getitem__, reverse=True)
        files = list(dict.fromkeys(link.graph.unit_names[unit] for unit in units if unit >= 0))
        rows.append((partition.index, partition.size, symbols, len(partition.boundary), some(files, 2)))
    lines = table(rows, ">>>><")
    if len(partitions) > len(shown):
        lines.append(f"  and {len(partitions) - len(shown):,} more, none larger; the report lists them all")
    return lines


def _abridged(paths: list[str]) -> str:
    ltrans = [path for path in paths if path.endswith((".o", ".symbols")) and ".ltrans" in path]
    if len(ltrans) <= 2:
        return ", ".join(paths)
    hidden = set(ltrans[1:])
    return ", ".join(f"{path} to {ltrans[-1]}" if path == ltrans[0] else path for path in paths if path not in hidden)
