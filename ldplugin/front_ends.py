"""Chooses, by what the inputs hold, who builds the callgraph."""

from ldplugin.result import Link


def read_graph(link: Link) -> None:
    """Sets the link's graph, if it can have one."""
    if link.resolved.reached_plugin:
        from ldplugin.gcc import front_end

        front_end.read_graph(link)
