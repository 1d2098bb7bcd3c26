"""Draws the pictures of flows in docs/gallery.md, and prints their figures.

python tests/cli/flow_pictures.py [NAME...]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from flows import studies
from flows.studies import Lab, slope
from matplotlib.colors import LogNorm

# Okabe and Ito's colours.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#999999"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--"}


def panels(count: int) -> Any:
    return plt.subplots(1, count, figsize=(3.9 * count, 3), layout="constrained")[1]


def quenching(lab: Lab) -> str:
    run, (losses, neurons) = lab("quenching", "output.frames=70"), panels(2)
    time, weights = run.time[1:], studies.neuron_weights(run)
    for group, colour, name in (("diagnostics", BLUE, "network"), ("linearised", ORANGE, "random features")):
        losses.loglog(time, run[f"{group}/test_loss"][1:], color=colour, label=f"{name}, test")
        losses.loglog(time, run[f"{group}/loss"][1:], ":", color=colour, label=f"{name}, training")
    losses.set(xlabel="t", ylabel="loss")
    losses.legend()
    active = weights[-1] > 0.01
    neurons.loglog(time, weights[1:, ~active], color=GREY, linewidth=0.5)
    neurons.loglog(time, weights[1:, active], color=RED)
    neurons.set(xlabel="t", ylabel="|θ| |Θ| of each neuron", ylim=(1e-5, 2))
    return (
        f"{active.sum()} neurons hold {weights[-1, active].sum() / weights[-1].sum():.3f} of the weight; "
        f"test loss {run['diagnostics/test_loss'][-1]:.2g} against {run['linearised/test_loss'][-1]:.2g}"
    )


def error_map(lab: Lab) -> str:
    widths, samples, axes = [4, 8, 16, 32, 64, 128, 256, 512], [10, 20, 40, 80, 160, 320], panels(2)
    maps = {name: studies.error_map(lab, name, widths, samples) for name in ("conventional", "mean-field")}
    for axis, (name, losses) in zip(axes, maps.items(), strict=True):
        image = axis.imshow(
            losses.T, origin="lower", norm=LogNorm(1e-9, 1e-2, clip=True), cmap="cividis", aspect="auto"
        )
        axis.set(title=name, xlabel="m", ylabel="n")
        axis.set_xticks(range(len(widths)), widths)
        axis.set_yticks(range(len(samples)), samples)
    plt.colorbar(image, ax=axes, label="test loss", extend="min")
    return "; ".join(
        f"{name} at n = 160: " + " ".join(f"{each:.1e}" for each in maps[name][:, 4]) for name in maps
    )


def lazy(lab: Lab) -> str:
    scales, axis = [10, 30, 100, 300, 1000, 3000], panels(1)
    found = studies.laziness(lab, scales, "particles.count=20000")
    labels = {"K": "drift of K", "K_outer": "drift of K_outer", "gap": "gap to the linearised f"}
    for (name, label), colour, marker in zip(labels.items(), (BLUE, ORANGE, GREEN), "os^", strict=True):
        axis.loglog(scales, found[name], marker + "-", color=colour, label=label)
    axis.loglog(scales, 0.5 * found["K_outer"][0] * scales[0] / np.array(scales), label="1/scale", **GUIDE)
    axis.set(xlabel="output scale")
    axis.legend()
    return ", ".join(f"{name}: slope {slope(scales, values):.2f}" for name, values in found.items())


def random_features(lab: Lab) -> str:
    run, (losses, errors) = lab("random-features"), panels(2)
    losses.loglog(run.time[1:], run["diagnostics/loss"][1:], ":", color=BLUE, label="training")
    losses.loglog(run.time[1:], run["diagnostics/test_loss"][1:], color=BLUE, label="test")
    losses.set(xlabel="t", ylabel="loss")
    losses.legend()
    found = studies.model_a_errors(run)
    errors.loglog(run.time[1:], found[1:], color=RED)
    errors.set(xlabel="t", ylabel="distance of θ from SciPy's expm")
    return f"at most {found.max():.1e}"


def barron(lab: Lab) -> str:
    widths, axis = [8, 32, 128, 512, 2048], panels(1)
    errors, constant = studies.approximation_errors(lab, widths, 24)
    axis.loglog(widths, errors, ".", color=BLUE, alpha=0.2)
    axis.loglog(widths, errors.mean(1), "o", color=BLUE, label="mean of 24 seeds")
    axis.loglog(widths, constant / np.array(widths), label=f"{constant:.3f}/m", **GUIDE)
    axis.set(xlabel="m", ylabel="E (f − f*)²")
    axis.legend()
    measured = np.mean(errors.T * widths)
    return f"slope {slope(widths, errors.mean(1)):.2f}; m × error {measured:.3f} for {constant:.3f}"


def margin(lab: Lab) -> str:
    run, (rise, plane) = lab("margin", "output.frames=120"), panels(2)
    margins, best = run["classification/normalised_margin"], lab.optimum("margin")["upper"]
    rise.semilogx(run.time[1:], margins[1:], color=BLUE)
    rise.axhline(best, label="the proved best at any width", **GUIDE)
    rise.set(xlabel="t", ylabel="normalised margin", ylim=(0, 1.1 * best))
    rise.legend(loc="lower right")
    grid = np.meshgrid(*2 * [np.linspace(-3.8, 3.8, 200)])
    f = run.f(run.weights[-1], np.c_[grid[0].ravel(), grid[1].ravel(), np.ones(200**2)])
    plane.contour(*grid, f.reshape(200, 200), [0], colors="black", linewidths=1)
    for sign, style, colour in ((1, "o", BLUE), (-1, "^", ORANGE)):
        plane.plot(*run["data/inputs"][run.y == sign, :2].T, style, color=colour, markersize=4)
    plane.set(xlabel="x₁", ylabel="x₂", aspect="equal")
    own = studies.best_margin(run)
    late = " ".join(
        f"{np.interp(power, np.log10(run.time[1:]), margins[1:]):.5f}" for power in (5, 10, 20, 40)
    )
    return f"{late} at t = 1e5, 1e10, 1e20, 1e40; best {own:.5f} here, {best:.5f} anywhere"


def optimum(lab: Lab) -> str:
    best, (whole, excess), figures = lab.optimum("optimum"), panels(2), []
    for scale, colour in ((0.01, BLUE), (1, GREEN), (10, ORANGE)):
        run = lab("optimum", f"particles.scale={scale}", "solver.check=false")
        time, objective = run.time[1:], run["diagnostics/objective"][1:]
        whole.loglog(time, objective, color=colour, label=f"particles.scale = {scale}")
        excess.loglog(time, objective / best["lower"] - 1, color=colour)
        figures.append(f"{objective[-1] / best['lower'] - 1:.2%} from {scale}")
    whole.axhline(best["lower"], label="J*, proved", **GUIDE)
    whole.set(xlabel="t", ylabel="J")
    whole.legend()
    excess.set(xlabel="t", ylabel="J/J* − 1")
    return f"J* from {best['lower']:.9f} to {best['upper']:.9f}, {best['neurons']} neurons; " + ", ".join(
        figures
    )


def convergence(lab: Lab) -> str:
    cases = [
        ("gradient-descent", "solver.step", [0.1, 0.03, 0.01, 0.003, 0.001, 0.0003]),
        ("blob", "flow.blob_width", [0.3, 0.1, 0.03, 0.01, 0.003, 0.001]),
    ]
    figures = []
    for axis, (example, key, values) in zip(panels(2), cases, strict=True):
        distances = studies.distances_from_flow(lab, example, key, values)
        axis.loglog(values, distances, "o-", color=BLUE)
        axis.loglog(values, 2 * distances[-1] * np.array(values) / values[-1], label="first order", **GUIDE)
        axis.set(xlabel=key, ylabel="distance of f from the flow's")
        axis.legend()
        figures.append(
            f"{example}: {distances[0]:.1e} to {distances[-1]:.1e}, slope {slope(values, distances):.2f}"
        )
    return "; ".join(figures)


def langevin(lab: Lab) -> str:
    run, (variances, shape) = lab("langevin"), panels(2)
    measured, predicted = studies.langevin_variances(run)
    variances.loglog(run.time[1:], predicted[1:], **GUIDE)
    for component, name, style, colour in ((0, "Θ₁", "o", BLUE), (2, "θ", "^", ORANGE)):
        variances.loglog(run.time[1:], measured[1:, component], style, color=colour, label=name, markersize=4)
    variances.set(xlabel="t", ylabel="mean square")
    variances.legend()
    points, variance = np.linspace(-0.9, 0.9, 61), predicted[-1, 0]
    shape.hist(run.weights[-1].ravel(), points, density=True, color=BLUE)
    shape.plot(
        points,
        np.exp(-(points**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance),
        color=ORANGE,
        label="N(0, T/κ)",
    )
    shape.set(xlabel="weight at t = 4", ylabel="density")
    shape.legend()
    return f"variance {measured[-1].mean():.5f} for {variance:.5f}"


def velocities(lab: Lab) -> str:
    bars, sampling = panels(2)
    errors = {
        name: studies.velocity_error(studies.one_step(lab, *keys))
        for name, keys in studies.VELOCITIES.items()
    }
    bars.semilogx(list(errors.values()), list(errors), "o", color=BLUE)
    bars.set(xlabel="distance from finite differences", xlim=(1e-11, 1e-6))
    samples = [100, 1000, 10_000, 100_000]
    distances = studies.sampling_errors(lab, samples)
    sampling.loglog(samples, distances, "o-", color=BLUE)
    sampling.loglog(
        samples, 2 * distances[0] * np.sqrt(samples[0] / np.array(samples)), label="1/√n", **GUIDE
    )
    sampling.set(xlabel="n", ylabel="distance of f from the population's")
    sampling.legend()
    span = f"{distances[0]:.1e} to {distances[-1]:.1e}, slope {slope(samples, distances):.2f}"
    return f"at most {max(errors.values()):.1e}; samples {span}"


PICTURES: list[Callable[[Lab], str]] = [
    quenching,
    error_map,
    lazy,
    random_features,
    barron,
    margin,
    optimum,
    convergence,
    langevin,
    velocities,
]


def main() -> None:
    plt.rcParams.update({"font.size": 9, "legend.frameon": False, "legend.fontsize": 8})
    for draw in PICTURES:
        name = draw.__name__.replace("_", "-")
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {draw(Lab(Path(folder)))}", flush=True)
        plt.savefig(studies.ROOT / f"docs/pictures/flows/{name}.png", dpi=90)
        plt.close()


if __name__ == "__main__":
    main()
