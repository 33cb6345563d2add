"""What a scenario can say. The classes only hold their values; `validate` judges a whole scenario at once.

In TOML, an entry's name is under a key that tells its kind: `{ function = "f" }` is `Function("f")`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Annotated, Any, ClassVar, Final, Literal

from pydantic import ConfigDict, Discriminator, Field, Strict, Tag

from resolution.callgraph import DEFAULT_PRIORITY

FORMAT: Final = 1
ANY_FILE: Final = "*"  # in `*:NAME`, a use that the linker is not told of

Name = Annotated[str, Strict(), Field(min_length=1)]
Flag = Annotated[bool, Strict()]
Size = Annotated[int, Strict(), Field(ge=0, lt=2**40)]
Linker = Literal["bfd", "gold", "mold", "lld"]
Visibility = Literal["default", "protected", "hidden", "internal"]


class _Entry:
    __pydantic_config__: ClassVar = ConfigDict(extra="forbid", populate_by_name=True, revalidate_instances="always")
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __repr__(self) -> str:
        """As one would write it, without the defaults."""
        given = [(key, getattr(self, key.name)) for key in fields(self) if getattr(self, key.name) != key.default]
        words = [repr(value) for key, value in given if not key.kw_only]
        words += [f"{key.name}={value!r}" for key, value in given if key.kw_only]
        return f"{type(self).__name__}({', '.join(words)})"


def _one_of(*keys: str) -> Discriminator:
    def key_of(entry: Any) -> str | None:
        present = entry if isinstance(entry, dict) else [type(entry).__name__.lower()]
        return next((key for key in keys if key in present), None)

    message = f"expected an entry with one of the keys {', '.join(keys)}"
    return Discriminator(key_of, custom_error_type="unknown_entry", custom_error_message=message)


@dataclass(frozen=True, repr=False)
class Call(_Entry):
    """A call site that runs `frequency` times for each run of its caller."""

    to: Name
    frequency: Annotated[float, Strict(), Field(ge=0, le=10**6)] = 1.0


_Callee = Annotated[
    Annotated[Name, Tag("name")] | Annotated[Call, Tag("call")],
    Discriminator(lambda entry: "call" if isinstance(entry, dict | Call) else "name"),
]


@dataclass(frozen=True, repr=False, kw_only=True)
class Definition(_Entry):
    binding: Literal["global", "weak", "local", "common"] = "global"
    visibility: Visibility = "default"
    comdat: Name | None = None  # the group
    alias_of: Name | None = None
    references: Sequence[Name] = ()  # symbols whose address it takes
    used: Flag = False  # kept although nothing uses it
    externally_visible: Flag = False  # never made local
    virtual: Flag = False  # nobody compares its address, as with virtual functions, vtables and constructors
    no_reorder: Flag = False


@dataclass(frozen=True, repr=False)
class Function(Definition):
    name: Annotated[Name, Field(alias="function")]
    _: KW_ONLY
    size: Size = 10
    calls: Sequence[_Callee] = ()
    reads: Sequence[Name] = ()
    writes: Sequence[Name] = ()
    interposable: Flag = True  # false as for an inline function, or under -fno-semantic-interposition
    thunk: Flag = False
    constructor: Flag = False
    destructor: Flag = False
    priority: Annotated[int, Strict(), Field(ge=0, le=DEFAULT_PRIORITY)] = DEFAULT_PRIORITY


@dataclass(frozen=True, repr=False)
class Variable(Definition):
    name: Annotated[Name, Field(alias="variable")]
    _: KW_ONLY
    size: Size = 4
    readonly: Flag = False
    labels_of: Name | None = None  # the function whose label addresses it holds


@dataclass(frozen=True, repr=False)
class Undefined(_Entry):
    """A reference. It needs an entry only if it is weak, has a visibility, or is not among the file's uses."""

    name: Annotated[Name, Field(alias="undefined")]
    _: KW_ONLY
    binding: Literal["global", "weak"] = "global"
    visibility: Visibility = "default"


AnySymbol = Annotated[
    Annotated[Function, Tag("function")]
    | Annotated[Variable, Tag("variable")]
    | Annotated[Undefined, Tag("undefined")],
    _one_of("function", "variable", "undefined"),
]


@dataclass(frozen=True, repr=False)
class Object(_Entry):
    name: Annotated[Name, Field(alias="object")]
    symbols: Sequence[AnySymbol] = ()
    _: KW_ONLY
    lto: Flag = True


@dataclass(frozen=True, repr=False)
class Archive(_Entry):
    name: Annotated[Name, Field(alias="archive")]
    members: Sequence[Object] = ()
    _: KW_ONLY
    indexed: Flag = True


@dataclass(frozen=True, repr=False)
class Library(_Entry):
    """A shared library."""

    name: Annotated[Name, Field(alias="library")]
    symbols: Sequence[AnySymbol] = ()
    _: KW_ONLY
    soname: Name | None = None
    needed: Sequence[Name] = ()


@dataclass(frozen=True, repr=False)
class Script(_Entry):
    """A linker script, version script or dynamic list. It counts only if the line names it."""

    name: Annotated[Name, Field(alias="script")]
    text: Annotated[str, Strict()]


AnyFile = Annotated[
    Annotated[Object, Tag("object")]
    | Annotated[Archive, Tag("archive")]
    | Annotated[Library, Tag("library")]
    | Annotated[Script, Tag("script")],
    _one_of("object", "archive", "library", "script"),
]


@dataclass(frozen=True, repr=False)
class Scenario(_Entry):
    files: Sequence[AnyFile]
    _: KW_ONLY
    line: Sequence[Annotated[str, Strict()]] = ()  # a linker's words; if they name no input, all files follow in order
    linker: Linker | None = None
    hosted: Flag | None = None  # whether `main` is used from outside and unknown names are imports
    gcc: Annotated[int, Strict(), Field(ge=11, le=16)] = 12  # whose partitioning rules apply
    partition: Name | None = None
    params: Mapping[str, Annotated[int, Strict()]] = field(default_factory=dict)


def uses_of(symbol: Function | Variable) -> list[str]:
    """Every name that a definition mentions."""
    names = [*([symbol.alias_of] if symbol.alias_of else []), *symbol.references]
    if isinstance(symbol, Function):
        names += [call if isinstance(call, str) else call.to for call in symbol.calls]
        names += [*symbol.reads, *symbol.writes]
    return names


def objects_of(scenario: Scenario) -> dict[str, Object | Library]:
    """All that has symbols, by its name in the link."""
    found: dict[str, Object | Library] = {}
    for file in scenario.files:
        if isinstance(file, Archive):
            found |= {f"{file.name}({member.name})": member for member in file.members}
        elif not isinstance(file, Script):
            found[file.name] = file
    return found


def split_use(name: str, objects: Mapping[str, object]) -> tuple[str, str]:
    """`FILE:NAME` is a use that bypasses the linker, as after inlining across files. Any other has no file."""
    file, _, symbol = name.partition(":")
    return (file, symbol) if symbol and (file == ANY_FILE or file in objects) else ("", name)
