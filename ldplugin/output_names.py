"""What a link's files are called. Where GCC's `-save-temps` has a name for one, it is that."""

import os


def is_device(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


class OutputNames:
    def __init__(self, output: str) -> None:
        self.base = "a.out" if is_device(output) else output  # nothing can stand beside /dev/null
        self.resolutions = f"{self.base}.res"
        self.llvm_resolutions = f"{self.base}.resolution.txt"
        self.imports = f"{self.base}.imports.txt"
        self.dead_sections = f"{self.base}.dead.txt"
        self.report = f"{self.base}.json"
        self.ltrans_list = f"{self.base}.ltrans.out"
        self.ninja = f"{self.base}.ninja"
        self.helper_prefix = f"{self.base}.ltrans."  # of what the Ninja file needs besides

    def ltrans(self, index: int) -> str:
        return f"{self.base}.ltrans{index}.o"

    def partition_list(self, index: int) -> str:
        return f"{self.base}.ltrans{index}.symbols"

    def dump_base(self, index: int) -> str:
        return f"{self.base}.ltrans{index}.ltrans"

    def debug_object(self, index: int) -> str:
        return f"{self.helper_prefix}debug{index}.o"

    def existing_ltrans_files(self) -> list[str]:
        """The LTRANS files of an earlier run, and what came with them."""
        folder, name = os.path.split(self.base)
        prefix = f"{name}.ltrans"
        rests = [entry.removeprefix(prefix) for entry in os.listdir(folder or ".") if entry.startswith(prefix)]
        found = [f"{self.base}.ltrans{rest}" for rest in rests if _is_ours(rest)]
        found += [self.imports, self.dead_sections]
        # `build.ninja` may well be someone else's; ours never comes without its helpers.
        return [*found, self.ninja] if ".lto-wrapper" in rests else found


def _is_ours(rest: str) -> bool:
    numbered = rest.endswith(".o") and rest.removeprefix(".debug").removesuffix(".o").isdecimal()
    numbered = numbered or (rest.endswith(".symbols") and rest.removesuffix(".symbols").isdecimal())
    return numbered or rest in (".out", ".lto-wrapper", ".lto-wrapper.objects")
