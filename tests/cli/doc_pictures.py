"""Draws the pictures of the README, the tutorial, the guides and the gallery, and prints their figures.

PYTHONPATH=build/python .venv/bin/python tests/cli/doc_pictures.py [NAME...]
"""

import contextlib
import json
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import rhoflow
from rhoflow.plot import page, style

ROOT = Path(__file__).resolve().parents[2]
GUIDE: dict[str, Any] = {"color": "black", "ls": "--", "lw": 0.8}


def example(name: str, keys: dict[str, Any] | None = None) -> rhoflow.Run:
    return rhoflow.run(ROOT / f"examples/{name}.toml", keys=keys, output=False)


def side_by_side(*panels: tuple[Any, str], columns: int | None = None) -> Any:
    axes = page.new_page(len(panels), columns)[1]
    for ax, (source, panel) in zip(axes, panels, strict=True):
        source.plot(panel, ax=ax)
    return axes


def front() -> None:
    """Runs the README's own lines."""
    lines = (ROOT / "README.md").read_text().partition("```python\n")[2].partition("```")[0]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec(lines, {})


def limit_of(name: str, accuracy: float, keys: dict[str, Any] | None = None) -> rhoflow.Limit:
    return rhoflow.limit(ROOT / f"examples/{name}.toml", keys=keys, accuracy=accuracy, output=False)


def tutorial_limit() -> None:
    page.draw(
        limit_of("circle", 1e-4), ["loss", "function", "convergence", "rho_plus", "rho_minus", "spectrum_K"]
    )


def tutorial_snapshots() -> None:
    limit = limit_of("circle", 1e-4)
    for ax, time in zip(page.new_page(3)[1], (0, 1, 5), strict=True):
        limit.plot("particles", ax=ax, time=time)


def tutorial_balance() -> None:
    run, (weights, departure) = limit_of("circle", 1e-4), page.new_page(2)[1]
    inner, outer = (run.inner**2).sum(axis=2), run.outer**2
    for sign, colour, name in [(1, style.VERMILION, "ρ₊"), (-1, style.BLUE, "ρ₋")]:
        own = run.sign == sign
        weights.plot(np.sqrt(inner[-1, own]), run.outer[-1, own], "o", color=colour, ms=3, label=name)
    reach = np.sqrt(inner.max())
    weights.plot([reach, 0, reach], [reach, 0, -reach], label="θ = ±‖Θ‖", **GUIDE)
    style.finish(weights, "The weights at t = 5", "‖Θ‖", "θ")
    departure.loglog(run.time[1:], (abs(outer - inner) / (outer + inner)).max(axis=1)[1:], color=style.BLUE)
    departure.axhline(1e-5, label="solver.tolerance", **GUIDE)
    style.finish(departure, "The largest imbalance", "t", "imbalance")


def overview() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rhoflow.run(ROOT / "examples/teacher.toml", output=Path(folder, "teacher.h5")).plot()


def function() -> None:
    keys = {"particles": {"count": 200, "scale": 0.01}, "solver.until": 300}
    x, plane = np.random.default_rng(0).uniform(-2, 2, 14), np.random.default_rng(0).normal(size=(60, 2))
    curve = rhoflow.run(keys, inputs=x, targets=np.sin(2 * x), output=False)
    surface = rhoflow.run(
        keys, inputs=plane, targets=np.abs(plane[:, 0]) - np.abs(plane.sum(axis=1)), output=False
    )
    side_by_side((curve, "function"), (surface, "function"))


def classes() -> None:
    run = example("margin")
    side_by_side((run, "function"), (run, "accuracy"), (run, "margin"))


def densities() -> None:
    keys = {"particles.count": 2000, "solver.until": 2}
    plane = example("circle", keys)
    sphere = example("circle", keys | {"data": {"bias": True, "samples": 300}, "teacher.bias": 0.5})
    side_by_side(*[(run, panel) for run in (plane, sphere) for panel in ("rho_plus", "rho_minus")])


def orbits() -> None:
    page.draw(
        limit_of("escape", 1e-3, {"data.dim": 1024, "output.frames": 10}),
        ["rho_plus", "rho_minus", "overlaps"],
    )


def comparison() -> None:
    keys, over = {"particles.init": "sphere"}, {"particles.count": [16, 64, 256], "seed": range(3)}
    runs = rhoflow.sweep(ROOT / "examples/circle.toml", keys=keys, over=over, output=False)
    page.draw([runs, limit_of("circle", 1e-3, keys)], ["loss", "distance", "convergence"])


def evenly(until: float, count: int) -> dict[str, Any]:
    """Frames that give a linear time axis."""
    return {"output.times": np.linspace(0, until, count + 1)[1:].tolist()}


def against_time(ax: Any, run: rhoflow.Run, datasets: dict[str, str], title: str, unit: str) -> None:
    for (dataset, label), (colour, line) in zip(datasets.items(), style.LINES, strict=False):
        ax.loglog(run.time[1:], run[dataset][1:], color=colour, ls=line, label=label)
    style.finish(ax, title, "t", unit)


def narrow() -> None:
    run, (loss, norms) = example("narrow"), page.new_page(2)[1]
    run.plot("loss", ax=loss)
    names = {f"stationarity/residual_{name}": f"√(E E[r {name} r])" for name in "KH"}
    against_time(norms, run, names, "The residual in the kernels' norms", "norm")


def aligning(name: str) -> None:
    run = example(name)
    side_by_side((run, "loss"), (run, "alignment"))


def vanishing_decay() -> None:
    with tempfile.TemporaryDirectory() as folder:
        words = ["anneal", ROOT / "examples/vanishing-decay.toml", "-o", Path(folder, "stages"), "--json"]
        stages = json.loads(subprocess.check_output([ROOT / "build/rhoflow", *words]))["stages"]
    decays, gaps = (np.array([stage[name] for stage in stages]) for name in ("weight_decay", "ridgeless_gap"))
    ax = plt.subplots(figsize=page.PANEL_INCHES, layout="constrained")[1]
    ax.loglog(decays, gaps, "o-", color=style.BLUE)
    ax.loglog(decays, 2 * gaps[-1] * decays / decays[-1], label="proportional to κ", **GUIDE)
    style.finish(ax, "The gap to ridgeless regression", "κ", "rms gap over rms y")


def path_penalty() -> str:
    run, (loss, norm) = example("path-penalty"), page.new_page(2)[1]
    run.plot("loss", ax=loss)
    free = example("path-penalty", {"flow.path_penalty": 0, "solver.method": "euler"})
    for each, label, colour in [(run, "with the penalty", style.BLUE), (free, "without", style.VERMILION)]:
        norm.semilogx(each.time[1:], each["representation/path_norm"][1:], color=colour, label=label)
    style.finish(norm, "The path norm", "t", "norm")
    return " against ".join(f"{each['representation/path_norm'][-1]:.2g}" for each in (run, free))


def plateau() -> str:
    run, count = example("plateau", {"output.frames": 200}), 3
    level = count / np.pi * (np.pi / 6 - count * np.arcsin(1 / (2 * count)))
    loss = side_by_side((run, "loss"), (run, "alignment"), (run, "overlaps"))[0]
    loss.axhline(level, label="closed form", **GUIDE)
    style.finish(loss, "Loss", "t", "L")
    misses = np.abs(run.diagnostics["loss"] / level - 1)
    on_it = run.time[misses < 1e-6]
    return (
        f"within 1e-6 of {level:.10f} from t = {on_it[0]:.3g} to {on_it[-1]:.3g}; at best {misses.min():.1e}"
    )


def spurious_minimum() -> str:
    run, sizes, seeds = example("spurious-minimum"), (8, 10, 15), 300
    over = {
        ("teacher.count", "data.dim", "particles.count"): [(k, k, k) for k in sizes],
        "seed": range(seeds),
    }
    sweep = rhoflow.sweep(ROOT / "examples/spurious-minimum.toml", over=over, output=False)
    overlaps, spectrum, outcomes = page.new_page(3)[1]
    run.plot("overlaps", ax=overlaps)
    found = run.curvature(count=36)
    spectrum.semilogy(np.arange(1, 37), found.least, "o", color=style.BLUE, ms=3)
    style.finish(spectrum, f"The Hessian: a {found.verdict}", "index", "eigenvalue")
    sweep.plot("outcomes", ax=outcomes)
    outcomes.plot(3 * [1e-3], [0.126, 0.346, 0.803], "kx", label="Safran and Shamir")
    style.finish(outcomes, f"Outcomes of {seeds} seeds", "final loss L", "share that ends at L or above")
    counts = (sweep.table["loss"].reshape(3, seeds) >= 1e-3).sum(axis=1)
    return (
        f"L = {run.diagnostics['loss'][-1]:.9f}, "
        f"eigenvalues {found.least[0]:.7f} to {found.greatest[0]:.6f}; "
        f"{counts} of {seeds} are spurious; {(sweep.table['status'] == 'stationary').sum()} at rest"
    )


def staircase() -> str:
    stairs = example("staircase", evenly(100, 200))
    parity = example("staircase", evenly(100, 50) | {"data.formula": "x1*x2*x3*x4"})
    loss, terms, alone = page.new_page(3)[1]
    for run, label, colour in [(stairs, "staircase", style.BLUE), (parity, "parity", style.VERMILION)]:
        loss.plot(run.time, run.diagnostics["loss"], color=colour, label=label)
    style.finish(loss, "Loss", "t", "L")
    for run, ax, title in [(stairs, terms, "Terms of the staircase"), (parity, alone, "The parity alone")]:
        run.plot("terms", ax=ax)
        style.finish(ax, title, "t", "coefficient in f")
    alone.set_ylim(terms.get_ylim())
    halves = stairs.time[np.argmax(stairs["terms/coefficient"] > 0.5, axis=0)]
    return (
        f"half learnt at t = {halves}; L ends at {stairs.diagnostics['loss'][-1]:.2g}; "
        f"the parity's coefficient stays under {np.abs(parity['terms/coefficient']).max():.2g}, "
        f"at L = {parity.diagnostics['loss'][-1]:.3f}"
    )


def staircase_limit() -> str:
    frames = evenly(30, 60)
    limit = limit_of("staircase-limit", 1e-4, frames)
    finite = {"data": {"dim": 100, "samples": 10_000, "test_samples": 0}, "particles.count": 200}
    run = example("staircase-limit", frames | finite)
    distance = page.draw([run, limit], ["loss", "terms", "distance"]).axes[2].lines[0].get_ydata()
    return f"{limit}; the run ends at {run.diagnostics['loss'][-1]:.4f}, and is within {np.max(distance):.2g}"


def escape() -> str:
    over = {"data.dim": [16, 64, 256, 1024]}
    sweep = rhoflow.sweep(ROOT / "examples/escape.toml", over=over, limit=True, accuracy=1e-2, output=False)
    page.draw(sweep, ["loss", "escape_time"], linear_time=True)
    return f"{sweep.table['escape_time']} ± {sweep.table['escape_time_error']}"


def two_gaussians() -> str:
    run = example("two-gaussians", evenly(25, 50))
    side_by_side((run, "loss"), (run, "norms"), (run, "fit"))
    right = np.sign(run.predict(run["data/test_inputs"])) == run["data/test_targets"]
    losses, radii = run.diagnostics["test_loss"], np.linalg.norm(run.inner[-1], axis=1)
    return (
        f"test loss {losses[0]:.3g} to {losses[-1]:.3g}; {right.sum()} of {len(right)} right; "
        f"{(radii < 0.5).sum()} radii under 0.5, "
        f"and the others' median is {np.median(radii[radii >= 0.5]):.2g}"
    )


def edge_of_stability() -> str:
    steps = (0.4, 0.6, 0.8)
    runs = [example("edge-of-stability", {"solver.step": step}) for step in steps]
    others = side_by_side((runs[1], "sharpness"), (runs[1], "loss"), columns=3)[0].figure.add_subplot(1, 3, 3)
    for step, run, (colour, _) in zip(steps, runs, style.LINES, strict=False):
        others.semilogx(run.time[1:], run["curvature/sharpness"][1:], color=colour, label=f"step {step}")
        others.axhline(2 / step, **GUIDE)
    style.finish(others, "Other steps, each with 2 / step", "t", "sharpness")
    shares = [run["curvature/sharpness"] * step / 2 for step, run in zip(steps, runs, strict=True)]
    return "; ".join(
        f"step {step}: from {share[0]:.2f}, up to {share.max():.2f}, after t = 1000 "
        f"{share[run.time > 1000].min():.3f} to {share[run.time > 1000].max():.3f}"
        for step, run, share in zip(steps, runs, shares, strict=True)
    )


def tanh_limit() -> str:
    quadrature = runpy.run_path(str(ROOT / "bench/tensor_product.py"))["Quadrature"]
    with tempfile.TemporaryDirectory() as folder:
        limit = rhoflow.limit(
            ROOT / "examples/tanh-limit.toml", accuracy=1e-4, output=Path(folder, "limit.h5")
        )
        with h5py.File(limit.path) as file:
            truth = quadrature(file).curves()["fresh_function"]
        figure = side_by_side((limit, "function"), (limit, "convergence"), columns=3)[0].figure
        values, bars = limit.estimate("fresh_function")
        x = limit["limit/fresh_points"][:, 0]
    order, ax = np.argsort(x), figure.add_subplot(1, 3, 3)
    ax.fill_between(
        x[order], -bars[-1, order], bars[-1, order], color=style.BLUE, alpha=0.25, label="95% bar"
    )
    ax.plot(x[order], (values - truth)[-1, order], color=style.BLUE, label="limit − quadrature")
    style.finish(ax, "Against the tensor product", "x1", "difference in f")
    misses = np.abs(values - truth)[1:]
    return f"{np.mean(misses <= bars[1:]):.1%} within the bars; rms {np.sqrt(np.mean(misses**2)):.1e}"


def own_model(script: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        runpy.run_path(str(script))


PICTURES: dict[str, Callable[[], str | None]] = {
    "front": front,
    "tutorial-limit": tutorial_limit,
    "tutorial-snapshots": tutorial_snapshots,
    "tutorial-balance": tutorial_balance,
    "overview": overview,
    "function": function,
    "classes": classes,
    "densities": densities,
    "orbits": orbits,
    "comparison": comparison,
    "experiments/narrow": narrow,
    "experiments/feature-learning": lambda: aligning("feature-learning"),
    "experiments/hermite": lambda: aligning("hermite"),
    "experiments/vanishing-decay": vanishing_decay,
    "experiments/path-penalty": path_penalty,
    "experiments/plateau": plateau,
    "experiments/spurious-minimum": spurious_minimum,
    "experiments/staircase": staircase,
    "experiments/staircase-limit": staircase_limit,
    "experiments/escape": escape,
    "experiments/two-gaussians": two_gaussians,
    "experiments/edge-of-stability": edge_of_stability,
    "experiments/tanh-limit": tanh_limit,
    **{f"own/{path.stem}": partial(own_model, path) for path in sorted(ROOT.glob("examples/own/*.py"))},
}


def shrink(path: Path) -> None:
    """To a palette of 256 colours, which takes about a third of the bytes."""
    Image.open(path).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main() -> None:
    for name, draw in PICTURES.items():
        if sys.argv[1:] and Path(name).name not in sys.argv[1:]:
            continue
        print(f"{name}: {draw() or 'drawn'}", flush=True)
        path = ROOT / f"docs/pictures/{name}.png"
        page.save(plt.gcf(), path, dpi=80)
        shrink(path)
        plt.close()


if __name__ == "__main__":
    main()
