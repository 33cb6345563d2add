"""Outputs appear whole or not at all: they are written in a scratch folder beside their places, and then renamed."""

import os
from collections.abc import Iterable
from types import TracebackType

from ldplugin.errors import OutputError


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def cannot_write(path: str, error: OSError) -> OutputError:
    return OutputError(f"{path}: cannot write it: {error.strerror}")


class Staging:
    """A `with` block for the outputs of one folder. If the block fails, the folder stays as it was."""

    def __init__(self, near: str, inputs: list[str]) -> None:
        self.folder = os.path.join(os.path.dirname(near), f".ltolink-{os.urandom(6).hex()}")
        self._near = near
        self._inputs = inputs
        self._input_identities: set[tuple[int, int] | None] | None = None
        self._staged: dict[str, str] = {}
        self._doomed: list[str] = []

    def __enter__(self) -> "Staging":
        try:
            os.mkdir(self.folder)
        except OSError as error:
            raise cannot_write(self._near, error) from None
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self._commit()
        finally:
            for name in os.listdir(self.folder):
                os.unlink(os.path.join(self.folder, name))
            os.rmdir(self.folder)

    def _is_input(self, path: str) -> bool:
        identity = _identity(path)
        if identity is not None and self._input_identities is None:
            self._input_identities = {_identity(name) for name in self._inputs}
        return identity is not None and identity in (self._input_identities or ())

    def stage(self, path: str) -> str:
        """Where to write what is to become `path`."""
        if self._is_input(path):
            raise OutputError(f"{path}: it is an input of the link, and would be overwritten; choose another output")
        if os.path.isdir(path):
            raise OutputError(f"{path}: cannot write it: it is a folder")
        return self._staged.setdefault(path, os.path.join(self.folder, os.path.basename(path)))

    def write(self, path: str, chunks: Iterable[bytes]) -> None:
        try:
            with open(self.stage(path), "wb", buffering=1 << 20) as file:
                file.writelines(chunks)
        except OSError as error:
            raise cannot_write(path, error) from None

    def withdraw(self, path: str) -> None:
        del self._staged[path]

    def remove(self, path: str) -> None:
        """For an output of an earlier run, unless this one replaces it or has read it."""
        if os.path.isfile(path) and not self._is_input(path):
            self._doomed.append(path)

    def _commit(self) -> None:
        path = self._near
        try:
            for path in self._doomed:
                if path not in self._staged:
                    os.unlink(path)
            for path, staged in self._staged.items():
                os.replace(staged, path)
        except OSError as error:
            raise cannot_write(path, error) from None
