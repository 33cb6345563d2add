"""Scenario files."""

import os
import tomllib

from ldplugin.inputs.files import decode_text, read_file
from ldplugin.scenario.model import FORMAT, Scenario
from ldplugin.scenario.validation import ScenarioError, adapter, validate


def load_scenario(path: str | os.PathLike[str]) -> Scenario:
    name = os.fspath(path)
    try:
        tables = tomllib.loads(decode_text(name, read_file(name)))
    except (ValueError, RecursionError) as error:
        raise ScenarioError(name, f"not valid TOML: {error}") from None
    version = tables.pop("format", None)
    if version is None:
        raise ScenarioError(name, f"not a scenario: those start with `format = {FORMAT}`")
    if version != FORMAT:
        raise ScenarioError(name, f"scenario format {version!r} is not supported; this ltolink reads format {FORMAT}")
    return validate(tables, name)


def format_scenario(scenario: Scenario) -> str:
    """What `load_scenario` reads. Defaults are left out."""
    import tomli_w

    tables = adapter().dump_python(scenario, mode="json", by_alias=True, exclude_defaults=True)
    return tomli_w.dumps({"format": FORMAT, **_tidied(tables)}, multiline_strings=True)


def _tidied(table: dict[str, object]) -> dict[str, object]:
    """With the key that names the entry first, and without empty lists."""
    keys = sorted(table, key=lambda key: key not in ("function", "variable"))
    return {
        key: [_tidied(item) if isinstance(item, dict) else item for item in value] if isinstance(value, list) else value
        for key in keys
        if (value := table[key]) != [] or key == "files"
    }
