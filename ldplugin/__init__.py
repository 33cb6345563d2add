"""ltolink: a linker-plugin simulator. Each name here is imported on first use, so importing the package is free."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ldplugin.api import link
    from ldplugin.errors import LtolinkError
    from ldplugin.nouns.result import Result
    from ldplugin.nouns.symbols import CallGraph, File, Partition, Symbol
    from resolution.diagnostics import Diagnostic, Severity
    from resolution.partition.custom import Cluster, ClusterGraph
    from resolution.partition.score import Score
    from resolution.symbols import Resolution
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'ldplugin' has no attribute '{name}'")
        return getattr(__import__(_HOMES[name], fromlist=[name]), name)

    def __dir__():
        return __all__


_HOMES = {
    "CallGraph": "ldplugin.nouns.symbols",
    "Cluster": "resolution.partition.custom",
    "ClusterGraph": "resolution.partition.custom",
    "Diagnostic": "resolution.diagnostics",
    "File": "ldplugin.nouns.symbols",
    "LtolinkError": "ldplugin.errors",
    "Partition": "ldplugin.nouns.symbols",
    "Resolution": "resolution.symbols",
    "Result": "ldplugin.nouns.result",
    "Score": "resolution.partition.score",
    "Severity": "resolution.diagnostics",
    "Symbol": "ldplugin.nouns.symbols",
    "link": "ldplugin.api",
}
__all__ = [
    "CallGraph",
    "Cluster",
    "ClusterGraph",
    "Diagnostic",
    "File",
    "LtolinkError",
    "Partition",
    "Resolution",
    "Result",
    "Score",
    "Severity",
    "Symbol",
    "link",
]
