"""Our files in the readers that people use."""

import json
import subprocess

import h5py
import numpy as np
import pytest
import xarray
from silx.io import nxdata
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOHDF import vtkHDFReader

import rhoflow

RUN_PLOTS = {"loss", "speed", "spectra", "kernel", "density_plus", "density_minus", "particles"}


@pytest.fixture
def bare(small):
    return rhoflow.run(small | {"output.kernel_points": 0, "data.dim": 1, "data.samples": np.inf})


def deep(small, keys, targets):
    rows = {"inputs": np.random.default_rng(0).normal(size=(9, 2)), "targets": targets}
    keys = small | {"particles.count": None, "solver.until": 0.1, "flow.activation": "tanh"} | keys
    return rhoflow.run(keys, **rows, test_inputs=rows["inputs"], test_targets=targets)


@pytest.fixture
def perceptron(small):
    return deep(small, {"network": {"hidden": [3, 4], "bias": 1}, "flow.loss": "softmax"}, list("abc") * 3)


@pytest.fixture
def resnet(small):
    keys = {"network": {"kind": "resnet", "blocks": 2}, "particles.count": 3}
    return deep(small, keys, np.eye(9, 2))


@pytest.fixture(params=["finished", "in_progress", "limit", "orbits", "bare", "perceptron", "resnet"])
def output(request):
    return request.getfixturevalue(request.param)


def test_h5dump_reads_everything(output):
    done = subprocess.run(["h5dump", output.path], capture_output=True, text=True, check=True)
    assert done.stderr == "" and "DIMENSION_LIST" in done.stdout


def test_every_dataset_has_a_description_and_a_scale_on_each_axis(output):
    with h5py.File(output.path) as file:
        for name in output:
            dataset = file[name]
            assert dataset.attrs["description"]
            for axis, length in zip([] if dataset.is_scale else dataset.dims, dataset.shape, strict=False):
                assert len(axis[0]) == length and h5py.h5ds.is_attached(
                    dataset.id, axis[0].id, axis._dimension
                )


def test_silx_accepts_every_plot_and_opens_on_the_loss(output):
    with h5py.File(output.path) as file:
        for plot in file["plots"].values():
            assert nxdata.NXdata(plot).issues == []
        default = nxdata.get_default(file)
        assert default.signal_name == "loss" and default.axes_names == ["time"]
        assert default.plot_style.signal_scale_type == "log"
        assert list(default.plot_style.axes_scale_types) == ["log"]
        assert json.loads(default.group.attrs["SILX_style"])["axes_scale_type"] == ["log"]


def test_a_file_has_the_plots_that_it_has_data_for(finished, bare, limit):
    for output, names in [(finished, RUN_PLOTS), (bare, RUN_PLOTS - {"spectra", "kernel"})]:
        with h5py.File(output.path) as file:
            assert set(file["plots"]) == names
            assert nxdata.NXdata(file["plots/particles"]).is_x_y_value_scatter
    with h5py.File(limit.path) as file:
        plot = nxdata.get_default(file)
        # NeXus would take these for standard deviations.
        assert plot.errors is None and "K_eigenvalues_errors" not in file["plots/spectra"]
        assert np.array_equal(plot.auxiliary_signals[0], limit.loss_error)


def test_a_limit_shows_its_two_measures(orbits):
    with h5py.File(orbits.path) as file:
        assert set(file["plots"]) == RUN_PLOTS | {"convergence"}
        assert nxdata.NXdata(file["plots/convergence"]).axes_names == ["width"]
        for name, sign in [("plus", 1), ("minus", -1)]:
            plot = nxdata.NXdata(file[f"plots/density_{name}"])
            weight = (orbits.inner**2).sum(axis=2) @ (orbits.mass * (orbits.sign == sign))
            assert np.array_equal(plot.axes[1], orbits["density/angle"])
            assert plot.signal[()].mean(axis=1) * 2 * np.pi == pytest.approx(weight, rel=1e-3)
    with xarray.open_datatree(orbits.path, engine="h5netcdf") as tree:
        assert tree["measure/inner"].sel(time=2).dims == ("particle", "orbit_component")


def test_a_deep_file_has_plots_by_layer(perceptron):
    with h5py.File(perceptron.path) as file:
        by_layer = {"layer_spectra", "feature_spectra", "movement"}
        assert set(file["plots"]) == {"loss", "speed", "accuracy", "spectra", "kernel"} | by_layer
        assert nxdata.NXdata(file["plots/spectra"]).auxiliary_signals_names == []
        assert nxdata.NXdata(file["plots/accuracy"]).auxiliary_signals_names == ["test_accuracy"]
        assert nxdata.NXdata(file["plots/layer_spectra"]).signal.shape == (5, 3, 9)


def test_thinned_weights_go_by_kernel_frame(small):
    keys = {"network.hidden": [500, 500], "solver.method": "euler", "solver.step": 0.05}
    run = deep(small, keys | {"output.kernel_frames": 2}, np.arange(9.0) % 4)
    with xarray.open_dataset(run.path, group="layers/2", engine="h5netcdf") as layer:
        assert layer.weights.sizes == {"kernel_frame": 2, "neuron_2": 500, "neuron_1": 500}


def test_xarray_names_every_axis(output):
    with xarray.open_datatree(output.path, engine="h5netcdf") as tree:
        axes = {axis for node in tree.load().subtree for axis in node.dims}
    assert {"time", "component"} <= axes and not any("phony" in axis for axis in axes)


def test_xarray_selects_by_time_and_keeps_the_kernels_times_apart(finished):
    with xarray.open_datatree(finished.path, engine="h5netcdf") as tree:
        assert tree["measure/inner"].dims == ("time", "particle", "component")
        assert np.array_equal(tree["measure/inner"].sel(time=2), finished.inner[-1])
    with xarray.open_dataset(finished.path, group="kernels", engine="h5netcdf") as kernels:
        assert kernels.K_eigenvalues.sizes == {"frame": 6, "eigenvalue": 12}
        assert kernels.time.sizes == {"kernel_frame": 5}
        assert np.array_equal(kernels.swap_dims(kernel_frame="time").K.sel(time=2), finished.kernel("K"))


def test_the_density_has_the_particles_weight_and_mean_direction(finished):
    plane, angles = finished["density/plane"], finished["density/angle"]
    assert plane @ plane.T == pytest.approx(np.eye(2))
    assert np.linalg.norm(plane @ finished.teacher.inner[:2].T, axis=0) == pytest.approx([1, 1])
    places = finished.inner @ plane.T @ [1, 1j]
    for name, members in [("plus", finished.outer > 0), ("minus", finished.outer < 0)]:
        shares, weights = (
            finished[f"density/{name}"] * (angles[1] - angles[0]),
            members * finished.mass * np.abs(places),
        )
        assert shares.sum(axis=1) == pytest.approx((weights * np.abs(places)).sum(axis=1))
        assert shares @ np.exp(1j * angles) == pytest.approx((weights * places).sum(axis=1), abs=1e-3)


def test_the_scatter_shows_the_last_frame_after_a_resize(small):
    run = rhoflow.run(small, callback=lambda frame: frame.index == 3)
    assert np.column_stack([run["latest/x"], run["latest/y"]]) == pytest.approx(
        run.inner[3] @ run["density/plane"].T
    )
    assert np.array_equal(run["latest/outer"], run.outer[3])


@pytest.mark.parametrize("dim", [2, 5])
def test_vtk_reads_every_frame(program, small, dim):
    run = rhoflow.run(small | {"data.dim": dim})
    program("export", run.path, "a.vtkhdf")
    reader = vtkHDFReader()
    reader.SetFileName("a.vtkhdf")
    reader.UpdateInformation()
    assert reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS()) == tuple(
        run.time
    )
    for frame, time in enumerate(run.time):
        reader.UpdateTimeStep(time)
        cloud = reader.GetOutput()
        points, data = vtk_to_numpy(cloud.GetPoints().GetData()), cloud.GetPointData()
        assert cloud.GetNumberOfVerts() == 20
        assert points[:, :2] == pytest.approx(run.inner[frame] @ run["density/plane"].T)
        norms = np.linalg.norm(run.inner[frame], axis=1)
        for name, values in {
            "outer": run.outer[frame],
            "mass": run.mass,
            "sign": run.sign,
            "norm": norms,
        }.items():
            assert vtk_to_numpy(data.GetArray(name)) == pytest.approx(values)


def test_a_series_takes_no_time(finished):
    with pytest.raises(rhoflow.InputError, match="it holds every frame"):
        finished.export("a.vtkhdf", time=1)
