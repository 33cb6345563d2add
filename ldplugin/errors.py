"""Every exception that ltolink raises on purpose.

A link that merely fails (a duplicate or undefined symbol) raises nothing: its result holds diagnostics.
"""


class LtolinkError(Exception):
    """The root. Its text is one line, meant for the person who must fix the build."""


class UsageError(LtolinkError):
    """The command line or the arguments make no sense."""


class InputError(LtolinkError):
    """A file cannot be used. `file` is a path, `archive(member)`, or `script:line`."""

    def __init__(self, file: str, cause: str, section: str | None = None, offset: int | None = None) -> None:
        super().__init__(file, cause, section, offset)
        self.file = file
        self.cause = cause
        self.section = section
        self.offset = offset

    def __str__(self) -> str:
        place = [f"section {self.section}"] if self.section else []
        if self.offset is not None:
            place.append(f"offset {self.offset:#x}")
        return f"{self.file}: {self.cause}" + (f" ({', '.join(place)})" if place else "")


class CorruptInputError(InputError):
    """The file is empty, truncated or damaged."""


class UnsupportedInputError(InputError):
    """The file may be sound, but is of a kind or release that ltolink cannot carry."""


class OutputError(LtolinkError):
    """An output cannot be written."""


class ToolError(LtolinkError):
    """A compiler or linker that we ran is missing, or did not answer as expected."""
