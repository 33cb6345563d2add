"""A shared library as a `Plugin`: the C side of the interface, by ctypes. It runs in the plugin's process.

Whatever C is given a pointer to must outlive the link, since plugins keep options, views and callbacks. And an
exception cannot unwind through C: ctypes would print it and return an arbitrary status.
"""

import ctypes
import os
import struct
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_size_t, c_ssize_t, c_uint, c_uint64, c_void_p
from typing import Any, Final, NoReturn

from ldplugin.errors import InputError
from ldplugin.host.interface import HookError, Linker, OfferedFile, Plugin, Status, Tag
from ldplugin.inputs.files import decode_name

LIBC: Final = ctypes.CDLL(None)
LIBC.strdup.restype = c_void_p
# name, version; then kind, type and section kind, as the low bytes of an int; visibility, size, comdat key, resolution
_SYMBOL: Final = struct.Struct("@PPIiQPi0P")
_RESOLUTION_OFFSET: Final = struct.calcsize("@PPIiQP")
# `message` is variadic, and ctypes cannot declare that. So it takes every register and a few stack words that could
# hold an argument, and passes them all on to asprintf, which reads only those that the format names.
_VARIADIC: Final = [c_void_p] * 16 + [ctypes.c_double] * 8
_VERSIONS: Final = {Tag.API_VERSION: 1, Tag.GOLD_VERSION: 116, Tag.GNU_LD_VERSION: 240}


class _Entry(Structure):
    _fields_ = (("tag", c_int), ("value", c_void_p))


class _File(Structure):
    _fields_ = (("name", c_char_p), ("fd", c_int), ("offset", c_ssize_t), ("size", c_ssize_t), ("handle", c_void_p))


class _Section(Structure):
    _fields_ = (("handle", c_void_p), ("index", c_uint))


_HOOKS: Final = {
    Tag.REGISTER_CLAIM_FILE_HOOK: CFUNCTYPE(c_int, POINTER(_File), POINTER(c_int)),
    Tag.REGISTER_CLAIM_FILE_HOOK_V2: CFUNCTYPE(c_int, POINTER(_File), POINTER(c_int), c_int),
    Tag.REGISTER_ALL_SYMBOLS_READ_HOOK: CFUNCTYPE(c_int),
    Tag.REGISTER_NEW_INPUT_HOOK: CFUNCTYPE(c_int, POINTER(_File)),
    Tag.REGISTER_CLEANUP_HOOK: CFUNCTYPE(c_int),
}


def _text(pointer: int | None) -> str:
    return decode_name(ctypes.string_at(pointer)) if pointer else ""


def _check(status: int) -> None:
    if status != Status.OK:
        raise HookError(f"LDPS_{Status(status).name}" if status in list(Status) else str(status))


class NativePlugin(Plugin):
    """`abandon` reports an exception in a callback, and ends the process."""

    def __init__(self, path: str, linker: Linker, abandon: Callable[[str], NoReturn]) -> None:
        try:
            self._onload = ctypes.CDLL(path).onload
        except OSError as error:
            raise InputError(path, f"cannot load the plugin: {str(error).removeprefix(path + ': ')}") from None
        except AttributeError:
            raise InputError(path, "not a linker plugin: it exports no function called onload") from None
        self._linker = linker
        self._abandon = abandon
        self._hooks: dict[Tag, Any] = {}
        self._kept: list[object] = []
        self._views: dict[int, bytes] = {}
        self._descriptors: dict[int, list[int]] = {}

    def onload(self, linker: Linker) -> None:
        # `message` comes first: a plugin reads the vector once, and may want to complain about an option.
        tags = sorted(linker.tags, key=lambda tag: (tag is not Tag.MESSAGE, tag is Tag.OPTION, tag))
        entries = [_Entry(tag, value) for tag in tags for value in self._values(tag)]
        vector = (_Entry * (len(entries) + 1))(*entries)
        self._kept.append(vector)
        _check(self._onload(vector))

    def claim_file(self, linker: Linker, file: OfferedFile) -> bool:
        claimed = c_int(0)
        if Tag.REGISTER_CLAIM_FILE_HOOK_V2 in self._hooks:
            self._offer(Tag.REGISTER_CLAIM_FILE_HOOK_V2, file, claimed, file.known_used)
        else:
            self._offer(Tag.REGISTER_CLAIM_FILE_HOOK, file, claimed)
        if not claimed:
            self._views.pop(file.handle, None)
        return bool(claimed)

    def all_symbols_read(self, linker: Linker) -> None:
        _check(self._hooks[Tag.REGISTER_ALL_SYMBOLS_READ_HOOK]())

    def new_input(self, linker: Linker, file: OfferedFile) -> None:
        self._offer(Tag.REGISTER_NEW_INPUT_HOOK, file)

    def cleanup(self, linker: Linker) -> None:
        _check(self._hooks[Tag.REGISTER_CLEANUP_HOOK]())

    def _offer(self, hook: Tag, file: OfferedFile, *more: object) -> None:
        """As under GNU ld, the descriptor is good until the hook returns."""
        opened = self._open(file)
        _check(self._hooks[hook](opened, *more))
        LIBC.close(opened.fd)

    def _open(self, file: OfferedFile) -> _File:
        name = os.fsencode(file.path)
        opened = _File(name, os.open(name, os.O_RDONLY), file.offset, file.size, file.handle)
        self._kept.append(opened)
        return opened

    def _address(self, data: bytes) -> int | None:
        self._kept.append(data)
        return ctypes.cast(c_char_p(data), c_void_p).value

    def _values(self, tag: Tag) -> list[int | None]:
        if tag is Tag.OPTION:
            return [self._address(os.fsencode(option)) for option in self._linker.options]
        if tag is Tag.OUTPUT_NAME:
            return [self._address(os.fsencode(self._linker.output_name))]
        if tag is Tag.LINKER_OUTPUT:
            return [self._linker.output_kind.value]
        if tag in _VERSIONS:
            return [_VERSIONS[tag]]
        method, parameters = self._callback(tag)

        def guarded(*arguments: object) -> int:
            try:
                return method(tag, *arguments)
            except Exception as error:
                self._abandon(f"its call of {tag.name.lower()} could not be served: {error}")

        function = CFUNCTYPE(c_int, *parameters)(guarded)
        self._kept.append(function)
        return [ctypes.cast(function, c_void_p).value]

    def _callback(self, tag: Tag) -> tuple[Callable[..., int], list[Any]]:
        if tag in _HOOKS:
            return self._register, [c_void_p]
        pointer = POINTER(c_void_p)
        table: list[tuple[list[Tag], Callable[..., int], list[Any]]] = [
            ([Tag.MESSAGE], self._message, [c_int, c_char_p, *_VARIADIC]),
            ([Tag.GET_API_VERSION], self._get_api_version, [c_void_p, c_void_p, c_int, c_int, pointer, pointer]),
            ([Tag.ADD_SYMBOLS, Tag.ADD_SYMBOLS_V2], self._add_symbols, [c_size_t, c_int, c_void_p]),
            ([Tag.GET_SYMBOLS, Tag.GET_SYMBOLS_V2, Tag.GET_SYMBOLS_V3], self._get_symbols, [c_size_t, c_int, c_void_p]),
            ([Tag.GET_VIEW], self._get_view, [c_size_t, pointer]),
            ([Tag.GET_INPUT_FILE], self._get_input_file, [c_size_t, POINTER(_File)]),
            ([Tag.RELEASE_INPUT_FILE], self._release_input_file, [c_size_t]),
            ([Tag.ADD_INPUT_FILE, Tag.ADD_INPUT_LIBRARY, Tag.SET_EXTRA_LIBRARY_PATH], self._add_path, [c_void_p]),
            ([Tag.GET_WRAP_SYMBOLS], self._get_wrap_symbols, [POINTER(c_uint64), pointer]),
            ([Tag.GET_INPUT_SECTION_COUNT], self._section_count, [c_size_t, POINTER(c_uint)]),
            ([Tag.GET_INPUT_SECTION_TYPE, Tag.GET_INPUT_SECTION_ALIGNMENT], self._section, [_Section, POINTER(c_uint)]),
            ([Tag.GET_INPUT_SECTION_SIZE], self._section, [_Section, POINTER(c_uint64)]),
            ([Tag.GET_INPUT_SECTION_NAME], self._section, [_Section, pointer]),
            ([Tag.GET_INPUT_SECTION_CONTENTS], self._section, [_Section, pointer, POINTER(c_size_t)]),
        ]
        return next((method, parameters) for tags, method, parameters in table if tag in tags)

    def _call(self, tag: Tag, *arguments: object) -> tuple[Status, Any]:
        return self._linker.call(tag, arguments)

    def _register(self, tag: Tag, hook: int | None) -> int:
        if not hook:
            raise ValueError("the hook is a null pointer")
        status, _ = self._call(tag)
        if status is Status.OK:
            self._hooks[tag] = _HOOKS[tag](hook)
        return status

    def _message(self, tag: Tag, level: int, format: bytes | None, *rest: Any) -> int:
        values = [kind(value) for kind, value in zip(_VARIADIC, rest, strict=True)]
        text = c_char_p()
        # asprintf has as many fixed parameters as `message`, so each value stays in its register or on the stack.
        if LIBC.asprintf(ctypes.byref(text), format or b"", *values) < 0:
            raise ValueError("its format is not valid")
        message = decode_name(text.value or b"")
        LIBC.free(text)
        return self._call(tag, level, message)[0]

    def _get_api_version(
        self,
        tag: Tag,
        name: int | None,
        version: int | None,
        lowest: int,
        highest: int,
        our_name: Any,
        our_version: Any,
    ) -> int:
        _, level = self._call(tag, _text(name), _text(version), lowest, highest)
        for target, text in ((our_name, "ltolink"), (our_version, str(_VERSIONS[Tag.API_VERSION]))):
            if target:
                target[0] = self._address(text.encode())
        return -1 if level is None else int(level)

    def _add_symbols(self, tag: Tag, handle: int, count: int, array: int | None) -> int:
        if count < 0 or (count and not array):
            raise ValueError(f"{count} symbols" + ("" if array else " at a null pointer"))
        # A view and not a copy, so that a wild count runs into unmapped memory instead of filling ours.
        table = (ctypes.c_char * (count * _SYMBOL.size)).from_address(array) if array else b""
        symbols = [
            (_text(name), kind & 255, visibility, kind >> 8 & 255, kind >> 16 & 255, size, _text(key), _text(version))
            for name, version, kind, visibility, size, key, _ in _SYMBOL.iter_unpack(table)
        ]
        return self._call(tag, handle, symbols)[0]

    def _get_symbols(self, tag: Tag, handle: int, count: int, array: int | None) -> int:
        status, answers = self._call(tag, handle, count)
        if answers:
            if not array:
                raise ValueError("the symbols are at a null pointer")
            words = (c_int * (len(answers) * _SYMBOL.size // ctypes.sizeof(c_int))).from_address(array)
            words[_RESOLUTION_OFFSET // ctypes.sizeof(c_int) :: _SYMBOL.size // ctypes.sizeof(c_int)] = list(answers)
        return status

    def _get_view(self, tag: Tag, handle: int, view: Any) -> int:
        status, file = self._call(tag, handle)
        if status is Status.OK:
            if handle not in self._views:
                self._views[handle] = file.read()
            view[0] = ctypes.cast(c_char_p(self._views[handle]), c_void_p)
        return status

    def _get_input_file(self, tag: Tag, handle: int, target: Any) -> int:
        status, file = self._call(tag, handle)
        if status is Status.OK:
            opened = target[0] = self._open(file)
            self._descriptors.setdefault(handle, []).append(opened.fd)
        return status

    def _release_input_file(self, tag: Tag, handle: int) -> int:
        if self._descriptors.get(handle):
            LIBC.close(self._descriptors[handle].pop())
        return self._call(tag, handle)[0]

    def _add_path(self, tag: Tag, path: int | None) -> int:
        return self._call(tag, _text(path))[0]

    def _get_wrap_symbols(self, tag: Tag, count: Any, target: Any) -> int:
        status, names = self._call(tag)
        if status is Status.OK:
            array = (c_char_p * len(names))(*map(os.fsencode, names))
            self._kept.append(array)
            count[0], target[0] = len(names), ctypes.addressof(array)
        return status

    def _section_count(self, tag: Tag, handle: int, target: Any) -> int:
        status, count = self._call(tag, handle)
        if status is Status.OK:
            target[0] = count
        return status

    def _section(self, tag: Tag, section: _Section, target: Any, length: Any = None) -> int:
        status, value = self._call(tag, section.handle or 0, section.index)
        if isinstance(value, bytes):
            target[0], length[0] = self._address(value), len(value)
        elif isinstance(value, str):
            target[0] = LIBC.strdup(os.fsencode(value))  # the plugin frees it
        elif status is Status.OK:
            target[0] = value
        return status
