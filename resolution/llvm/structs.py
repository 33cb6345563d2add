"""Named structs are LLVM's decls: each module has its own, and those of one name and structure are one type.

A name may end in `.N`, which LLVM adds when the name is taken. An opaque struct is completed by a definition.
"""

from typing import NamedTuple, final

from resolution.diagnostics import Diagnostic, Severity
from resolution.llvm.ir import Module, Type


def base_name(struct: Type) -> str:
    name = struct.name
    if name.endswith(".base"):  # a class without its tail padding; the number stands before this
        return _unnumbered(name[:-5]) + ".base"
    return _unnumbered(name)


def _unnumbered(name: str) -> str:
    while True:
        stem, _, number = name.rpartition(".")
        if not stem or not number.isdecimal():
            return name
        name = stem


@final
class MergedStruct:
    """One type of the program, with each module's copy of it. The first copy is a definition, if any is."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.copies: list[tuple[Module, Type]] = []

    @property
    def type(self) -> Type:
        return self.copies[0][1]

    def __repr__(self) -> str:
        return f"<%{self.name} = type {self.type.body()}, {len(self.copies)} copies>"


def _outline(type: Type, named: list[Type]) -> str:
    """A type's structure down to the named structs in it, which are added to `named`."""
    if type.name:
        named.append(type)
        return "%"
    return _outline_of_parts(type, named)


def _outline_of_parts(type: Type, named: list[Type]) -> str:
    if not type.elements and not type.count:
        return type.kind
    parts = ",".join([_outline(element, named) for element in type.elements])
    return f"{type.kind}{type.count}{'!' if type.packed or type.variadic else ''}({parts})"


def merge_structs(modules: list[Module]) -> list[MergedStruct]:
    """Takes all structs of one name and outline for equal, and splits them until their parts agree too."""
    names = {struct: base_name(struct) for module in modules for struct in module.structs}
    definitions: dict[str, Type] = {}
    for struct, name in names.items():
        if name not in definitions or (definitions[name].opaque and not struct.opaque):
            definitions[name] = struct
    stand_ins = {struct: definitions[name] if struct.opaque else struct for struct, name in names.items()}

    parts: dict[Type, list[Type]] = {}
    outlines: dict[tuple[str, str], int] = {}
    classes: dict[Type, int] = {}
    for struct in dict.fromkeys(stand_ins.values()):
        named: list[Type] = []
        classes[struct] = outlines.setdefault((names[struct], _outline_of_parts(struct, named)), len(outlines))
        parts[struct] = [stand_ins[part] for part in named]
    count = len(outlines)
    while True:
        keys: dict[tuple[int, ...], int] = {}
        refined: dict[Type, int] = {}
        for struct, inner in parts.items():
            refined[struct] = keys.setdefault((classes[struct], *[classes[part] for part in inner]), len(keys))
        if len(keys) == count:
            break
        classes, count = refined, len(keys)

    merged: dict[int, MergedStruct] = {}
    for opaque in (False, True):
        for module in modules:
            for struct in module.structs:
                if struct.opaque == opaque:
                    number = classes[stand_ins[struct]]
                    if number not in merged:
                        merged[number] = MergedStruct(names[struct])
                    merged[number].copies.append((module, struct))
    return list(merged.values())


def _is_untyped(pointer: Type) -> bool:
    """`ptr`, or the `{}*` that clang writes for a function whose type it is still working out."""
    return not pointer.elements or str(pointer.elements[0]) == "{}"


def _agree(one: Type, other: Type) -> bool:
    """Named structs are compared by name here, so that only the innermost of those that differ is reported."""
    if one.name or other.name:
        return base_name(one) == base_name(other)
    if one.kind == other.kind == "pointer" and (_is_untyped(one) or _is_untyped(other)):
        return one.count == other.count
    return _parts_agree(one, other)


def _parts_agree(one: Type, other: Type) -> bool:
    if (one.kind, one.count, one.packed, one.variadic) != (other.kind, other.count, other.packed, other.variadic):
        return False
    return len(one.elements) == len(other.elements) and all(map(_agree, one.elements, other.elements))


class _Rivals(NamedTuple):
    name: str
    variants: list[MergedStruct]


def _may_name_several_types(rivals: _Rivals, symbol_names: dict[Module, str]) -> bool:
    """Clang leaves template arguments and enclosing functions out of a name, and calls every unnamed struct `anon`."""
    name = rivals.name.removesuffix(".base").partition(".")[2] or rivals.name
    last = name.rpartition("::")[2]
    if not name or last == "anon" or "(anonymous" in name or name.startswith(("std::", "__gnu_cxx::")):
        return True
    seen: dict[Module, MergedStruct] = {}
    for variant in rivals.variants:
        for module, struct in variant.copies:
            if module not in symbol_names:
                symbol_names[module] = "".join([f" {value.name}" for value in module.globals])
            symbols = symbol_names[module]
            # In C++ a number shows that the module had another type of this name, even if that is optimised away.
            is_template = f"{len(last)}{last}I" in symbols or (struct.name != rivals.name and " _Z" in symbols)
            if is_template or (not struct.opaque and seen.setdefault(module, variant) is not variant):
                return True
    return False


def _symbols_with(module: Module, struct: Type) -> set[str]:
    """The public symbols whose type leads to a struct."""
    found: set[str] = set()
    for value in module.globals:
        types = [] if value.is_local else [value.type]
        seen = set(types)
        for type in types:
            types += [element for element in type.elements if element not in seen]
            seen.update(type.elements)
        if struct in seen:
            found.add(value.symbol_name)
    return found


def struct_mismatches(merged: list[MergedStruct]) -> list[Diagnostic]:
    by_name: dict[str, list[MergedStruct]] = {}
    for struct in merged:
        by_name.setdefault(struct.name, []).append(struct)
    found: list[Diagnostic] = []
    symbol_names: dict[Module, str] = {}
    for name, variants in by_name.items():
        differing = [variant for variant in variants[1:] if not _parts_agree(variants[0].type, variant.type)]
        if differing and not _may_name_several_types(_Rivals(name, variants), symbol_names):
            found.append(_mismatch(name, [variants[0], *differing]))
    return found


def _mismatch(name: str, variants: list[MergedStruct]) -> Diagnostic:
    """C lets two files give one tag to unrelated types, so it is only a warning if they meet in a symbol."""
    symbols = [{name for copy in variant.copies for name in _symbols_with(*copy)} for variant in variants]
    shared = sorted({name for others in symbols[1:] for name in others & symbols[0]})
    files = tuple([variant.copies[0][0].name for variant in variants])
    bodies = [f"{variant.type.body()} in {file}" for variant, file in zip(variants, files, strict=True)]
    message = f"%{name} is {bodies[0]}, but {' and '.join(bodies[1:])}"
    if shared:
        message += f", and they share '{shared[0]}'; compile them with the same headers and macros"
    return Diagnostic("struct-mismatch", Severity.WARNING if shared else Severity.NOTE, message, tuple(shared), files)
