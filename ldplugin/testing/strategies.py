"""Hypothesis strategies for random programs. They need the extra `ltolink[hypothesis]`."""

from dataclasses import replace

from hypothesis import strategies as st

from ldplugin.scenario import AnyFile, Archive, Function, Library, Object, Scenario, Variable
from resolution.partition.parameters import ALGORITHMS

_KINDS = ("function", "static", "variable", "static variable", "weak", "comdat", "aliased", "labels", "constructor")


def algorithms() -> st.SearchStrategy[str]:
    """The names of GCC's partitioners."""
    return st.sampled_from([name for name in ALGORITHMS if name != "mincut"])


def parameters() -> st.SearchStrategy[dict[str, int]]:
    """Values small enough to split a small program."""
    return st.fixed_dictionaries({"lto-partitions": st.integers(1, 8), "lto-min-partition": st.integers(1, 60)})


@st.composite
def programs(
    draw: st.DrawFn, max_objects: int = 5, max_symbols: int = 20, libraries: bool = True, shared: bool | None = None
) -> Scenario:
    """Scenarios that link without errors.

    They have statics of one name, weak and comdat copies, aliases, tables of labels, constructors and dead code.
    With `libraries`, some objects are ordinary or in an archive, and there is a shared library. `shared` says whether
    the output is one too; by default either.
    """
    count = draw(st.integers(1, max_objects))
    files = st.integers(0, count - 1)
    tables: list[dict[str, Function | Variable]] = [{} for _ in range(count)]
    tables[0]["main"] = Function("main")
    for number in range(draw(st.integers(0, max_symbols - 1))):
        kind = draw(st.sampled_from(_KINDS))
        homes = draw(st.lists(files, min_size=1, max_size=2 if kind in ("weak", "comdat") else 1))
        for symbol in _symbols(kind, number, draw(st.integers(1, 100))):
            for home in homes:
                tables[home][symbol.name] = symbol

    public = {name: symbol for table in tables for name, symbol in table.items() if symbol.binding != "local"}
    public |= {"imported": Function("imported")} if libraries else {}
    objects = []
    for number, table in enumerate(tables):
        symbols = [draw(_with_uses(symbol, public | table)) for symbol in table.values()]
        objects.append(Object(f"{number}.o", symbols, lto=number == 0 or not libraries or draw(st.integers(0, 4)) < 4))

    loose = count - draw(files) if libraries else count
    inputs: list[AnyFile] = [*objects[:loose]]
    inputs += [Archive("librest.a", objects[loose:])] if loose < count else []
    inputs += [Library("libc.so", [Function("imported")])] if libraries else []
    line = ["-shared"] if (draw(st.booleans()) if shared is None else shared) else []
    return Scenario(inputs, line=line, gcc=draw(st.integers(11, 16)))


def _symbols(kind: str, number: int, size: int) -> list[Function | Variable]:
    name = f"f{number}"
    if kind == "static":
        return [Function(f"helper{number % 3}", size=size, binding="local")]
    if kind == "variable":
        return [Variable(f"v{number}", size=size, readonly=size % 2 == 0)]
    if kind == "static variable":
        return [Variable(f"state{number % 3}", size=size, binding="local")]
    if kind == "weak":
        return [Function(name, size=size, binding="weak")]
    if kind == "comdat":
        return [Function(name, size=size, comdat=name), Variable(f"{name}_guard", comdat=name)]
    if kind == "aliased":
        return [Function(name, size=size), Function(f"{name}_alias", alias_of=name)]
    if kind == "labels":
        table = Variable(f"{name}_table", binding="local", readonly=True, labels_of=name)
        return [Function(name, size=size, reads=[table.name]), table]
    return [Function(name, size=size, constructor=kind == "constructor")]


@st.composite
def _with_uses(
    draw: st.DrawFn, symbol: Function | Variable, known: dict[str, Function | Variable]
) -> Function | Variable:
    def some(names: list[str], most: int) -> list[str]:
        return draw(st.lists(st.sampled_from(names), max_size=most)) if names else []

    functions = [name for name, other in known.items() if isinstance(other, Function)]
    variables = [name for name, other in known.items() if isinstance(other, Variable) and not other.labels_of]
    if symbol.alias_of:
        return symbol
    if isinstance(symbol, Variable):
        return replace(symbol, references=some(functions + variables, 2))
    calls, reads = some(functions, 8 if symbol.name == "main" else 3), [*symbol.reads, *some(variables, 2)]
    return replace(symbol, calls=calls, reads=reads, references=some(functions + variables, 1))
