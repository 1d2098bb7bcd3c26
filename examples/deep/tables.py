"""Writes the tables of modular.toml and spirals.toml, by default beside them.

python examples/deep/tables.py [--modulus P] [--folder FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np


def modular(path: Path, modulus: int) -> None:
    """Every pair (a, b), each as a 1 among 0s, with the label a + b mod p, in LIBSVM's sparse format."""
    pairs = np.ndindex(modulus, modulus)
    path.write_text("".join(f"{(a + b) % modulus} {a + 1}:1 {modulus + b + 1}:1\n" for a, b in pairs))


def spirals(path: Path, rows: int = 400, turns: float = 1.5) -> None:
    """Two arms, half a turn apart, with a little noise."""
    random = np.random.default_rng(0)
    along, arm = np.sqrt(random.uniform(0.02, 1, rows)), np.arange(rows) % 2
    places = 2 * along * np.exp(1j * np.pi * (2 * turns * along + arm))
    places += 0.04 * random.normal(size=(rows, 2)) @ [1, 1j]
    table = np.column_stack([places.real, places.imag, arm])
    np.savetxt(path, table, fmt="%.6g", delimiter=",", header="x1,x2,arm", comments="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--modulus", type=int, default=31)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    arguments = parser.parse_args()
    modular(arguments.folder / "modular.libsvm", arguments.modulus)
    spirals(arguments.folder / "spirals.csv")
