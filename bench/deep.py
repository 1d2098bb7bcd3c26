"""Deep networks beside JAX and PyTorch on the same cores. Prints Markdown tables.

    python bench/deep.py [SEED]

Steps are in single precision, on shapes drawn at random. In the races each side chooses its own.
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from peers.deep import Network
from peers.process import DEEP_PEERS, results_of
from programs import Array, Solution, solve, write_start

STANDARD = ["network.parameterisation=standard", "data.test_samples=0"]
RESNET = ["network.kind=resnet", "data.test_samples=0"]
# Rows, inputs, the activation and further keys.
Shape = tuple[int, int, str, list[str]]
# Each with the error to reach, and a tolerance at which rhoflow's own is under a thirtieth of that.
RACES: dict[str, tuple[Shape, float, float]] = {
    "20 × 3, 16-16, tanh": ((20, 3, "tanh", [*STANDARD, "network.hidden=[16, 16]"]), 1e-6, 1e-9),
    "200 × 10, 64-64-64, ReLU": ((200, 10, "relu", [*STANDARD, "network.hidden=[64, 64, 64]"]), 1e-3, 2e-4),
    "400 × 2, ResNet of 32 × 32, tanh": (
        (400, 2, "tanh", [*RESNET, "network.blocks=32", "particles.count=32"]),
        1e-6,
        1e-9,
    ),
}
# No tighter error is within reach of float32.
LEAST_SINGLE_ERROR = 1e-5
STEP, UNTIL = 1e-4, 20
# From a hundred times the error down.
LOOSENESS = 10 ** np.arange(2, -3.1, -0.5)

Race = tuple[Network, list[float], float]


def draw(seed: int) -> dict[str, Shape]:
    """Sizes are log-uniform. Two in ten are ResNets."""
    random, shapes = np.random.default_rng(seed), {}
    while len(shapes) < 10:
        rows, dim, width = map(int, np.exp(random.uniform(np.log([50, 2, 16]), np.log([10_000, 500, 1000]))))
        depth, activation = int(random.integers(2, 5)), ("relu", "tanh")[len(shapes) % 2]
        name, keys = "-".join([str(width)] * depth), [*STANDARD, f"network.hidden={[width] * depth}"]
        if len(shapes) % 5 == 4:
            dim, width = min(dim, 30), min(width, 100)
            name = f"ResNet of {8 * depth} × {width}"
            keys = [*RESNET, f"network.blocks={8 * depth}", f"particles.count={width}"]
        if rows * width * (dim + depth * width) < 2e9:
            shapes[f"{rows:,} × {dim}, {name}, {activation}"] = rows, dim, activation, keys
    return shapes


def solved(run_file: Path, *settings: str) -> Solution:
    solution = solve(run_file, *settings, repeats=3)
    assert solution is not None
    return solution


def timed(call: Callable[..., Array], argument: float) -> tuple[float, Array]:
    """The best of three calls, unless the first takes a second."""
    best = math.inf
    for _ in range(3):
        began = time.perf_counter()
        result = call(argument)
        best = min(best, time.perf_counter() - began)
        if best > 1:
            break
    return best, result


def time_steps(peer: Any, cases: list[tuple[Network, list[float]]]) -> Iterator[float]:
    """Of one step of descent, in a loop that is compiled whole where the peer can do that."""
    for network, expected in cases:
        descend = peer.descent(network, STEP)
        np.testing.assert_allclose(descend(3), expected, atol=1e-4)
        idle, seconds = timed(descend, 0)[0], timed(descend, 3)[0]
        steps = max(3, round(0.8 / seconds))
        yield ((timed(descend, steps)[0] if steps > 3 else seconds) - idle) / steps


def tighten(
    integrate: Callable[[float], Array], truth: list[float], error: float
) -> Iterator[tuple[float, float, float]]:
    """Each tolerance with its error and time. After a miss by a factor of ten, the next one has no chance."""
    tolerances = iter(error * LOOSENESS)
    for tolerance in tolerances:
        began = time.perf_counter()
        gap = float(np.linalg.norm(integrate(tolerance) - truth) / np.linalg.norm(truth))
        yield tolerance, gap, time.perf_counter() - began
        if not gap < 10 * error:
            next(tolerances, None)


def time_races(peer: Any, races: list[Race]) -> Iterator[float]:
    """Of the better of the peer's adaptive methods, at the loosest tolerance that is accurate enough."""
    for network, truth, error in races:
        best = math.inf
        for integrate in peer.integrators(network, UNTIL):
            for tolerance, gap, seconds in tighten(integrate, truth, error):
                if gap <= error:
                    best = min(best, seconds if seconds > 1 else timed(integrate, tolerance)[0])
                if gap <= error or seconds > 2 * best:
                    break
        yield best


def compare_steps(run_file: Path, keys: dict[str, list[str]], networks: dict[str, Network]) -> None:
    ours, cases = [], []
    for name, network in networks.items():
        euler = [*keys[name], "solver.method=euler", f"solver.step={STEP}", "solver.precision=single"]
        few = solve(run_file, *euler, f"solver.until={3 * STEP}")
        assert few is not None
        many = solved(run_file, *euler, f"solver.until={max(6, round(1 / few.seconds)) * STEP}")
        ours.append(many.seconds / (many.steps + 1))
        cases.append((network, few.function))
    peers = [list(results_of(peer, time_steps, cases, single=True)) for peer in DEEP_PEERS]
    print("| Rows × inputs, network | rhoflow, ms | JAX | PyTorch | Ratio |\n|---|---|---|---|---|")
    ratios = np.min(peers, axis=0) / ours
    for name, own, *theirs in zip(networks, ours, *peers, strict=True):
        cells = " | ".join(f"{seconds * 1e3:.3g}" for seconds in (own, *theirs))
        print(f"| {name} | {cells} | {min(theirs) / own:.1f}× |", flush=True)
    print(f"\nLeast {min(ratios):.2f}, most {max(ratios):.1f}, median {np.median(ratios):.2f}.")


def compare_runs(run_file: Path, keys: dict[str, list[str]], networks: dict[str, Network]) -> None:
    names, ours, races = list(networks), [], []
    for name in names:
        _, error, tight = RACES[name]
        settings = [*keys[name], f"solver.until={UNTIL}"]
        truth = solved(run_file, *settings, f"solver.tolerance={tight}").function
        attempts = (solved(run_file, *settings, f"solver.tolerance={each}") for each in error * LOOSENESS)
        ours.append(next(each.seconds for each in attempts if each.error(np.array(truth)) <= error))
        races.append((networks[name], truth, error))
    print(f"\n| To t = {UNTIL} | Error | rhoflow, s | Diffrax | Ratio |\n|---|---|---|---|---|")
    for name, own, race in zip(names, ours, races, strict=True):
        best = next(results_of("deep JAX", time_races, [race], single=race[2] >= LEAST_SINGLE_ERROR))
        print(f"| {name} | {race[2]:g} | {own:.3g} | {best:.3g} | {best / own:.1f}× |", flush=True)


def prepare(folder: Path, shapes: dict[str, Shape]) -> tuple[Path, dict[str, list[str]], dict[str, Network]]:
    run_file, networks, keys = folder / "empty.toml", {}, {}
    run_file.touch()
    for name, (rows, dim, activation, more) in shapes.items():
        keys[name] = [f"data.samples={rows}", f"data.dim={dim}", f"flow.activation={activation}", *more]
        once = [*keys[name], "solver.method=euler", f"solver.step={STEP}", "output.kernel_points=0"]
        networks[name] = Network.of_run(write_start(run_file, once, folder / "start.h5"), activation)
    return run_file, keys, networks


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_steps(*prepare(Path(scratch), draw(int(sys.argv[1]) if sys.argv[1:] else 0)))
        compare_runs(*prepare(Path(scratch), {name: race[0] for name, race in RACES.items()}))
