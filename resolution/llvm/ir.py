"""Modules, their types and their global values. Bitcode and text are both read into these, in the words of the text."""

from __future__ import annotations

from typing import Final, final

from resolution.callgraph import ADDRESS

FUNCTION: Final = "function"
VARIABLE: Final = "variable"
ALIAS: Final = "alias"
IFUNC: Final = "ifunc"

# Which summary a module carries.
THIN: Final = "thin"
FULL: Final = "full"

HOTNESS: Final = ("unknown", "cold", "none", "hot", "critical")

_MAX_DEPTH: Final = 400


def deeper(depth: int) -> int:
    """Compiled code has no recursion limit, so whatever nests counts its own levels."""
    if depth >= _MAX_DEPTH:
        raise ValueError("a type or constant contains itself, or is nested too deeply")
    return depth + 1


@final
class Type:
    """`kind` is `struct`, `array`, `vector`, `pointer`, `function`, or the spelling of any other type.

    The `elements` of a function type are its result and then its parameters. An opaque pointer has none.
    """

    def __init__(self, kind: str, elements: list[Type] | None = None, count: int = 0) -> None:
        self.kind = kind
        self.elements: list[Type] = [] if elements is None else elements
        self.depth: int = deeper(max([element.depth for element in elements])) if elements else 0
        self.count = count  # of an array or vector; of a pointer, its address space
        self.name = ""  # of a named struct
        self.opaque = False
        self.packed = False
        self.variadic = False

    def body(self) -> str:
        """What stands after `= type`."""
        if self.opaque:
            return "opaque"
        fields = "{ " + ", ".join([str(field) for field in self.elements]) + " }" if self.elements else "{}"
        return f"<{fields}>" if self.packed else fields

    def parameters(self) -> str:
        return ", ".join([str(element) for element in self.elements[1:]] + (["..."] if self.variadic else []))

    def __str__(self) -> str:
        kind = self.kind
        if kind == "struct":
            return f"%{self.name}" if self.name else self.body()
        if kind == "array":
            return f"[{self.count} x {self.elements[0]}]"
        if kind == "vector":
            return f"<{self.count} x {self.elements[0]}>"
        if kind == "pointer":
            space = f" addrspace({self.count})" if self.count else ""
            return f"{self.elements[0]}{space}*" if self.elements else f"ptr{space}"
        return f"{self.elements[0]} ({self.parameters()})" if kind == "function" else kind

    def __repr__(self) -> str:
        return f"<type {self}>"


@final
class Call:
    def __init__(self, callee: Global, hotness: str = "unknown") -> None:
        self.callee = callee
        self.hotness = hotness


@final
class Ref:
    """`use` is LOAD or STORE if that is all that is done with the target, and otherwise ADDRESS."""

    def __init__(self, target: Global, use: int = ADDRESS) -> None:
        self.target = target
        self.use = use


@final
class Global:
    """A function, variable, alias or ifunc, defined or declared."""

    def __init__(self, module: Module, name: str, kind: str, type: Type) -> None:
        self.module = module
        self.name = name
        self.kind = kind
        self.type = type  # of its value
        self.index = 0  # among the module's globals
        self.linkage = "external"
        self.visibility = "default"
        self.unnamed_addr = ""  # or "unnamed_addr" or "local_unnamed_addr"
        self.defined = False
        self.constant = False
        self.thread_local = False
        self.section = ""
        self.comdat = ""
        self.target: Global | None = None  # of an alias; of an ifunc, its resolver

        # From the summary, or else from the body. Each callee and each target is listed once.
        self.size = 0  # in instructions
        self.calls: list[Call] = []
        self.refs: list[Ref] = []

        # From the summary alone.
        self.summarized = False
        self.live = False  # from the start, whatever uses it
        self.importable = True
        self.no_inline = False
        self.always_inline = False
        self.read_only = False  # for all that this module knows
        self.write_only = False
        self.profiled_calls: list[tuple[int, str]] = []  # GUID and hotness of the likely targets of indirect calls

    @property
    def symbol_name(self) -> str:
        """A leading \\1 tells the code generator not to decorate the name."""
        return self.name[1:] if self.name.startswith("\1") else self.name

    @property
    def is_local(self) -> bool:
        return self.linkage == "internal" or self.linkage == "private"

    @property
    def is_intrinsic(self) -> bool:
        """It speaks to the code generator, and is no symbol."""
        return self.name.startswith("llvm.") or self.section == "llvm.metadata"

    @property
    def is_weak(self) -> bool:
        return self.linkage in ("weak", "weak_odr", "linkonce", "linkonce_odr", "extern_weak")

    @property
    def is_interposable(self) -> bool:
        """Another definition, which does something else, may win."""
        return self.linkage in ("weak", "linkonce", "common", "extern_weak")

    @property
    def is_code(self) -> bool:
        return self.kind == IFUNC or self.base_object().kind == FUNCTION

    def base_object(self) -> Global:
        """The function or variable behind any aliases. Readers refuse circles of them."""
        found = self
        while found.kind == ALIAS and found.target is not None:
            found = found.target
        return found

    def __repr__(self) -> str:
        return f"<{self.kind} @{self.name} in {self.module.name}>"


@final
class Module:
    def __init__(self, name: str) -> None:
        self.name = name  # of its file, as the user knows it
        self.source = ""
        self.triple = ""
        self.data_layout = ""
        self.asm = ""
        self.summary = ""  # THIN, FULL or none
        self.structs: list[Type] = []  # the named ones
        self.globals: list[Global] = []  # variables, functions, aliases, ifuncs
        self.undeduplicated: set[str] = set()  # comdats of which every copy is kept

    def add(self, value: Global) -> None:
        value.index = len(self.globals)
        self.globals.append(value)

    def check_aliases(self) -> None:
        for value in self.globals:
            found = value
            steps = 0
            while found.kind == ALIAS and found.target is not None:
                found = found.target
                steps += 1
                if steps > len(self.globals):
                    raise ValueError(f"@{value.name} is an alias of itself")

    def __repr__(self) -> str:
        return f"<module {self.name}>"
