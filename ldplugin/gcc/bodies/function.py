"""A decoded function: what GCC keeps in a `struct function`."""

from __future__ import annotations

from typing import NamedTuple, final

from ldplugin.gcc.bodies.spelling import declare
from ldplugin.gcc.bodies.views import Decl, SsaName, Tree
from resolution.walkers.code import ASSIGNED, Block, Body, Location, Operand, Statement


class Handler(NamedTuple):
    types: list[Operand]  # the decls of typeinfo objects; none for `catch (...)`
    label: Tree | None


@final
class Region:
    """An exception region: `cleanup`, `try`, `allowed_exceptions` or `must_not_throw`."""

    def __init__(self, index: int, kind: str, outer: int) -> None:
        self.index = index
        self.kind = kind
        self.outer = outer  # 0 for none
        self.handlers: list[Handler] = []  # of `allowed_exceptions`: the types, and where any other goes
        self.failure: Tree | None = None  # of `must_not_throw`: the function to call

    def __str__(self) -> str:
        text = f"region {self.index}: {self.kind}" + (f" in region {self.outer}" if self.outer else "")
        for handler in self.handlers:
            text += f", ({', '.join([str(caught) for caught in handler.types]) or '...'}) at {handler.label}"
        return text if self.failure is None else f"{text}, or {self.failure}"

    def __repr__(self) -> str:
        return f"<{self}>"


class LandingPad(NamedTuple):
    region: int
    label: Tree | None


class Loop(NamedTuple):
    header: Block
    max_iterations: int | None


@final
class Function(Body):
    """A thunk has only its header, and no edges: GCC makes its code when it writes it out."""

    def __init__(self, decl: Decl) -> None:
        super().__init__(decl.assembler_name)
        self.decl = decl
        self.result: Tree | None = None
        self.parameters: list[Decl] = []
        self.locals: list[Decl] = []
        self.static_chain: Tree | None = None
        self.flags: list[str] = []  # those of `struct function` that are set, such as `calls_setjmp`
        self.start: Location | None = None
        self.end: Location | None = None
        self.ssa_names: dict[int, SsaName] = {}  # by version
        self.regions: dict[int, Region] = {}
        self.landing_pads: dict[int, LandingPad] = {}
        self.loops: list[Loop] = []

    def definitions(self) -> dict[Operand, Statement]:
        """The statement that gives each SSA name its value. A default definition has none."""
        return {
            operand: statement
            for statement in self.statements()
            for operand, role in statement.roles()
            if role & ASSIGNED and isinstance(operand, SsaName)
        }

    def table_addresses(self) -> list[Operand]:
        personality = self.decl.named("personality")
        found: list[Operand] = [] if personality is None or not self.entry.successors else [personality]
        for region in self.regions.values():
            for handler in region.handlers:
                found += handler.types
        return found

    def heading(self) -> str:
        own_type = self.decl.type
        parameters = [parameter.declaration for parameter in self.parameters]
        if own_type is not None and own_type.is_variadic:
            parameters.append("...")
        name = f"{self.decl.qualified_name}({', '.join(parameters)})"
        return declare(None if own_type is None else own_type.type, name)

    def preamble(self) -> list[str]:
        lines = [("static " if local.has("static") else "") + local.declaration for local in self.locals]
        lines += [declare(name.type, str(name)) for name in self.ssa_names.values() if name.variable is None]
        lines += [str(region) for region in self.regions.values()]
        lines += [
            f"landing pad {index}: region {pad.region} at {pad.label}" for index, pad in self.landing_pads.items()
        ]
        return lines
