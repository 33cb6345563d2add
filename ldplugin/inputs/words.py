"""Splitting text into arguments, as GCC and the linkers do for response files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Final

from ldplugin.errors import InputError
from ldplugin.inputs.files import MAX_INCLUDES, MAX_NESTING, decode_text, read_file

_SPACE: Final = " \t\r\n\f\v"


def split_words(text: str, escapes_in_single_quotes: bool = True) -> list[str]:
    """Quotes group, and a backslash takes the next character literally. A shell differs inside single quotes."""
    words: list[str] = []
    word: list[str] = []
    started = escaped = False
    quote = ""
    for character in text:
        if escaped:
            word.append(character)
            escaped = False
        elif character == "\\" and (escapes_in_single_quotes or quote != "'"):
            started = escaped = True
        elif quote:
            if character == quote:
                quote = ""
            else:
                word.append(character)
        elif character == "'" or character == '"':
            started, quote = True, character
        elif character not in _SPACE:
            started = True
            word.append(character)
        elif started:
            words.append("".join(word))
            word, started = [], False
    if started:
        words.append("".join(word))
    return words


def join_words(words: Iterable[str]) -> str:
    """The text of a response file."""
    return "".join('"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"\n' for word in words)


def expand_response_files(arguments: list[str], read: list[str], open_files: tuple[str, ...] = ()) -> list[str]:
    """Replaces each `@FILE` with the words in it, and adds the file to `read`."""
    words: list[str] = []
    for argument in arguments:
        path = argument[1:]
        # Linkers pass on a word that names no file, such as the value in `-rpath @loader_path`.
        if not argument.startswith("@") or not os.path.exists(path):
            words.append(argument)
            continue
        real_path = os.path.realpath(path)
        if real_path in open_files or len(open_files) >= MAX_NESTING:
            raise InputError(path, "the response file includes itself, or is nested too deeply")
        if len(read) >= MAX_INCLUDES:
            raise InputError(path, f"response files are included more than {MAX_INCLUDES:,} times")
        read.append(path)
        words += expand_response_files(split_words(decode_text(path, read_file(path))), read, (*open_files, real_path))
    return words
