"""What one symbol's name says of it: which declaration it comes from, and which of that one's symbols it is."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final, NamedTuple

Demangler = Callable[[str], str]  # gives back a name that it cannot demangle

FILE_INITIALIZATION: Final = "(static initialization)"  # the key of what serves a whole unit's variables


class Variant(NamedTuple):
    key: str  # the same for a whole family: a name, usually that of its chief member
    role: str = ""  # empty for the plain function or variable
    detail: str = ""  # a version's target, or a thunk's offsets
    clones: tuple[str, ...] = ()  # what optimisers and linkers appended, such as `constprop.0`

    @property
    def label(self) -> str:
        return " ".join([word for word in (self.role, self.detail, *self.clones) if word]) or "itself"


_CLONE_WORDS: Final = (
    "lto_priv|localalias|constprop|isra|part|cold|clone|simdclone|_omp_fn|_omp_cpyfn|_loopfn|_assume|actor|destroy|"
    "specialized|llvm|__uniq|argprom|argelim|omp_outlined|resume|cleanup|cfi|cfi_jt|local"
)
_CLONE_SUFFIX: Final = re.compile(rf"\.((?:{_CLONE_WORDS})(?:\.\d+)*)$|(@@?[\w.]+)$")
_VERSION_SUFFIX: Final = re.compile(r"([^.]+)\.([A-Za-z_].*?)(?:\.\d+)?")
_OF_THE_FILE: Final = [
    (re.compile(pattern), role)
    for pattern, role in (
        (r"(_GLOBAL__(sub_)?|_sub_)I[_.].*", "file constructor"),
        (r"(_GLOBAL__(sub_)?|_sub_)D[_.].*", "file destructor"),
        (r"_Z41__static_initialization_and_destruction_.*", "file initializer"),
        (r"__cxx_global_var_init(\.\d+)?", "initializer"),
        (r"__cxx_global_array_dtor(\.\d+)?|__tcf_\d+", "array destructor"),
        (r"__tls_init", "TLS initializer"),
        (r"__tls_guard", "TLS guard"),
    )
]
_OFFSET: Final = r"(?:hn?\d+_|vn?\d+_n?\d+_)"
# Names made from another. `of` is that one whole, and `encoding` is it without its `_Z`.
_DERIVED: Final = [
    (re.compile(pattern), role)
    for pattern, role in (
        (rf"_ZT(?P<detail>{_OFFSET}|c{_OFFSET}{_OFFSET})(?P<encoding>.+)", "thunk"),
        (r"_ZGV(?P<detail>[a-z][NM](?:\d+|x)[a-zRLU0-9]*)_(?P<of>.+)", "SIMD clone"),
        (r"_ZGT[tn](?P<encoding>.+)", "transaction clone"),
        (r"_ZGV(?P<encoding>.+)", "guard"),
        (r"_ZTW(?P<encoding>.+)", "TLS wrapper"),
        (r"_ZTH(?P<encoding>.+)", "TLS initializer"),
        (r"__dtor_(?P<of>.+)", "atexit stub"),
        (r"__finalize_(?P<of>.+)", "finalizer"),
        (r"__device_stub__(?P<of>.+)", "host stub"),
    )
]
_ARRAY_DESTRUCTOR: Final = "__tcf"
_TEMPORARY: Final = re.compile(r"_ZGR(.+)_")
_OF_A_CLASS: Final = {"_ZTV": "vtable", "_ZTT": "VTT", "_ZTI": "typeinfo", "_ZTS": "typeinfo name"}
_MICROSOFT_STUB: Final = re.compile(r"\?\?__([EF])(?:\?(.+?@@)[0-4].*|(.+?@@))YAXXZ")
_MICROSOFT_VARIABLE: Final = re.compile(r"\?(.+?@@)[0-4].*")
_DEVICE_STUB: Final = "__device_stub__"
_SOURCE_NAME: Final = re.compile(r"(\d+)(.*)")
_STRUCTOR: Final = re.compile(r"(CI?|D)([0-5])")
_STRUCTOR_VARIANTS: Final = {
    "0": "deleting",
    "1": "complete",
    "2": "base",
    "3": "allocating",
    "4": "unified",
    "5": "group",
}


def variant_of(name: str, is_function: bool, demangle: Demangler) -> Variant:
    if name.startswith("?"):
        return _microsoft(name)
    clones: list[str] = []
    while (suffix := _CLONE_SUFFIX.search(name)) and suffix.start():
        clones.insert(0, suffix[1] or suffix[2])
        name = name[: suffix.start()]
    return _unsuffixed(name, is_function, demangle)._replace(clones=tuple(clones))


def _unsuffixed(name: str, is_function: bool, demangle: Demangler) -> Variant:
    if name.startswith("_"):
        for pattern, role in _OF_THE_FILE:
            if pattern.fullmatch(name):
                return Variant(FILE_INITIALIZATION, role)
    # After a dot, a number only makes a static name unique, and variables have no versions.
    version = _VERSION_SUFFIX.fullmatch(name) if is_function else None
    if version:
        key = _unsuffixed(version[1], True, demangle).key
        return Variant(key, version[2]) if version[2] in ("resolver", "ifunc") else Variant(key, "version", version[2])
    return _special(name, demangle) if name.startswith("_") else Variant(name)


def _special(name: str, demangle: Demangler) -> Variant:
    for pattern, role in _DERIVED:
        if match := pattern.fullmatch(name):
            groups = match.groupdict()
            target = _mangled(groups.get("of") or _symbol_of(groups["encoding"]), demangle)
            detail = [groups.get("detail", "").rstrip("_"), f"to {target.role}" if target.role else ""]
            return Variant(target.key, role, " ".join([word for word in detail if word]))
    if name.startswith(_ARRAY_DESTRUCTOR):  # GCC appends the variable's name, without its `_Z` if it has one
        rest = name.removeprefix(_ARRAY_DESTRUCTOR)
        is_mangled = not rest[:1].islower() and demangle("_Z" + rest) != "_Z" + rest
        return Variant(_mangled("_Z" + rest if is_mangled else rest, demangle).key, "array destructor")
    if match := _TEMPORARY.fullmatch(name):
        # The variable's name may be followed by a number in base 36, which nothing sets off from it.
        for end in range(len(match[1]), max(len(match[1]) - 3, 0), -1):
            if demangle("_Z" + match[1][:end]) != "_Z" + match[1][:end]:
                return Variant(_mangled(_symbol_of(match[1][:end]), demangle).key, "temporary", match[1][end:])
    if name[:4] in _OF_A_CLASS:
        return Variant("_ZTS" + _mangled("_ZTS" + name[4:], demangle).key[4:], _OF_A_CLASS[name[:4]])
    if stub := re.search(rf"(\d+){_DEVICE_STUB}", name):
        return Variant(_kernel_of(name, stub), "host stub")
    twice = _SOURCE_NAME.fullmatch(name, 2) if name.startswith("_Z") else None
    if twice and twice[2].startswith("_Z"):  # GCC 12 mangles the name of a dispatcher again
        return Variant(_mangled(twice[2][: int(twice[1])], demangle).key, "ifunc")
    return _mangled(name, demangle)


def _symbol_of(encoding: str) -> str:
    """A variable outside any namespace has no mangled name."""
    simple = _SOURCE_NAME.fullmatch(encoding)
    return simple[2] if simple and int(simple[1]) == len(simple[2]) else "_Z" + encoding


def _kernel_of(name: str, stub: re.Match[str]) -> str:
    # The digits may begin with the end of the name before, as in `3ns219__device_stub__kern`.
    room = len(name) - stub.end(1)
    lengths = [stub[1][start:] for start in range(len(stub[1]))]
    digits = next((text for text in lengths if len(_DEVICE_STUB) < int(text) <= room), lengths[-1])
    return f"{name[: stub.end(1) - len(digits)]}{int(digits) - len(_DEVICE_STUB)}{name[stub.end() :]}"


def _microsoft(name: str) -> Variant:
    if stub := _MICROSOFT_STUB.fullmatch(name):
        return Variant("?" + (stub[2] or stub[3]).rstrip("@"), "initializer" if stub[1] == "E" else "atexit stub")
    variable = _MICROSOFT_VARIABLE.fullmatch(name)
    return Variant("?" + variable[1].rstrip("@") if variable else name)


def _mangled(name: str, demangle: Demangler) -> Variant:
    """Constructors and destructors. They also occur in the names of what is local to them."""
    candidates = list(_STRUCTOR.finditer(name)) if name.startswith("_Z") else []
    text = demangle(name) if candidates else name
    if text == name:
        return Variant(name)
    key, role = name, ""
    for match in candidates:
        letters, digit = match[1], match[2]
        before, after = name[: match.start()], name[match.end() :]
        if demangle(f"{before}{letters}{'1' if digit == '2' else '2'}{after}") != text:
            continue  # part of an identifier
        key = f"{key[: match.start(2)]}1{key[match.end(2) :]}"
        # It is the symbol's own if turning a constructor into a destructor changes the last part of the name.
        opposite = demangle(f"{before}{'C1' if letters == 'D' else 'D1'}{after}")
        if letters == "CI" and name.startswith("_ZN"):
            role = f"{_STRUCTOR_VARIANTS[digit]} inheriting constructor"
        elif plain_name(opposite).rpartition("::")[2] != plain_name(text).rpartition("::")[2]:
            role = f"{_STRUCTOR_VARIANTS[digit]} {'destructor' if letters == 'D' else 'constructor'}"
    return Variant(key, role)


_PIECE: Final = re.compile(
    r"\boperator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?| [\w: *&]+(?:\[\])?)|\(anonymous namespace\)|\[abi:\w+\]|->"
    r"|\) (?:const|volatile|&&?)(?: volatile)?(?: &&?)?|\w+|."
)


def plain_name(demangled: str, keep_templates: bool = False) -> str:
    """`ns::Box::get` for `int ns::Box<int>::get<char>(char) const`."""
    kept: list[str] = []
    open_brackets: list[str] = []
    for piece in _PIECE.findall(demangled):
        if piece == "(" or (piece == "<" and "(" not in open_brackets):
            open_brackets.append(piece)
        if not open_brackets and piece == " ":
            if not kept or not kept[-1].startswith("operator"):
                kept.clear()  # that was the return type
        elif (not open_brackets or (keep_templates and open_brackets[0] == "<")) and not piece.startswith("[abi:"):
            kept.append(piece)
        if open_brackets and (piece[0] == ")" or (piece == ">" and open_brackets[-1] == "<")):
            open_brackets.pop()
    return "".join(kept)
