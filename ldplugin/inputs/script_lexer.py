"""Tokens of linker scripts. What counts as one word depends on the place, so the parser says which it expects."""

from __future__ import annotations

from typing import Final, final

from ldplugin.errors import InputError

# For each kind of word, the characters that end it.
_SPACE: Final = " \t\r\n\f\v"
FILE_NAME: Final = _SPACE + '(),;{}"'
SECTION_NAME: Final = FILE_NAME + ":=>"
VERSION_PATTERN: Final = FILE_NAME + ":#"
SYMBOL: Final = SECTION_NAME + "+-*/%&|^~!<?#"


@final
class Lexer:
    def __init__(self, name: str, text: str, numbered: bool = True) -> None:
        self.name = name
        self.text = text
        self.position = 0
        self.quoted = False  # whether the last word was
        self._numbered = numbered
        self._counted = 0
        self._line = 1

    def place(self) -> str:
        if not self._numbered:
            return self.name
        if self.position < self._counted:
            self._counted, self._line = 0, 1
        self._line += self.text.count("\n", self._counted, self.position)
        self._counted = self.position
        return f"{self.name}:{self._line}"

    def error(self, cause: str) -> InputError:
        return InputError(self.place(), cause)

    def unexpected(self, wanted: str) -> InputError:
        found = "the end of the file" if self.at_end() else repr(self.text[self.position :].split(None, 1)[0][:40])
        return self.error(f"expected {wanted}, found {found}")

    def skip_space(self) -> None:
        text = self.text
        while self.position < len(text):
            if text[self.position].isspace():
                self.position += 1
            elif text[self.position] == "#":
                while self.position < len(text) and text[self.position] not in "\r\n":
                    self.position += 1
            elif text.startswith("/*", self.position):
                end = text.find("*/", self.position + 2)
                if end < 0:
                    raise self.error("the comment is never closed")
                self.position = end + 2
            else:
                return

    def at_end(self) -> bool:
        self.skip_space()
        return self.position >= len(self.text)

    def sees(self, token: str) -> bool:
        self.skip_space()
        return self.text.startswith(token, self.position)

    def accept(self, token: str) -> bool:
        found = self.sees(token)
        if found:
            self.position += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"'{token}'")

    def maybe_word(self, ends: str) -> str:
        """The next word, or "" if none stands here."""
        text = self.text
        self.quoted = self.accept('"')
        start = end = self.position
        if self.quoted:
            end = text.find('"', start)
            if end < 0:
                raise self.error("the string is never closed")
            self.position = end + 1
            return text[start:end]
        while end < len(text):
            if ends is VERSION_PATTERN and text.startswith("::", end):
                end += 2
            elif text[end] in ends:
                break
            else:
                end += 1
        self.position = end
        return text[start:end]

    def word(self, ends: str, wanted: str) -> str:
        found = self.maybe_word(ends)
        if not found and not self.quoted:
            raise self.unexpected(wanted)
        return found

    def accept_word(self, keyword: str) -> bool:
        start = self.position
        if self.maybe_word(SYMBOL) == keyword and not self.quoted:
            return True
        self.position = start
        return False

    def skip_until(self, closer: str) -> None:
        """Passes over all up to and including `closer`, with brackets balanced."""
        closers = [closer]
        while closers:
            if self.accept(closers[-1]):
                closers.pop()
            elif self.accept("("):
                closers.append(")")
            elif self.at_end() or self.sees(")") or self.sees("}") or self.sees("{"):
                raise self.unexpected(f"'{closers[-1]}'")
            elif not self.maybe_word(SYMBOL) and not self.quoted:
                self.position += 1
