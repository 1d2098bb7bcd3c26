"""Holds the code to the order of the folders in docs/architecture.md, so that they form no circle.

    scripts/layers.py [BUILD]

No file may include a header from a later folder, and a public header counts as part of the folder that lists
it. With a build folder, no object there may use a symbol that a later folder defines. The modules of the
Python package may form no circle either, even by an import inside a function or for types alone.
"""

import ast
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = (ROOT / "docs/architecture.md").read_text()
ROWS = re.findall(r"^\| `((?:src|solvers)/[\w/]*)` \|.*\|(.*)\|$", PAGE, re.M)
FOLDERS = [folder for folder, _ in ROWS]
PUBLIC = {
    f"include/rhoflow/{name}.hpp": place
    for place, (_, names) in enumerate(ROWS)
    for name in re.findall(r"`(\w+)`", names)
}


def layer(path: str) -> int:
    """Of two folders that both hold a file, the longer name is its own."""
    holders = [folder for folder in FOLDERS if path.startswith(folder)]
    if not holders and path not in PUBLIC:
        sys.exit(f"{path}: it has no place in docs/architecture.md")
    return PUBLIC[path] if path in PUBLIC else FOLDERS.index(max(holders, key=len))


def sources(pattern: str) -> list[str]:
    found = (path for top in ("include", "src", "solvers") for path in (ROOT / top).rglob(pattern))
    return sorted(path.relative_to(ROOT).as_posix() for path in found)


def included_from_above() -> Iterator[str]:
    for name in sources("*.?pp"):
        for header in re.findall(r'^#include "(.+)"', (ROOT / name).read_text(), re.M):
            top = {"solvers": "", "rhoflow": "include/"}.get(header.partition("/")[0], "src/")
            if layer(top + header) > layer(name):
                yield f"{name}: it includes {header}, which is above it"


def objects_in(build: Path) -> dict[Path, str]:
    """Each object that the build still makes, with its source file, or with its folder for a whole unit."""
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, made = (
            Path(entry["file"]),
            Path(entry["directory"], *re.findall(r" -o (\S+)", entry["command"])),
        )
        unit = re.fullmatch(r"unity_(.+)_cxx", source.stem)
        name = unit[1].replace("-", "/") + "/" if unit else os.path.relpath(source, ROOT)
        if name.startswith(("src/", "solvers/")) and made.exists():
            objects[made] = name
    return objects


def linked_from_above(build: Path) -> Iterator[str]:
    objects = objects_in(build)
    if not objects:
        sys.exit(f"{build}: it has no objects; build first")
    listing = subprocess.check_output(
        ["nm", "--print-file-name", "--demangle", "--extern-only", *objects], text=True
    )
    entries = re.findall(r"^(.+?\.o):[ \w]{16} ([TDRBU]) (.*rhoflow::.*)$", listing, re.M)
    owners = {symbol: objects[Path(path)] for path, kind, symbol in entries if kind != "U"}
    for path, kind, symbol in entries:
        name, owner = objects[Path(path)], owners.get(symbol)
        if kind == "U" and owner and layer(owner) > layer(name):
            yield f"{name}: it uses {symbol} from {owner}, which is above it"


def imports_of(path: Path, package: str, modules: set[str]) -> Iterator[str]:
    """`from a import b` needs the module a.b if there is one, and otherwise a."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (name if (name := f"{base}.{alias.name}") in modules else base for alias in node.names)


def circle_of_imports(top: Path) -> Iterator[str]:
    paths = [path for path in top.glob("rhoflow/**/*") if path.suffix in (".py", ".pyi")]
    names = {path: ".".join(path.relative_to(top).with_suffix("").parts) for path in paths}
    modules = {name.removesuffix(".__init__") for name in names.values()}
    graph = {
        name.removesuffix(".__init__"): modules & set(imports_of(path, name.rpartition(".")[0], modules))
        for path, name in names.items()
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "a circle of imports: " + " → ".join(reversed(error.args[1]))


def main() -> int:
    faults = [*included_from_above(), *circle_of_imports(ROOT / "python")]
    faults += linked_from_above(Path(sys.argv[1])) if sys.argv[1:] else []
    print(*dict.fromkeys(faults), sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
