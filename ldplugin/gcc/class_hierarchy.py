"""Reads the class hierarchy from the merged types, and vtables from their initializers."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.sections import open_body, read_bodies_ahead, read_initializer
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import NodeReader
from ldplugin.gcc.scalars import Scalars
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.trees import FLAGS, NULL_TREE
from ldplugin.gcc.unit import Reading, SectionReader, Unit
from resolution.callgraph import INITIALIZER_IN_BODY, Node
from resolution.int_maps import IntMap
from resolution.ipa.devirt.classes import ClassType, Member, Subobject
from resolution.ipa.devirt.targets import Hierarchy

_MAX_NESTING: Final = 200
_BITS_PER_BYTE: Final = 8
_CASTS: Final = ("nop_expr", "convert_expr")


@final
class ClassReader:
    def __init__(self, merger: TreeMerger, nodes: NodeReader, scalars: Scalars, sections: SectionReader) -> None:
        self._merger: Final = merger
        self._trees: Final = merger.trees
        self._nodes: Final = nodes
        self._scalars: Final = scalars
        self._sections: Final = sections
        self._final: Final[i64] = merger.trees.release.type_flags("record_type").mask("final")
        self._by_tree: Final[IntMap[ClassType]] = IntMap()
        self._by_name: Final[IntMap[ClassType]] = IntMap()  # by the identifier of the mangled name; else by the tree
        self._definitions: Final[dict[int, int]] = {}  # of polymorphic classes: the first tree of each name
        self._vtables: Final[dict[str, Node]] = {}
        self._unread: Final[dict[Unit, list[Node]]] = {}  # the vtables of the units that no call has led to yet
        self._depth: i64 = 0
        self.gave_up = False  # on types nested too deeply to follow; the hierarchy is then not to be used

    def read_hierarchy(self) -> Hierarchy | None:
        """None if the program has no polymorphic class."""
        trees = self._trees
        for node in self._nodes.table.nodes:
            if node.virtual and not node.is_function and node.prevailing is None:
                self._unread.setdefault(streamed(node).unit, []).append(node)
                if node.public or node.external:
                    self._vtables[node.name] = node
        for tree in range(trees.preloaded + 1, trees.count):
            if trees.kind(tree) == shapes.BINFO:
                record = self._scalars.main_variant(trees.reference(tree, shapes.TREE_TYPE))
                if self._binfo(record) == tree:
                    self._definitions.setdefault(self._trees.odr_identity(record), record)
        for definition in self._definitions.values():
            class_type = self.class_of(definition)
            for base in class_type.layout.bases if class_type.layout is not None else []:
                base.type.derived.append(class_type)
        return Hierarchy(self._read_vtable, self._scalars.pointer_bits // _BITS_PER_BYTE) if self._definitions else None

    def _describe_method(self, node: Node) -> None:
        if node.is_method:
            return
        trees = self._trees
        node.is_method = trees.code_name(node.signature) == "method_type"
        if node.is_method:
            owner = trees.class_of_method(node.signature)
            node.in_anonymous_class = self._trees.is_anonymous(self._scalars.main_variant(owner))

    def _binfo(self, record: i64) -> i64:
        """Of a polymorphic class."""
        trees = self._trees
        if trees.kind(record) != shapes.RECORD:
            return NULL_TREE
        binfo = trees.reference(record, trees.reference_count(record) - 1)
        return binfo if trees.kind(binfo) == shapes.BINFO and self._vtable_address(binfo) else i64(NULL_TREE)

    def _vtable_address(self, binfo: i64) -> i64:
        return self._trees.reference(binfo, self._trees.reference_count(binfo) - 1)

    def class_of(self, tree: i64) -> ClassType:
        found = self._by_tree.get(tree)
        if found is None:
            record = self._scalars.main_variant(tree)
            identity = self._trees.odr_identity(record)
            record = self._definitions.get(identity, record)
            size = self._scalars.size_of(record, shapes.TYPE_SIZE)
            found = self._by_name.get(identity)
            if found is None:
                found = ClassType(record, size)
                self._describe(found, record)
                if size:  # else it is only declared here
                    self._by_name.add(identity, found)
            self._by_tree.add(tree, found)
        return found

    def _descend(self) -> bool:
        self._depth += 1
        self.gave_up = self.gave_up or self._depth > _MAX_NESTING
        return not self.gave_up

    def _describe(self, class_type: ClassType, record: i64) -> None:
        trees, scalars = self._trees, self._scalars
        if not self._descend():
            return
        if trees.code_name(record) == "array_type":
            element = self.class_of(trees.reference(record, shapes.TREE_TYPE))
            class_type.element = element if element.holds_vtable_pointer() else None
        elif trees.code_name(record) == "record_type":
            for field in scalars.fields(record):
                self._add_member(class_type, field)
        binfo = self._binfo(record)
        if binfo:
            class_type.layout = self._subobject(class_type, binfo)
            class_type.is_final = trees.get(record, FLAGS) & self._final != 0
            class_type.is_anonymous = self._trees.is_anonymous(record)
            scope = trees.reference(trees.reference(record, shapes.TYPE_NAME), shapes.DECL_CONTEXT)
            is_local = trees.kind(scope) == shapes.FUNCTION_DECL
            class_type.is_closed = class_type.is_final or class_type.is_anonymous or is_local
        self._depth -= 1

    def _add_member(self, class_type: ClassType, field: i64) -> None:
        trees, scalars = self._trees, self._scalars
        field_type = trees.reference(field, shapes.TREE_TYPE)
        if trees.kind(field_type) == shapes.RECORD or trees.code_name(field_type) == "array_type":
            member_type = self.class_of(field_type)
            if member_type.holds_vtable_pointer():
                offset = scalars.size_of(field, shapes.FIELD_OFFSET) * _BITS_PER_BYTE + scalars.size_of(
                    field, shapes.FIELD_BIT_OFFSET
                )
                is_base = trees.get(field, FLAGS) & shapes.DECL_ARTIFICIAL != 0
                class_type.members.append(
                    Member(member_type, offset, scalars.size_of(field, shapes.DECL_SIZE), is_base)
                )

    def _subobject(self, class_type: ClassType, binfo: i64) -> Subobject:
        """After its type, a binfo has its bases, a null, its offset and the address that its vtable pointer holds."""
        trees, scalars = self._trees, self._scalars
        count = trees.reference_count(binfo)
        part = Subobject(class_type, scalars.size_of(binfo, count - 2))
        if not self._descend():
            return part
        address = self._vtable_address(binfo)
        if address:
            decl, offset = scalars.split_address(address)
            part.has_vtable = True
            part.first_slot = offset * _BITS_PER_BYTE // scalars.pointer_bits % 2**32
            if trees.kind(decl) == shapes.VAR_DECL:
                by_name = (
                    None if self._trees.is_anonymous(class_type.uid) else self._vtables.get(self._nodes.name_of(decl))
                )
                part.vtable = scalars.node_of(decl) or by_name
        for place in range(1, count - 3):
            base = trees.reference(binfo, place)
            base_type = self.class_of(trees.reference(base, shapes.TREE_TYPE))
            if base_type.layout is not None:
                part.bases.append(self._subobject(base_type, base))
        self._depth -= 1
        return part

    def _read_vtable(self, vtable: Node) -> list[Node | None] | None:
        trees, origin = self._trees, streamed(vtable)
        unit = origin.unit
        initial = trees.initial(origin.decl)
        if vtable.initializer == INITIALIZER_IN_BODY and origin.has_body():
            read_bodies_ahead(unit, self._unread.pop(unit, []))
            with Reading(unit, vtable.name) as reading:
                initial = read_initializer(open_body(reading, self._merger, self._sections, origin)[0])
        if trees.kind(initial) != shapes.CONSTRUCTOR:
            return None
        slots: list[Node | None] = []
        for place in range(2, trees.reference_count(initial), 2):  # after the type, pairs of an index and a value
            value = trees.reference(initial, place)
            if trees.code_name(value) in _CASTS:
                value = trees.reference(value, shapes.FIRST_OPERAND)
            decl = trees.reference(value, shapes.FIRST_OPERAND)
            function = self._scalars.node_of(decl) if trees.kind(decl) == shapes.FUNCTION_DECL else None
            if function is None and trees.kind(decl) == shapes.FUNCTION_DECL:
                return None
            if function is not None:
                self._describe_method(function)
                self._describe_method(function.ultimate_alias_target())  # a destructor's may not be virtual itself
            slots.append(function)
        return slots
