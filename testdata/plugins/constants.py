"""Links text files of `name = number` lines as C constants, and leaves out those that nothing uses."""

import subprocess
import tempfile

from ldplugin.host import Plugin, PluginSymbol, Resolution, SymbolKind

MAGIC = b"constants:\n"


class Constants(Plugin):
    def onload(self, linker):
        self.files = {}

    def claim_file(self, linker, file):
        data = linker.get_view(file)
        if not data.startswith(MAGIC):
            return False
        self.files[file] = [line.split(" = ") for line in data.removeprefix(MAGIC).decode().splitlines()]
        linker.add_symbols(file, [PluginSymbol(name, SymbolKind.DEF) for name, _ in self.files[file]])
        return True

    def all_symbols_read(self, linker):
        source = ""
        for file, constants in self.files.items():
            for (name, value), resolution in zip(constants, linker.get_symbols(file) or [], strict=False):
                if resolution in (Resolution.PREVAILING_DEF, Resolution.PREVAILING_DEF_IRONLY_EXP):
                    source += f"const int {name} = {value};\n"
        output = tempfile.mkdtemp() + "/constants.o"
        subprocess.run(["gcc", "-xc", "-c", "-", "-o", output], input=source, text=True, check=True)
        linker.add_input_file(output)
