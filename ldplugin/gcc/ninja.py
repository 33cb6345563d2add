"""The LTRANS jobs and the final link as a Ninja file, for a build engine or a remote executor to run."""

import os
import shlex
from typing import Final

from ldplugin.errors import OutputError
from ldplugin.gcc.toolchain import compile_command, driver_of, ltrans_tools, wrapper_files, write_wrapper
from ldplugin.output_names import OutputNames
from ldplugin.result import Link
from ldplugin.staging import Staging, cannot_write

_RULES: Final = """
rule ltrans
  command = $launcher $job
  description = LTRANS $out
rule link
  command = $launcher $job
  description = LINK $out
"""


def _value(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise OutputError(f"{text!r}: a Ninja file cannot hold a line break")
    return text.replace("$", "$$")


def _paths(paths: list[str]) -> str:
    if any("|" in path for path in paths):
        raise OutputError(f"{next(path for path in paths if '|' in path)}: a Ninja file cannot name a path with a '|'")
    return " ".join(_value(path).replace(" ", "$ ").replace(":", "$:") for path in dict.fromkeys(paths))


def _edge(rule: str, output: str, inputs: list[str], command: list[str]) -> str:
    return f"\nbuild {_paths([output])}: {rule} {_paths(inputs)}\n  job = {_value(shlex.join(command))}\n"


def write_ninja(link: Link, names: OutputNames, staging: Staging, launcher: str) -> str:
    """Paths stay as they were given, so Ninja must run in the folder in which ltolink did."""
    assert link.plan is not None
    driver = driver_of(link.command)
    text = f"launcher = {_value(launcher)}\n{_RULES}"
    helpers = list(wrapper_files(names.helper_prefix))
    try:
        tools = ltrans_tools(driver, [file.plugin_name for file in link.resolved.ir_files], staging.folder)
        objects = []
        for partition in link.plan.partitions:
            source, base = names.ltrans(partition.index), names.dump_base(partition.index)
            objects.append(f"{base}.o")
            text += _edge("ltrans", objects[-1], [source], compile_command(tools, source, objects[-1], base))
        for index, path in enumerate(tools.debug_objects):
            objects.append(names.debug_object(index))
            os.replace(path, staging.stage(objects[-1]))
        staged = [staging.stage(path) for path in helpers]
        write_wrapper(staged[0].removesuffix("lto-wrapper"), objects)
    except OSError as error:
        raise cannot_write(names.ninja, error) from None

    # Told to save its temporaries, the plugin leaves our objects alone.
    command = [*driver.argv, f"-B{os.path.join('.', names.helper_prefix)}", "-Wl,-plugin-opt=-save-temps"]
    text += _edge("link", link.command.output, objects + helpers + link.resolved.paths, command)
    staging.write(names.ninja, [os.fsencode(text)])
    return names.ninja
