"""A place in a body's section. The CFG and the main stream share one tree cache, location and lexical scope."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.bodies.views import COMPONENTS, Tree, location_in, view
from ldplugin.gcc.shapes import DECL, FIRST_OPERAND, INTEGER, MEM_REF, TREE_THIS_VOLATILE, TREE_TYPE
from ldplugin.gcc.stream import MalformedError
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import BASE, NULL_TREE
from resolution.walkers.code import Location

# Record tags, relative to that of a function. Their values depend on which front ends the compiler was built with.
TAG_EMPTY_BLOCK: Final = -3  # the statements' tags end just below this
TAG_BLOCK: Final = -2
TAG_EH_REGION: Final = -1
TAG_EH_TABLE: Final = 1
TAG_FIRST_REGION_KIND: Final = 2
TAG_LANDING_PAD: Final = 6
TAG_CATCH: Final = 7

_AROUND_A_VARIABLE: Final = COMPONENTS | {"addr_expr"}


@final
class Cursor:
    def __init__(self, reader: TreeReader) -> None:
        self.reader: Final = reader
        self.trees: Final = reader.trees
        self.function_tag: Final[i64] = reader.stream.uhwi()
        self.scope: Tree | None = None
        self._first_own_tree: Final[i64] = reader.trees.count

    def tree(self) -> Tree | None:
        return view(self.trees, self.reader.read_tree())

    def operand(self) -> Tree | None:
        """The streamer wraps each use of a static variable `x` as `*&x`, in case another `x` prevails. We undo that."""
        trees = self.trees
        top = self.reader.read_tree()
        outer: i64 = NULL_TREE
        tree = top
        while tree >= self._first_own_tree and trees.code_name(tree) in _AROUND_A_VARIABLE:
            inner = trees.reference(tree, FIRST_OPERAND)
            if inner >= tree:  # its trees refer to each other, as no plain path to a variable does
                return view(trees, top)
            outer, tree = tree, inner
        variable = self._wrapped_variable(tree)
        if variable and outer:
            trees.set_reference(outer, FIRST_OPERAND, variable)
        return view(trees, variable if variable and not outer else top)

    def _wrapped_variable(self, tree: i64) -> i64:
        trees = self.trees
        if trees.kind(tree) != MEM_REF or trees.code_name(tree) != "mem_ref":
            return NULL_TREE
        address, offset = trees.reference(tree, FIRST_OPERAND), trees.reference(tree, FIRST_OPERAND + 1)
        variable, own_type = trees.reference(address, FIRST_OPERAND), trees.reference(tree, TREE_TYPE)
        pointer_type = trees.reference(offset, TREE_TYPE)
        is_plain = (
            trees.code_name(address) == "addr_expr"
            and trees.kind(variable) >= DECL
            and trees.kind(offset) == INTEGER
            and trees.integer(offset) == 0
            and own_type == trees.reference(variable, TREE_TYPE)
            and (pointer_type <= trees.preloaded or own_type == trees.reference(pointer_type, TREE_TYPE))
            and not (trees.get(tree, BASE) ^ trees.get(variable, BASE)) & TREE_THIS_VOLATILE
        )
        return variable if is_plain else NULL_TREE

    def tree_vector(self) -> list[Tree | None]:
        return [self.tree() for _ in range(self.reader.stream.count())]

    def signed_count(self) -> i64:
        stream = self.reader.stream
        return stream.bounded(stream.hwi())

    def has_record(self, tag: i64) -> bool:
        """Reads a tag that is either this one or null."""
        found = self.reader.stream.uhwi()
        if found and found != self.function_tag + tag:
            raise MalformedError(f"a record with the tag {found} is out of place")
        return found != 0

    def location(self) -> Location | None:
        reader = self.reader
        file = reader.read_location()
        return location_in(self.trees, file, reader.line, reader.column)

    def location_and_scope(self) -> Location | None:
        """These end their bitpack."""
        stream = self.reader.stream
        location = self.location()
        new_scope = stream.bits(1)
        stream.close_bitpack()
        if new_scope:
            self.scope = self.tree()
        return location
