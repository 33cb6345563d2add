"""Building the program: LLVM's own plugin compiles the IR under our host, and the real linker links the result."""

import os
import shutil

from ldplugin.errors import ToolError, UnsupportedInputError
from ldplugin.host import PluginSpec, host_link
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.load import ResolvedLink
from ldplugin.llvm.front_end import LlvmProgram, program_of
from ldplugin.result import Link

_PLUGIN = "LLVMgold.so"


def find_clang(resolved: ResolvedLink, name: str) -> str:
    """For a bare linker line: a driver of the objects' release, or else the default one."""
    major = LlvmProgram(resolved).major
    for candidate in (f"{name}-{major}", name):
        if shutil.which(candidate):
            return candidate
    raise ToolError(f"found no {name} to link LLVM IR with; give the link as -- {name} -flto OBJECTS...")


def _plugins(command: LinkCommand) -> list[PluginSpec] | None:
    """None if the command names the plugin. lld needs none, so there it is taken from beside the driver."""
    if command.has("plugin"):
        return None
    driver = command.driver.argv[0] if command.driver else "clang"
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(shutil.which(driver) or driver)))
    for folder in ("lib", "lib64"):
        path = os.path.join(prefix, folder, _PLUGIN)
        if os.path.isfile(path):
            options = [value for name, value in command.options if name in ("plugin-opt", "mllvm")]
            return [PluginSpec(path, options)]
    raise ToolError(f"{driver} has no {_PLUGIN} in {prefix}, and --emit=program needs that plugin to compile LLVM IR")


def build_by_plugin(link: Link) -> bool:
    """Whether the output was written. What went wrong is added to the link's diagnostics."""
    for file in program_of(link).files:
        if file.is_text:
            raise UnsupportedInputError(file.name, "LLVM's plugin reads no text IR; assemble it with llvm-as")
    with link.timings.of("LLVM's plugin and the final link"):
        hosted = host_link(link.command, _plugins(link.command), link=True)
    link.diagnostics += [found for found in hosted.diagnostics if found not in link.diagnostics]
    if hosted.linked:
        link.remarks.append("The program was compiled by LLVM's own plugin, so LLVM chose the split.")
    return hosted.linked
