"""Each check fails on a file that breaks its statement. Dissipation's turn is in tests/theory."""

import os

import h5py
import numpy as np
import pytest


def alter(path, dataset, index, change):
    with h5py.File(path, "r+") as file:
        file[dataset][index] = change(file[dataset][index])


def failed(checks):
    return {name for name, check in checks.items() if check.get("status") == "fail"}


def test_balance_fails_on_a_slightly_larger_outer_weight(shared_run, verify):
    path = shared_run("early")
    alter(path, "measure/outer", (3, 7), lambda outer: outer * (1 + 1e-9))
    checks = verify(path, status=1)
    assert failed(checks) == {"balance", "stored"}
    assert checks["balance"]["value"] == pytest.approx(1e-9, rel=1e-3)
    assert "particle 8" in checks["balance"]["reason"]


def test_balance_fails_if_the_imbalance_decays_at_the_papers_rate(shared_run, verify, frame):
    path = shared_run("unbalanced")
    first, last = frame(path, 0), frame(path)
    excess = (first.outer**2 - (first.inner**2).sum(1)) * np.exp(-0.05 * last.time)
    j = excess.argmax()
    alter(path, "measure/outer", (-1, j), lambda _: np.sqrt(last.inner[j] @ last.inner[j] + excess[j]))
    assert "balance" in failed(verify(path, status=1))


def test_signs_fails_on_a_particle_that_changes_species(shared_run, verify):
    path = shared_run("early")
    alter(path, "measure/outer", (4, 0), np.negative)
    checks = verify(path, status=1)
    assert (checks["signs"]["status"], checks["signs"]["value"]) == ("fail", 1)
    assert checks["balance"]["status"] == "pass"


def test_descent_fails_if_the_particles_go_back(shared_run, verify):
    path = shared_run("early")
    for dataset in ("measure/inner", "measure/outer"):
        alter(path, dataset, slice(4, 6), lambda frames: frames[::-1])
    assert failed(verify(path, status=1)) == {"descent", "stored"}


def test_descent_fails_on_a_clock_that_is_two_percent_out(shared_run, verify):
    path = shared_run("early")
    for dataset in ("time", "kernels/time"):
        alter(path, dataset, ..., lambda time: 0.98 * time)
    assert failed(verify(path, status=1)) == {"descent"}


def test_order_fails_if_the_outer_weights_are_too_small(shared_run, verify, frame):
    path = shared_run("early")
    alter(path, "measure/outer", 1, lambda outer: outer / 10)
    check, state = verify(path, status=1)["order"], frame(path, 1)
    inner, outer = (state.kernel(name, state.x, state.x) for name in ("K_inner", "K_outer"))
    assert check["status"] == "fail"
    assert check["value"] == pytest.approx(
        -np.linalg.eigvalsh(inner - outer)[0] / np.trace(inner + outer), 1e-3
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("narrow", {"projection", "residual"}),
        ("population", {"projection", "residual"}),
        ("decayed", {"ridge"}),
    ],
)
def test_the_checks_at_rest_fail_on_particles_that_are_a_little_too_large(shared_run, verify, name, expected):
    path = shared_run(name)
    verify(path, "--require", ",".join(expected))
    for dataset in ("measure/inner", "measure/outer"):
        alter(path, dataset, -1, lambda weights: weights * (1 + 1e-4))
    assert failed(verify(path, status=1)) - {"descent"} == expected | {"stationary", "stored"}


@pytest.mark.parametrize("index", [0, 5, -1])
def test_stored_fails_on_the_last_bit_of_the_smallest_particle(shared_run, verify, frame, index):
    path = shared_run("decayed")
    smallest = np.abs(frame(path, index).outer).argmin()
    alter(path, "measure/inner", (index, smallest, 0), lambda weight: np.nextafter(weight, 1))
    assert "checksum" in verify(path, status=1)["stored"]["reason"]


@pytest.mark.parametrize(
    "dataset",
    ["kernels/H", "kernels/K_eigenvalues", "diagnostics/speed", "field/V", "representation/kernel_drift"],
)
def test_stored_fails_on_a_record_that_is_off_in_its_eighth_digit(shared_run, verify, dataset):
    path = shared_run("early")
    alter(path, dataset, slice(2, None), lambda values: values * (1 + 1e-8))
    checks = verify(path, status=1)
    assert failed(checks) == {"stored"}
    assert dataset in checks["stored"]["reason"]


@pytest.mark.parametrize("name", ["narrow", "decayed", "population"])
def test_stored_passes_with_another_processors_arithmetic(rhoflow, shared_run, name):
    rhoflow("verify", shared_run(name), env=os.environ | {"OPENBLAS_CORETYPE": "Nehalem"})


def test_stored_allows_for_rounding_in_a_speed_that_is_nearly_zero(shared_run, verify):
    path = shared_run("narrow")
    alter(path, "diagnostics/speed", -1, lambda speed: speed + 1e-15)
    assert verify(path)["stored"]["value"] > 0


def test_a_particle_that_is_not_a_number_is_a_damaged_file(rhoflow, shared_run):
    path = shared_run("early")
    alter(path, "measure/inner", (2, 0, 0), lambda _: np.nan)
    assert "/measure" in rhoflow("verify", path, status=2).stderr
