"""Holds the code to the order of the folders in docs/architecture.md, so that they form no circle.

    scripts/layers.py [BUILD]

No file may include a header from a later folder, and a public header counts as part of the folder that lists
it. With a build folder, no object there may use a symbol that a later folder defines, but for the calls that
the page lists as going upwards.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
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
UPWARDS = set(re.findall(r"`(\w+)\(\)`", PAGE.partition("### Calls that go upwards")[2].partition("\n#")[0]))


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


def linked_from_above(build: Path) -> Iterator[str]:
    objects = {path: name for name in sources("*.cpp") for path in build.glob(f"CMakeFiles/*.dir/{name}.o")}
    if not objects:
        sys.exit(f"{build}: it has no objects; build first")
    listing = subprocess.check_output(
        ["nm", "--print-file-name", "--demangle", "--extern-only", *objects], text=True
    )
    entries = re.findall(r"^(.+?\.o):[ \w]{16} ([TDRBU]) (.*rhoflow::.*)$", listing, re.M)
    owners = {symbol: objects[Path(path)] for path, kind, symbol in entries if kind != "U"}
    for path, kind, symbol in entries:
        name, owner = objects[Path(path)], owners.get(symbol)
        called = re.split(r"[(\[]", symbol)[0].rpartition("::")[2]
        if kind == "U" and owner and layer(owner) > layer(name) and called not in UPWARDS:
            yield f"{name}: it uses {called} from {owner}, which is above it"


def main() -> int:
    faults = [*included_from_above(), *(linked_from_above(Path(sys.argv[1])) if sys.argv[1:] else [])]
    print(*dict.fromkeys(faults), sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
