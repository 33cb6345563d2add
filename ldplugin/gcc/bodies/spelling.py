"""Trees as text: types as C declares them, and expressions much as GCC's own dumps show them."""

from typing import Final

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.views import MAX_DEPTH, Constant, Constructor, Decl, SsaName, Tree, TreeList, Type, values_of
from ldplugin.gcc.trees import HEADER_FIRST

_INFIX: Final = {
    "plus_expr": "+",
    "pointer_plus_expr": "+",
    "minus_expr": "-",
    "pointer_diff_expr": "-",
    "mult_expr": "*",
    "trunc_div_expr": "/",
    "rdiv_expr": "/",
    "exact_div_expr": "/[ex]",
    "trunc_mod_expr": "%",
    "lshift_expr": "<<",
    "rshift_expr": ">>",
    "bit_ior_expr": "|",
    "bit_xor_expr": "^",
    "bit_and_expr": "&",
    "lt_expr": "<",
    "le_expr": "<=",
    "gt_expr": ">",
    "ge_expr": ">=",
    "eq_expr": "==",
    "ne_expr": "!=",
    "range_expr": "...",
}
_PREFIX: Final = {"negate_expr": "-", "bit_not_expr": "~", "truth_not_expr": "!", "addr_expr": "&", "indirect_ref": "*"}
_CASTS: Final = ("nop_expr", "convert_expr", "float_expr", "fix_trunc_expr")
_TAGS: Final = {"record_type": "struct", "union_type": "union", "qual_union_type": "union", "enumeral_type": "enum"}
_MAX_LANES_LOG2: Final = 16
_ESCAPES: Final = {
    **{byte: f"\\x{byte:02x}" for byte in range(256) if not 0x20 <= byte < 0x7F},
    **{ord(raw): "\\" + letter for raw, letter in zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True)},
}


def quote(data: bytes) -> str:
    return '"' + data.decode("latin-1").translate(_ESCAPES) + '"'


def _deeper(depth: int) -> int:
    if depth > MAX_DEPTH:
        raise RecursionError("a tree contains itself")
    return depth + 1


def declare(declared: Type | None, name: str = "", depth: int = 0) -> str:
    """A declarator grows from the name outwards."""
    depth = _deeper(depth)
    if declared is None:
        return name
    code = declared.code
    qualifiers = [word for word, flag in (("const", "readonly"), ("volatile", "volatile")) if declared.has(flag)]
    if code in ("pointer_type", "reference_type") and not declared.name:
        qualifiers += ["restrict"] if declared.has("restrict") else []
        name = ("*" if code == "pointer_type" else "&") + " ".join([*qualifiers, name]).rstrip()
        target = declared.type
        if target is not None and not target.name and target.code in ("array_type", "function_type", "method_type"):
            name = f"({name})"
        return declare(target, name, depth)
    if code == "array_type" and not declared.name:
        return declare(declared.type, f"{name}[{'' if declared.length is None else declared.length}]", depth)
    if code in ("function_type", "method_type") and not declared.name:
        parameters = [declare(parameter, "", depth) for parameter in declared.parameters]
        parameters += ["..."] if declared.is_variadic else ["void"] if declared.is_prototyped and not parameters else []
        return declare(declared.type, f"{name}({', '.join(parameters)})", depth)
    return " ".join([*qualifiers, _type_name(declared, depth), name]).rstrip()


def _type_name(named: Type, depth: int) -> str:
    name, code = named.qualified_name, named.code
    if code in _TAGS and named.name == named.main_variant.name:
        return f"{_TAGS[code]} {name or '{anonymous}'}"
    if name:
        return name
    if code == "void_type":
        return "const void" if named.is_preloaded else "void"  # the one that is preloaded without a name
    if code == "complex_type":
        return "complex " + declare(named.type, "", depth)
    if code == "vector_type":
        return f"vector({1 << min(named.precision & 0xFF, 32)}) {declare(named.type, '', depth)}"
    if code in ("integer_type", "boolean_type", "bitint_type"):
        return f"<{'unsigned' if named.is_unsigned else 'signed'}:{named.precision}>"
    return f"<{code}>"


def spell(tree: Tree | None, depth: int = 0) -> str:
    depth = _deeper(depth)
    if tree is None:
        return "NULL"
    if isinstance(tree, SsaName):
        variable = tree.variable
        return f"{'' if variable is None else variable.name}_{tree.version}{'(D)' if tree.is_default else ''}"
    if isinstance(tree, Decl):
        return tree.name or f"{'L' if tree.code == 'label_decl' else 'D'}.{tree.index}"
    if isinstance(tree, Type):
        return declare(tree, "", depth)
    if isinstance(tree, Constant):
        return _constant(tree, depth)
    if isinstance(tree, Constructor):
        return "{CLOBBER}" if tree.is_clobber else _elements(tree, depth)
    if isinstance(tree, TreeList):
        return ", ".join([spell(value, depth) for value in values_of(tree)])
    if tree.code == "mem_ref":
        return _memory(tree, depth)
    return operation(tree.code, tree.type, tree.operands, depth)


def operation(code: str, result: Type | None, operands: list[Tree | None], depth: int = 0) -> str:
    """An expression, or the right side of an assignment."""
    if code in _INFIX and len(operands) == 2:
        return f"{_tight(operands[0], depth)} {_INFIX[code]} {_tight(operands[1], depth)}"
    if operands and code in _PREFIX:
        return _PREFIX[code] + _tight(operands[0], depth)
    if operands and code in _CASTS:
        return f"({declare(result, '', depth)}) {_tight(operands[0], depth)}"
    if code == "component_ref" and len(operands) > 1:
        outer, member = _tight(operands[0], depth), spell(operands[1], depth)
        return f"{outer[1:]}->{member}" if outer.startswith("*") else f"{outer}.{member}"
    if code == "array_ref" and len(operands) > 1:
        outer = _tight(operands[0], depth)
        return f"{f'({outer})' if outer.startswith('*') else outer}[{spell(operands[1], depth)}]"
    if code == "cond_expr" and len(operands) == 3:
        return f"{spell(operands[0], depth)} ? {spell(operands[1], depth)} : {spell(operands[2], depth)}"
    if code == "case_label_expr" and len(operands) > 2:
        values = " ... ".join([spell(bound, depth) for bound in operands[:2] if bound is not None])
        return f"{'case ' + values if values else 'default'}: {spell(operands[2], depth)}"
    listed = ", ".join([spell(operand, depth) for operand in operands if operand is not None])
    if code == "view_convert_expr":
        return f"VIEW_CONVERT_EXPR<{declare(result, '', depth)}>({listed})"
    return f"{code.upper()} <{listed}>" if listed else f"<{code}>"


def _tight(tree: Tree | None, depth: int) -> str:
    text = spell(tree, depth)
    return f"({text})" if tree is not None and (tree.code in _INFIX or tree.code == "cond_expr") else text


def _memory(reference: Tree, depth: int) -> str:
    pointer, offset = reference.at(shapes.FIRST_OPERAND), reference.at(shapes.FIRST_OPERAND + 1)
    distance = offset.trees.integer(offset.index) if offset is not None and offset.code == "integer_cst" else 0
    text = _tight(pointer, depth)
    if pointer is not None and not distance:
        is_address = pointer.code == "addr_expr"
        holder = pointer.at(shapes.FIRST_OPERAND) if is_address else pointer.type
        if holder is not None and _same_type(holder.type, reference.type):
            return text[1:] if is_address else "*" + text
    return f"MEM<{declare(reference.type, '', depth)}>[{text}{f' + {distance}' if distance else ''}]"


def _same_type(first: Type | None, second: Type | None) -> bool:
    """GCC streams a pointer to a record as a pointer to an incomplete copy of it."""
    if first is None or second is None:
        return False
    first, second = first.main_variant, second.main_variant
    return first == second or (first.code == second.code and first.name == second.name != "")


def _elements(constructor: Constructor, depth: int) -> str:
    parts: list[str] = []
    position = 0
    for key, value in constructor.elements:
        index = key.integer if isinstance(key, Constant) else None
        if isinstance(key, Decl):
            label = f".{spell(key, depth)}="
        else:
            label = "" if key is None or index == position else f"[{spell(key, depth)}]="
        position = (position if index is None else index) + 1
        parts.append(label + spell(value, depth))
    return "{" + ", ".join(parts) + "}"


def _constant(constant: Constant, depth: int) -> str:
    code, value = constant.code, constant.value
    if code == "identifier_node":
        return constant.text
    if isinstance(value, bytes):
        return quote(value.removesuffix(b"\0") if code == "string_cst" else value)
    if value is not None:
        return hex(value) if isinstance(value, int) and value.bit_length() > 256 else repr(value)
    parts = constant.references(shapes.FIRST_OPERAND)
    if code == "vector_cst":
        return "{" + ", ".join(_lanes(constant, parts, depth)) + "}"
    return f"{code.upper()} <{', '.join([spell(part, depth) for part in parts])}>" if parts else f"<{code}>"


def _lanes(vector: Constant, stored: list[Tree | None], depth: int) -> list[str]:
    """A vector is interleaved patterns. Each repeats its last stored element, or after three goes on in equal steps."""
    patterns = 1 << (vector.field(HEADER_FIRST) & 0x1F)
    lanes = [spell(element, depth) for element in stored]
    numbers = [element.integer if isinstance(element, Constant) else None for element in stored]
    is_stepped = len(stored) == 3 * patterns
    own_type = vector.type
    while stored and own_type is not None and len(lanes) < 1 << min(own_type.precision & 0xFF, _MAX_LANES_LOG2):
        last, before = numbers[-patterns], numbers[-2 * patterns] if is_stepped else None
        numbers.append(None if last is None or before is None else 2 * last - before)
        lanes.append(lanes[-patterns] if numbers[-1] is None else str(numbers[-1]))
    return lanes
