"""Trees as objects. A view is only a store and a number, so views are made freely and compared with `==`."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ldplugin.demangle import demangle
from ldplugin.gcc import shapes
from ldplugin.gcc import trees as store
from ldplugin.gcc.bodies.reals import real_value
from ldplugin.gcc.shapes import COMPONENTS
from ldplugin.gcc.stream import field_of
from ldplugin.gcc.trees import BUILTINS_LOCATION, NULL_TREE, SSA_IS_DEFAULT, SSA_VARIABLE, SSA_VERSION, Trees
from ldplugin.inputs.files import decode_name
from resolution.walkers.code import ASSIGNED, UNEVALUATED, VALUE_ONLY, Location, Operand

MAX_DEPTH: Final = 400  # of nested trees; only a damaged tree, which contains itself, gets there

_BASE_FLAGS: Final = {
    "public": shapes.TREE_PUBLIC,
    "static": shapes.DECL_STATIC,
    "readonly": shapes.TREE_READONLY,
    "volatile": shapes.TREE_THIS_VOLATILE,
    "addressable": shapes.TREE_ADDRESSABLE,
    "nothrow": shapes.DECL_NOTHROW,
}
_DEREFERENCES: Final = frozenset(["mem_ref", "target_mem_ref", "indirect_ref"])
_AROUND_A_LITERAL: Final = ("compound_literal_expr", "decl_expr")  # in an initializer; its variable is inside
_VARIABLES: Final = frozenset(["var_decl", "parm_decl", "result_decl"])


def location_in(trees: Trees, file: i64, line: i64, column: i64) -> Location | None:
    if file <= BUILTINS_LOCATION:
        return None
    source = trees.files[file]
    return Location(decode_name(source.name), line, column, decode_name(source.directory))


def _last_slot_of(trees: Trees, preloaded: i64) -> i64:
    """`int` and others are preloaded more than once, and streamed trees refer to the last."""
    name = trees.get(preloaded, store.TEXT)
    if name:
        for tree in range(trees.preloaded, preloaded, -1):
            if trees.get(tree, store.TEXT) == name and trees.shape(tree) is trees.shape(preloaded):
                return tree
    return preloaded


class Tree(Operand):
    """`code` is GCC's name for the kind of tree, in lower case."""

    def __init__(self, trees: Trees, index: i64) -> None:
        self.trees: Final = trees
        self.index: Final[i64] = index
        self.code: Final = trees.code_name(index)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and other.index == self.index and other.trees is self.trees

    def __hash__(self) -> int:
        return self.index

    def __str__(self) -> str:
        from ldplugin.gcc.bodies.spelling import spell

        return spell(self)

    def __repr__(self) -> str:
        return f"<{self.code} {self}>"

    def field(self, field: i64) -> i64:
        return self.trees.get(self.index, field)

    def at(self, place: i64) -> Tree | None:
        return view(self.trees, self.trees.reference(self.index, place))

    def references(self, first: i64, left_out: i64 = 0) -> list[Tree | None]:
        return [self.at(place) for place in range(first, self.trees.reference_count(self.index) - left_out)]

    def named(self, name: str) -> Tree | None:
        """A reference by its name in `Shape.reference_names`; None if this code has no such reference."""
        names = self.trees.shape(self.index).reference_names
        return self.at(names.index(name)) if name in names else None

    def number(self, name: str) -> int | None:
        found = self.named(name)
        return found.integer if isinstance(found, Constant) else None

    @property
    def is_preloaded(self) -> bool:
        """Whether GCC takes it for granted, as it does `int`. Of such a tree only the code and name are known."""
        return self.index <= self.trees.preloaded

    @property
    def type(self) -> Type | None:
        """Of a type: what it points to, holds or returns."""
        found = self.named("type")
        if not isinstance(found, Type):
            return None
        return Type(self.trees, _last_slot_of(self.trees, found.index)) if self.is_preloaded else found

    @property
    def location(self) -> Location | None:
        return location_in(self.trees, self.field(store.FILE), self.field(store.LINE), self.field(store.COLUMN))

    @property
    def operands(self) -> list[Tree | None]:
        return []

    def parts(self, role: int) -> list[tuple[Operand, int]]:
        inherited = role & UNEVALUATED
        parts: list[tuple[Operand, int]] = []
        for place, operand in enumerate(self.operands):
            if operand is None:
                continue
            if place == 0 and (self.code in COMPONENTS or self.code in ("addr_expr", "with_size_expr")):
                parts.append((operand, role & ASSIGNED | inherited))
            else:
                parts.append((operand, VALUE_ONLY | inherited))
        return parts

    def base(self) -> Tree:
        """The outermost object: `s` for `s.a[i]`, and `x` for `*&x`."""
        tree = self
        for _ in range(MAX_DEPTH):
            inner = tree.at(shapes.FIRST_OPERAND)
            if inner is not None and (tree.code in COMPONENTS or tree.code in _AROUND_A_LITERAL):
                tree = inner
            elif inner is not None and tree.code in _DEREFERENCES and inner.code == "addr_expr":
                tree = inner.at(shapes.FIRST_OPERAND) or inner
            else:
                return tree
        raise RecursionError("an operand contains itself")

    def accessed(self) -> Operand | None:
        base = self.base()
        return base if base.code in _VARIABLES or base.code in _DEREFERENCES else None

    def addressed(self) -> Operand | None:
        target = self.at(shapes.FIRST_OPERAND) if self.code in ("addr_expr", "fdesc_expr") else None
        return None if target is None else target.base()


@final
class Expression(Tree):
    @property
    def operands(self) -> list[Tree | None]:
        return self.references(shapes.FIRST_OPERAND, 1)  # the last reference is its scope


@final
class Constructor(Tree):
    """The value of an aggregate or a vector."""

    @property
    def elements(self) -> list[tuple[Tree | None, Tree | None]]:
        """Each a field or index, which may be left out, and a value."""
        flat = self.references(shapes.FIRST_OPERAND)
        return list(zip(flat[::2], flat[1::2], strict=True))

    @property
    def operands(self) -> list[Tree | None]:
        return [value for _, value in self.elements]

    @property
    def is_clobber(self) -> bool:
        """Whether it marks the end of a value's life, and stores nothing."""
        return self.field(store.BASE) & shapes.TREE_THIS_VOLATILE != 0


@final
class TreeList(Tree):
    @property
    def items(self) -> list[tuple[Tree | None, Tree | None]]:
        """The purpose and the value of each cell."""
        cells = [Tree(self.trees, cell) for cell in self.trees.chain(self.index)]
        return [(cell.at(shapes.TREE_PURPOSE), cell.at(shapes.TREE_VALUE)) for cell in cells]


def values_of(tree: Tree | None) -> list[Tree]:
    """The values of a tree list, which is None if it is empty."""
    return [value for _, value in tree.items if value is not None] if isinstance(tree, TreeList) else []


@final
class Constant(Tree):
    """A number, a string or an identifier."""

    @property
    def value(self) -> int | float | bytes | None:
        """None for a number that Python has no type for. A string keeps its closing NUL."""
        if self.code == "integer_cst":
            return self.integer
        if self.code == "real_cst":
            return None if self.is_preloaded else real_value(self.trees.texts[self.field(store.TEXT)])
        if self.code != "raw_data_cst":
            return self.trees.text(self.index) if self.code in ("string_cst", "identifier_node") else None
        length, start = self.field(store.HEADER_FIRST), self.field(store.HEADER_SECOND)
        if not length:
            return self.trees.texts[self.field(store.TEXT)]
        owner = self.trees.reference(self.index, shapes.FIRST_OPERAND)  # a string, or raw data without a length
        return self.trees.texts[self.trees.get(owner, store.TEXT)][start : start + length]

    @property
    def text(self) -> str:
        return decode_name(self.trees.text(self.index).removesuffix(b"\0"))

    @property
    def integer(self) -> int | None:
        if self.code != "integer_cst":
            return None
        value = self.trees.integer(self.index)
        own_type = self.type
        if value >= 0 or own_type is None or not own_type.is_unsigned:
            return value
        # A narrower value than a word is streamed with zeros above it, so only wide ones come here.
        return value + (1 << min(own_type.precision or (128 if "128" in own_type.name else 64), 1 << 16))


@final
class SsaName(Tree):
    @property
    def version(self) -> int:
        return self.field(SSA_VERSION)

    @property
    def is_default(self) -> bool:
        """Whether it is the value on entry: that of a parameter, or none at all."""
        return self.field(SSA_IS_DEFAULT) != 0

    @property
    def variable(self) -> Decl | None:
        found = self.at(SSA_VARIABLE)
        return found if isinstance(found, Decl) else None


class Entity(Tree):
    """What decls and types share."""

    @property
    def name(self) -> str:
        """As in the source, without its scope; empty if it has none."""
        if self.is_preloaded:
            return decode_name(self.trees.texts[self.field(store.TEXT)])
        name = self.named("name")
        if isinstance(name, Decl):
            name = name.named("name")
        return name.text.removeprefix("*") if isinstance(name, Constant) else ""

    @property
    def context(self) -> Entity | None:
        found = self.named("context")
        return found if isinstance(found, Entity) else None

    @property
    def qualified_name(self) -> str:
        """With the namespaces and classes around it, as far as GCC has kept them."""
        names = [self.name]
        scope = self.context
        while scope is not None and (isinstance(scope, Type) or scope.code == "namespace_decl"):
            if len(names) > MAX_DEPTH:
                raise RecursionError("a scope contains itself")
            names.append(scope.name or "{anonymous}")
            scope = scope.context
        return "::".join([name for name in reversed(names) if name != "::"]) if self.name else ""

    @property
    def attributes(self) -> dict[str, list[Tree]]:
        """Each with its arguments. Those of an attribute that is given twice are joined."""
        found: dict[str, list[Tree]] = {}
        attributes = self.named("attributes")
        for name, arguments in attributes.items if isinstance(attributes, TreeList) else []:
            if isinstance(name, TreeList):  # a namespace and a name
                name = name.at(shapes.TREE_VALUE)
            if isinstance(name, Constant):
                found.setdefault(name.text, []).extend(values_of(arguments))
        return found

    @property
    def bits(self) -> int | None:
        """Its size; None if that varies, or if it is incomplete or preloaded."""
        return self.number("size")

    @property
    def alignment(self) -> int:
        """In bits."""
        return self.field(store.ALIGN)


@final
class Decl(Entity):
    @property
    def assembler_name(self) -> str:
        return decode_name(self.trees.assembler_name(self.index)).removeprefix("*").removesuffix("\0")

    def has(self, flag: str) -> bool:
        """`public`, `static`, `readonly`, `volatile`, `addressable`, `nothrow`, or a flag of `Shape`'s runs."""
        shape = self.trees.shape(self.index)
        return bool(
            self.field(store.BASE) & _BASE_FLAGS.get(flag, 0)
            or self.field(store.FLAGS) & shape.flags.mask(flag)
            or self.field(store.OWN_FLAGS) & shape.own_flags.mask(flag)
            or self.field(store.LINKAGE) & shape.linkage.mask(flag)
        )

    def symbol_name(self) -> str:
        is_symbol = self.code == "function_decl" or (
            self.code == "var_decl" and (self.has("static") or self.has("external"))
        )
        return self.assembler_name or str(self) if is_symbol else ""

    @property
    def bit_offset(self) -> int | None:
        """Of a field, from the start of its record."""
        whole_bytes, bits = self.number("offset"), self.number("bit_offset")
        return None if whole_bytes is None or bits is None else 8 * whole_bytes + bits

    @property
    def is_bit_field(self) -> bool:
        return self.named("bit_field_type") is not None

    @property
    def declaration(self) -> str:
        """As C would declare it."""
        from ldplugin.gcc.bodies.spelling import declare

        declared = self.named("bit_field_type")
        if isinstance(declared, Type):
            return f"{declare(declared, self.name)} : {self.bits}"
        if self.code == "field_decl":
            return declare(self.type, self.name)
        return declare(self.type, self.qualified_name if self.symbol_name() and self.name else str(self))


@final
class Type(Entity):
    @property
    def main_variant(self) -> Type:
        """The type without qualifiers and typedef names."""
        found = self.named("main_variant")
        return found if isinstance(found, Type) else self

    @property
    def decl(self) -> Decl | None:
        """The typedef or C++ class that names it. GCC keeps none for a C struct."""
        found = self.named("name")
        return found if isinstance(found, Decl) else None

    @property
    def location(self) -> Location | None:
        """Of its name, or else of its first field."""
        places = [decl.location for decl in [self.decl, *self.fields] if decl is not None]
        return next((place for place in places if place is not None), None)

    @property
    def odr_name(self) -> str:
        """The mangled name of a C++ type with linkage, by which the one-definition rule knows it."""
        decl = self.main_variant.decl
        name = None if decl is None else decl.named("assembler_name")
        return name.text if isinstance(name, Constant) and name.text != "<anon>" else ""

    @property
    def full_name(self) -> str:
        """The qualified name with its template arguments, which only the mangled name has kept."""
        mangled = "_ZTS" + self.odr_name
        text = demangle(mangled) if self.odr_name else mangled
        return self.qualified_name if text == mangled else text.removeprefix("typeinfo name for ")

    def has(self, flag: str) -> bool:
        """`volatile`, `addressable`, or a flag of `Release.type_flags`, such as `readonly` or `packed`."""
        if flag in ("volatile", "addressable"):
            return self.field(store.BASE) & _BASE_FLAGS[flag] != 0
        return field_of(self.field(store.FLAGS), self.trees.shape(self.index).flags.mask(flag)) != 0

    @property
    def is_unsigned(self) -> bool:
        if self.is_preloaded:
            name = self.name
            return "unsigned" in name or name.startswith(("uint", "size", "bitsize")) or self.code == "pointer_type"
        return self.field(store.BASE) & shapes.TYPE_UNSIGNED != 0

    @property
    def precision(self) -> int:
        """0 if it is preloaded."""
        return self.field(store.PRECISION)

    @property
    def is_record(self) -> bool:
        """Whether it is a struct, class or union."""
        return self.trees.kind(self.index) == shapes.RECORD

    @property
    def is_aggregate(self) -> bool:
        return self.is_record or self.code == "array_type"

    @property
    def is_complete(self) -> bool:
        return self.code != "void_type" and (self.is_preloaded or self.named("size") is not None)

    @property
    def fields(self) -> list[Decl]:
        """Of a record. A base class is a field without a name."""
        members = self.references(shapes.TYPE_MEMBERS) if self.is_record else []
        return [member for member in members if isinstance(member, Decl) and member.code == "field_decl"]

    @property
    def length(self) -> int | None:
        """Of an array; None if it is unknown or varies."""
        domain = self.named("domain")
        last = None if domain is None else domain.named("max")
        if domain is None or not isinstance(last, Constant) or last.integer is None:
            return None
        return self.trees.integer(last.index) - (domain.number("min") or 0) + 1

    @property
    def parameters(self) -> list[Type]:
        """Of a function type. A method's start with `this`."""
        found = values_of(self.named("arguments"))
        return [parameter for parameter in found if isinstance(parameter, Type) and parameter.code != "void_type"]

    @property
    def is_prototyped(self) -> bool:
        return self.named("arguments") is not None or self.has("no_named_args_stdarg")

    @property
    def is_variadic(self) -> bool:
        cells = self.trees.chain(self.trees.reference(self.index, shapes.TYPE_MEMBERS))
        if not self.is_prototyped or not cells:
            return self.is_prototyped
        last = self.trees.reference(cells[-1], shapes.TREE_VALUE)
        return cells[-1] > self.trees.preloaded and self.trees.code_name(last) != "void_type"


def view(trees: Trees, index: i64) -> Tree | None:
    if index == NULL_TREE:
        return None
    shape = trees.shape(index)
    kind = shape.kind
    if kind >= shapes.DECL:
        return Decl(trees, index)
    if kind >= shapes.EXPRESSION:
        return Expression(trees, index)
    if kind >= shapes.TYPE:
        return Type(trees, index)
    if kind == shapes.CONSTRUCTOR:
        return Constructor(trees, index)
    if shape.name == "ssa_name":
        return SsaName(trees, index)
    if shape.name == "tree_list":
        return TreeList(trees, index)
    return Constant(trees, index) if kind == shapes.IDENTIFIER or shape.name.endswith("_cst") else Tree(trees, index)
