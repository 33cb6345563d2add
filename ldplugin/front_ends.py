"""Chooses, by what the inputs hold, who builds the callgraph."""

from ldplugin.result import Link


def is_llvm(link: Link) -> bool:
    return link.resolved.reached_plugin and bool(link.resolved.bitcode_files)


def is_preview(link: Link) -> bool:
    """Whether the link is of ordinary objects alone, and the linker gets through them."""
    resolved = link.resolved
    unread = any(found.code == "plugin-needed" for found in resolved.diagnostics)
    return bool(resolved.objects) and resolved.resolver.reached_plugin and not resolved.resolver.answers and not unread


def read_graph(link: Link) -> None:
    """Sets the link's graph, if it can have one."""
    if is_llvm(link):
        from ldplugin.llvm.front_end import read_graph as read
    elif link.resolved.reached_plugin:
        from ldplugin.gcc.front_end import read_graph as read
    elif is_preview(link):
        from ldplugin.ordinary.front_end import read_graph as read
    else:
        return
    read(link)
