"""Plans kept beside the tests, in `__snapshots__/MODULE/TEST.plan`."""

import re
from difflib import unified_diff

import pytest


class Snapshots:
    def __init__(self, request: pytest.FixtureRequest, compiler_fixture: str) -> None:
        self._update = request.config.getoption("--ltolink-update")
        self._folder = request.path.parent / "__snapshots__" / request.path.stem
        self._taken = 0
        test = request.node.nodeid.partition("::")[2].replace("::", ".")
        # All compilers share a snapshot, since machines differ in which they have.
        compiler = getattr(request.node, "callspec", None) and request.node.callspec.params.get(compiler_fixture)
        if compiler:
            own = re.escape(compiler.rpartition("/")[2]) + r"_?\d*"
            test = re.sub(rf"\[{own}\]$|(?<=\[){own}-|-{own}(?=[-\]])", "", test, count=1)
        self._test = test

    def compare(self, text: str, name: str | None) -> None:
        __tracebackhide__ = True
        self._taken += name is None
        suffix = name or (str(self._taken) if self._taken > 1 else "")
        path = self._folder / (_file_name(f"{self._test}.{suffix}" if suffix else self._test) + ".plan")
        if self._update:
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
            return
        if not path.exists():
            pytest.fail(f"there is no snapshot {path}; write it with pytest --ltolink-update", pytrace=False)
        kept = path.read_text(encoding="utf-8-sig", errors="replace")
        if kept != text:
            changes = "\n".join(unified_diff(kept.splitlines(), text.splitlines(), path.name, "this run", lineterm=""))
            raise AssertionError(f"the plan has changed; accept it with pytest --ltolink-update\n{changes}")


def _file_name(test: str) -> str:
    """Different tests get different names."""
    return re.sub(r"[^\w.\[\]=+-]", lambda match: f"%{ord(match[0]):02x}", test)
