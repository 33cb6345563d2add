"""Links that are described, in Python or TOML, instead of compiled."""

from ldplugin.scenario.export import export_scenario
from ldplugin.scenario.model import (
    AnyFile,
    Archive,
    Call,
    Function,
    Library,
    Object,
    Scenario,
    Script,
    Undefined,
    Variable,
)
from ldplugin.scenario.toml import format_scenario, load_scenario
from ldplugin.scenario.validation import ScenarioError

__all__ = [
    "AnyFile",
    "Archive",
    "Call",
    "Function",
    "Library",
    "Object",
    "Scenario",
    "ScenarioError",
    "Script",
    "Undefined",
    "Variable",
    "export_scenario",
    "format_scenario",
    "load_scenario",
]
