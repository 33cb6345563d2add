"""How each tree code is laid out in the stream: which bitpack fields, and which references in what order."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.release import Release, TreeCode
from ldplugin.gcc.stream import Run

# Record tags. A tree's tag is FIRST_TREE_TAG + its code.
TAG_NULL: Final = 0
TAG_PICKLE_REFERENCE: Final = 1
TAG_GLOBAL_STREAM_REF: Final = 2
TAG_SSA_NAME_REF: Final = 3
TAG_TREE_SCC: Final = 4
TAG_TREES: Final = 5
TAG_INTEGER_CST: Final = 6
FIRST_TREE_TAG: Final = 7

# Kinds: codes that are streamed alike. Unlike the codes, they are the same in every release.
UNSTREAMED: Final = 0
PLAIN: Final = 1  # nothing but the base flags and a fixed number of references
IDENTIFIER: Final = 2
STRING: Final = 3
INTEGER: Final = 4
REAL: Final = 5
FIXED: Final = 6
VECTOR: Final = 7
RAW_DATA: Final = 8
VEC: Final = 9
BINFO: Final = 10
BLOCK: Final = 11
CONSTRUCTOR: Final = 12
OMP_CLAUSE: Final = 13
OPTIMIZATION: Final = 14
TARGET_OPTION: Final = 15
TYPE: Final = 16
RECORD: Final = 17
EXPRESSION: Final = 18
MEM_REF: Final = 19
CALL: Final = 20
DECL: Final = 21
LABEL_DECL: Final = 22
UNIT_DECL: Final = 23
VAR_DECL: Final = 24
FUNCTION_DECL: Final = 25

# Places among a tree's references. Every tree but a block or an option node starts with its type.
TREE_TYPE: Final = 0
TREE_PURPOSE: Final = 1
TREE_VALUE: Final = 2
TREE_CHAIN: Final = 3
FIRST_OPERAND: Final = 1
TYPE_SIZE: Final = 1
TYPE_ATTRIBUTES: Final = 3
TYPE_NAME: Final = 4
TYPE_MAIN_VARIANT: Final = 5
TYPE_CONTEXT: Final = 6
TYPE_MEMBERS: Final = 7  # an array's domain, a function's argument list, or a record's fields up to a null
DECL_NAME: Final = 1
DECL_CONTEXT: Final = 2
DECL_SIZE: Final = 3
DECL_SIZE_UNIT: Final = 4
DECL_ATTRIBUTES: Final = 5
DECL_ABSTRACT_ORIGIN: Final = 6
DECL_VALUE_EXPR: Final = 7  # these two are kept for variables and parameters, and streamed only if flagged
DECL_DEBUG_EXPR: Final = 8
FIELD_OFFSET: Final = 7
FIELD_BIT_OFFSET: Final = 10
FUNCTION_PERSONALITY: Final = 8
FUNCTION_TARGET: Final = 9
FUNCTION_OPTIMIZATION: Final = 10

# The base flags: 23 bits, 24 for a decl. These are the same in every release.
BASE_BITS: Final = 23
TREE_CONSTANT: Final = 1 << 1
TREE_READONLY: Final = 1 << 2
TREE_PUBLIC: Final = 1 << 3
TREE_ADDRESSABLE: Final = 1 << 4
TREE_THIS_VOLATILE: Final = 1 << 5
TYPE_UNSIGNED: Final = 1 << 6
DECL_NAMELESS: Final = 1 << 7
DECL_NOTHROW: Final = 1 << 10
DECL_STATIC: Final = 1 << 11
# These are of types and expressions, which have no DECL_NAMELESS before them.
TREE_THIS_NOTRAP: Final = 1 << 9
TYPE_REF_CAN_ALIAS_ALL: Final = 1 << 10
REVERSE_STORAGE_ORDER: Final = 1 << 14
TYPE_ADDRESS_SPACE: Final = 0xFF << 15

DECL_FLAGS: Final = Run("nonlocal virtual ignored abstract artificial user_align preserve external not_gimple_reg")
DECL_VIRTUAL: Final[i64] = DECL_FLAGS.mask("virtual")
DECL_IGNORED: Final[i64] = DECL_FLAGS.mask("ignored")
DECL_ABSTRACT: Final[i64] = DECL_FLAGS.mask("abstract")
DECL_ARTIFICIAL: Final[i64] = DECL_FLAGS.mask("artificial")
DECL_PRESERVE: Final[i64] = DECL_FLAGS.mask("preserve")
DECL_EXTERNAL: Final[i64] = DECL_FLAGS.mask("external")
DECL_NOT_GIMPLE_REG: Final[i64] = DECL_FLAGS.mask("not_gimple_reg")

_WITH_VIS: Final = "register common dllimport weak seen_in_bind_expr comdat visibility:2 visibility_specified"
VARIABLE_LINKAGE: Final = Run(_WITH_VIS, "hard_register in_constant_pool")
FUNCTION_LINKAGE: Final = Run(_WITH_VIS, "final cxx_constructor cxx_destructor")
DECL_COMMON: Final[i64] = VARIABLE_LINKAGE.mask("common")
DECL_WEAK: Final[i64] = VARIABLE_LINKAGE.mask("weak")
DECL_COMDAT: Final[i64] = VARIABLE_LINKAGE.mask("comdat")
DECL_VISIBILITY: Final[i64] = VARIABLE_LINKAGE.mask("visibility")
DECL_VISIBILITY_SPECIFIED: Final[i64] = VARIABLE_LINKAGE.mask("visibility_specified")
DECL_HARD_REGISTER: Final[i64] = VARIABLE_LINKAGE.mask("hard_register")
DECL_IN_CONSTANT_POOL: Final[i64] = VARIABLE_LINKAGE.mask("in_constant_pool")
DECL_CXX_CONSTRUCTOR: Final[i64] = FUNCTION_LINKAGE.mask("cxx_constructor")
DECL_CXX_DESTRUCTOR: Final[i64] = FUNCTION_LINKAGE.mask("cxx_destructor")

_NOTHING: Final = Run()
_KINDS: Final = {
    "identifier_node": IDENTIFIER,
    "string_cst": STRING,
    "integer_cst": INTEGER,
    "real_cst": REAL,
    "fixed_cst": FIXED,
    "vector_cst": VECTOR,
    "raw_data_cst": RAW_DATA,
    "tree_vec": VEC,
    "tree_binfo": BINFO,
    "block": BLOCK,
    "constructor": CONSTRUCTOR,
    "omp_clause": OMP_CLAUSE,
    "optimization_node": OPTIMIZATION,
    "target_option_node": TARGET_OPTION,
    "record_type": RECORD,
    "union_type": RECORD,
    "qual_union_type": RECORD,
    "mem_ref": MEM_REF,
    "target_mem_ref": MEM_REF,
    "call_expr": CALL,
    "label_decl": LABEL_DECL,
    "translation_unit_decl": UNIT_DECL,
    "var_decl": VAR_DECL,
    "function_decl": FUNCTION_DECL,
    "ssa_name": UNSTREAMED,
    "statement_list": UNSTREAMED,
}
_KINDS_OF_CLASSES: Final = {"type": TYPE, "declaration": DECL}
# After the type. Where their number varies, the reader knows where the further ones go.
_REFERENCES: Final = {
    "tree_list": "purpose value chain",
    "complex_cst": "real imaginary",
    "poly_int_cst": "constant coefficient",
    "array_type": "domain",
    "function_type": "arguments",
    "method_type": "arguments",
    "field_decl": "offset bit_field_type bit_field_representative bit_offset",
    "function_decl": "personality target optimization",
}
_OWN_FLAGS: Final = {
    "var_decl": Run("has_debug_expr nonlocal_frame by_reference has_value_expr"),
    "parm_decl": Run("hidden_string_length by_reference has_value_expr"),
    "result_decl": Run("by_reference"),
}
# References to a part of their first operand.
_PARTS: Final = "component_ref bit_field_ref array_ref array_range_ref realpart_expr imagpart_expr view_convert_expr"
COMPONENTS: Final = frozenset(_PARTS.split())
# Decls that are the same in every unit that has them at file scope. So is a public variable or function.
_SHARED_AT_FILE_SCOPE: Final = ("type_decl", "namespace_decl", "imported_decl", "const_decl")


def _kind_of(entry: TreeCode) -> int:
    default = EXPRESSION if "TS_EXP" in entry.structures else _KINDS_OF_CLASSES.get(entry.tree_class, PLAIN)
    return _KINDS.get(entry.name, default)


def _reference_names(entry: TreeCode, kind: int) -> list[str]:
    name = entry.name
    own = _REFERENCES.get(name, "").split()
    if kind in (IDENTIFIER, BLOCK, OPTIMIZATION, TARGET_OPTION):
        return []
    if kind in (TYPE, RECORD):
        bounds = ["max"] if name in ("pointer_type", "reference_type") else ["min", "max"]
        return ["type", "size", "size_unit", "attributes", "name", "main_variant", "context", *own, *bounds]
    if kind >= DECL:
        names = ["type", "name", "context", "size", "size_unit", "attributes", "abstract_origin"]
        if name in ("var_decl", "parm_decl"):
            names += ["value_expr", "debug_expr"]
        if "TS_DECL_WITH_VIS" in entry.structures:
            names.append("assembler_name")
        return [*names, *own] if kind in (FUNCTION_DECL, UNIT_DECL) else [*names, *own, "initial"]
    if kind in (EXPRESSION, MEM_REF, CALL):
        return ["type", *[f"operand{i}" for i in range(entry.operands)], "block"]
    return ["type", *own]


@final
class Shape:
    """The layout of one tree code in one release."""

    def __init__(self, release: Release, code: int) -> None:
        entry = release.tree_codes[code]
        name = entry.name
        kind = _kind_of(entry)
        self.code: Final[i64] = code
        self.name: Final = name
        self.kind: Final[i64] = kind
        self.reference_names: Final = _reference_names(entry, kind)
        self.references: Final[i64] = len(self.reference_names)
        self.assembler_name: Final[i64] = self._place_of("assembler_name")
        self.has_initial: Final = "initial" in self.reference_names
        self.has_die: Final = kind == BLOCK or (kind >= DECL and name not in _WITHOUT_DIE)
        self.is_component: Final = name in COMPONENTS
        self.shared_at_file_scope: Final = name in _SHARED_AT_FILE_SCOPE

        # The runs of the bitpack, named after the fields of the store that hold them.
        self.flags: Final = _flags_of(release, name, kind)
        self.own_flags: Final = _own_flags_of(release, name)
        self.linkage: Final = _linkage_of(entry, kind)
        self.has_value_expr: Final[i64] = self.own_flags.mask("has_value_expr")
        self.by_reference: Final[i64] = self.own_flags.mask("by_reference")
        self.has_debug_expr: Final[i64] = self.own_flags.mask("has_debug_expr")

    def _place_of(self, name: str) -> int:
        return self.reference_names.index(name) if name in self.reference_names else 0


_WITHOUT_DIE: Final = ("field_decl", "debug_expr_decl", "type_decl")


def _flags_of(release: Release, name: str, kind: int) -> Run:
    if kind in (TYPE, RECORD):
        return release.type_flags(name)
    if kind == CONSTRUCTOR:
        return release.constructor_flags
    return DECL_FLAGS if kind >= DECL else _NOTHING


def _own_flags_of(release: Release, name: str) -> Run:
    if name == "function_decl":
        return release.function_flags
    return release.field_flags if name == "field_decl" else _OWN_FLAGS.get(name, _NOTHING)


def _linkage_of(entry: TreeCode, kind: int) -> Run:
    if kind == FUNCTION_DECL:
        return FUNCTION_LINKAGE
    if kind == VAR_DECL:
        return VARIABLE_LINKAGE
    if "TS_DECL_WITH_VIS" in entry.structures:
        return Run(_WITH_VIS)
    return Run("register") if "TS_DECL_WRTL" in entry.structures else _NOTHING
