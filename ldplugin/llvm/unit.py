"""What the readers of bitcode and of text both offer."""

from mypy_extensions import mypyc_attr

from resolution.llvm.code import Function, Value, summarize_body, summarize_initializer
from resolution.llvm.ir import FUNCTION, IFUNC, VARIABLE, Global, Module
from resolution.walkers.code import Location


@mypyc_attr(allow_interpreted_subclasses=True)
class Unit:
    """One module. Its globals and its summary are read at once, and its code when it is asked for."""

    def __init__(self, name: str) -> None:
        self.module = Module(name)
        self._has_uses = False

    def body(self, function: Global, with_locations: bool = True) -> Function:
        """Of a function that is defined here."""
        raise NotImplementedError

    def initializer(self, variable: Global) -> Value:
        """Of a variable that is defined here."""
        raise NotImplementedError

    def location(self, function: Global) -> Location | None:
        """From the debug information, if there is any."""
        raise NotImplementedError

    def read_uses(self) -> None:
        """Gives every definition its size, calls and references. A summary has these, but knows nothing of ifuncs."""
        if self._has_uses:
            return
        self._has_uses = True
        has_ifuncs = any(value.kind == IFUNC for value in self.module.globals)
        for value in self.module.globals:
            if value.defined and (has_ifuncs or not value.summarized):
                calls, refs = value.calls, value.refs
                if value.kind == FUNCTION:
                    summarize_body(self.body(value, False))
                elif value.kind == VARIABLE:
                    summarize_initializer(value, self.initializer(value))
                if value.summarized:
                    known = {ref.target for ref in refs}
                    value.calls = calls + [call for call in value.calls if call.callee.base_object().kind == IFUNC]
                    value.refs = refs + [ref for ref in value.refs if ref.target not in known]
