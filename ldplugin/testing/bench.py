"""What the `ltolink` fixture gives."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Final

import pytest

from ldplugin.api import link
from ldplugin.errors import UsageError
from ldplugin.nouns.result import Result
from ldplugin.testing.compilers import sibling
from ldplugin.testing.snapshots import Snapshots

if TYPE_CHECKING:
    from ldplugin.scenario import AnyFile, Scenario
    from resolution.partition.custom import PartitionFunction

_LANGUAGES: Final = {".cc": "c++", ".cpp": "c++", ".cxx": "c++", ".C": "c++", ".f": "fortran", ".f90": "fortran"}


class Bench:
    """A folder and a compiler. Results name files relative to the folder."""

    def __init__(self, folder: Path, compiler: str, snapshots: Snapshots, required: bool = False) -> None:
        self.folder = folder
        self.compiler = os.path.abspath(compiler) if os.sep in compiler else compiler
        self.results: list[Result] = []
        self._snapshots = snapshots
        self._required = required  # a missing compiler fails the test, and does not skip it
        self._languages: set[str] = set()

    def write(self, name: str, text: str) -> Path:
        """A header, a script or any other text file."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def compile(self, name: str, source: str, *flags: str, lto: bool = True) -> Path:
        """Compiles `source` as the file `name`, whose suffix tells the language, and returns the object."""
        __tracebackhide__ = True
        path = self.write(name, source)
        language = _LANGUAGES.get(path.suffix)
        self._languages |= {language} if language else set()
        output = path.with_suffix(".o")
        options = [*(["-flto"] if lto else []), "-fPIC", *flags]
        self._run(self._tool(language), *options, "-c", name, "-o", self._word(output))
        return output

    def archive(self, name: str, *objects: str | Path) -> Path:
        __tracebackhide__ = True
        (self.folder / name).unlink(missing_ok=True)
        self._run(self._tool("ar"), "rcs", name, *map(self._word, objects))
        return self.folder / name

    def shared(self, name: str, *inputs: str | Path) -> Path:
        """A shared library, linked by the real tools from objects and options."""
        __tracebackhide__ = True
        self._run(self._driver(), "-flto", "-shared", *map(self._word, inputs), "-o", name)
        return self.folder / name

    def link(
        self,
        *inputs: "str | Path | AnyFile | Scenario",
        partition: "str | PartitionFunction | None" = None,
        params: Mapping[str, int] | None = None,
        linker: str | None = None,
        wpa: str = "own",
    ) -> Result:
        """Links files and options as the compiler's driver would. A described link needs no compiler."""
        __tracebackhide__ = True
        words = [self._word(item) for item in inputs if isinstance(item, str | Path)]
        command = None
        if len(words) == len(inputs) and not any(word.endswith(".toml") for word in words):
            choice = [f"-fuse-ld={linker}"] if linker else []
            command = [self._driver(), "-flto", *choice, "-L.", "-Wl,-rpath,$ORIGIN", *words]
            inputs = ()
        result = link(
            *inputs, command=command, partition=partition, params=params, linker=linker, wpa=wpa, cwd=self.folder
        )
        self.results.append(result)
        return result

    def run(self, result: Result, *arguments: str, timeout: float = 60) -> "subprocess.CompletedProcess[str]":
        """Builds the program from the result's partitions, and runs it."""
        __tracebackhide__ = True
        return self._call([str(result.build()), *arguments], timeout)

    def snapshot(self, result: Result, name: str | None = None) -> None:
        """Compares the plan with the one kept for this test."""
        __tracebackhide__ = True
        self._snapshots.compare(result.snapshot(), name)

    def _word(self, item: str | Path) -> str:
        if not isinstance(item, str | Path):
            raise UsageError(f"{item!r:.60} is no path or option")
        return str(
            item.relative_to(self.folder) if isinstance(item, Path) and item.is_relative_to(self.folder) else item
        )

    def _driver(self) -> str:
        return self._tool(next((language for language in ("fortran", "c++") if language in self._languages), None))

    def _tool(self, role: str | None) -> str:
        __tracebackhide__ = True
        tool = self.compiler if role is None else sibling(self.compiler, role)
        if shutil.which(tool) is None:
            if self._required:
                pytest.fail(f"{tool} is not installed", pytrace=False)
            pytest.skip(f"{tool} is not installed")
        return tool

    def _call(self, command: list[str], timeout: float | None = None) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, errors="replace", timeout=timeout, check=False
        )

    def _run(self, *command: str) -> None:
        __tracebackhide__ = True
        done = self._call(list(command))
        if done.returncode:
            pytest.fail(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")

    def __repr__(self) -> str:
        return f"<ltolink with {self.compiler}>"
