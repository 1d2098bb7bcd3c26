"""One evaluation of the velocity, beside the peers on the same cores. Prints Markdown tables."""

import subprocess
import timeit
from collections.abc import Iterator

import numpy as np
from peers import with_numpy
from peers.flow import Flow, Peer
from peers.process import PEERS, results_of
from programs import BUILD, velocity_seconds

PROBLEMS = [(50, 5, 512), (200, 5, 65_536), (2000, 16, 8192), (200, 784, 4096), (np.inf, 5, 4096)]


def random_flow(samples: float, dim: int, particles: int) -> Flow:
    random, rows = np.random.default_rng(0), 4 if np.isinf(samples) else int(samples)
    start = random.normal(size=(particles, dim)), random.normal(size=particles)
    return Flow(random.normal(size=(rows, dim)), random.normal(size=rows), start, 0, bool(np.isinf(samples)))


def time_velocities(peer: Peer, problem: tuple[float, int, int]) -> Iterator[float]:
    flow = random_flow(*problem)
    expected = with_numpy.velocity_of(flow)(*flow.start)[1]
    for velocity in peer.velocities(flow):
        np.testing.assert_allclose(velocity()[1], expected, atol=1e-6 * np.abs(expected).max())
        calls, _ = timeit.Timer(velocity).autorange()
        yield min(timeit.repeat(velocity, number=calls, repeat=5)) / calls


def multiplications(samples: float, dim: int, particles: int) -> float:
    """Of the two matrix products that define the velocity, and for the population of each pair once."""
    return particles**2 * 1.5 * dim if np.isinf(samples) else samples * particles * (2 * dim + 1)


def main() -> None:
    peak = float(subprocess.check_output([BUILD / "bench/peak"]))
    print(f"The peak is {peak / 1e9:.1f} billion fused multiply-adds a second.\n")
    print(f"| n | d | m | rhoflow, ms | {' | '.join(PEERS)} | Ratio | Share of peak | Gain from threads |")
    print("|---" * 10 + "|")
    for problem in PROBLEMS:
        ours, alone = velocity_seconds(*problem), velocity_seconds(*problem, threads=1)
        theirs = [min(results_of(name, time_velocities, problem)) for name in PEERS]
        cells = [f"{size:,}" for size in problem] + [f"{seconds * 1e3:.3g}" for seconds in (ours, *theirs)]
        cells += [f"{min(theirs) / ours:.1f}×", f"{multiplications(*problem) / ours / peak:.0%}"]
        print(f"| {' | '.join(cells)} | {alone / ours:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
