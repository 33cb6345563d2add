"""The report as pydantic models. `docs/report.schema.json` is made from them.

The command writes the report without them, since importing pydantic takes longer than a small link.
"""

import json
import os
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ldplugin.errors import CorruptInputError, UnsupportedInputError
from ldplugin.inputs.files import read_file
from ldplugin.report.json_report import FORMAT
from resolution.diagnostics import Severity


class _Model(BaseModel):
    # Keys may be added within a format, so unknown ones are passed over.
    model_config = ConfigDict(frozen=True, extra="ignore", use_attribute_docstrings=True)


class Partitioning(_Model):
    """The algorithm, and the values of lto-partitions, lto-min-partition and lto-max-partition."""

    algorithm: str
    partitions: int
    min_size: int
    max_size: int


class Fidelity(_Model):
    """Whether the plan is the one that GCC would make."""

    known_to_equal_gcc: bool
    statement: str
    departures: list[str]
    """What the objects ask of GCC that ltolink does not model."""


class Partition(_Model):
    size: int = Field(ge=0)
    """In GCC's estimated instructions."""
    symbols: list[str]
    """The final assembler names that it defines. Duplicated symbols are included, and inline copies are not."""
    boundary: list[str]
    """The names that it only declares."""


class Diagnostic(_Model):
    code: str
    """Stable across releases, unlike the message."""
    severity: Severity
    message: str
    symbols: list[str]
    files: list[str]


class Report(_Model):
    """What ltolink found out about one link."""

    format: Literal[1]
    output: str
    linker: str
    """Whose rules resolved the symbols."""
    gcc: int | None
    """The major release of the objects; null if none holds GCC's bytecode."""
    partitioning: Partitioning | None
    """Null if nothing was partitioned."""
    fidelity: Fidelity | None
    """Null unless GCC's bytecode was partitioned."""
    partitions: list[Partition]
    """In GCC's order."""
    promoted: list[str]
    """Locals that another partition uses, by final name."""
    imported: list[str]
    """Names that nothing defines, and that the link may leave undefined."""
    remarks: list[str]
    """What to know about how far the plan can be trusted."""
    diagnostics: list[Diagnostic]
    counts: dict[str, int]


def report_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Report.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


def load_report(path: str | os.PathLike[str]) -> Report:
    name = os.fspath(path)
    try:
        data = json.loads(read_file(name))
    except (ValueError, RecursionError) as error:
        raise CorruptInputError(name, f"not valid JSON: {error}") from None
    if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
        raise UnsupportedInputError(name, f"report format {data['format']!r} is not supported; this is format {FORMAT}")
    try:
        return Report.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise CorruptInputError(name, f"not an ltolink report: {place}: {first['msg']}") from None
