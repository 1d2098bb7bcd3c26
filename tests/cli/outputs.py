"""Looking at what a run has left."""

import json
import resource
import time

import h5py

ENDLESS = ["solver.method=euler", "solver.step=1e-6", "solver.until=1e6", "output.kernel_points=8"]


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def info(rhoflow, name="out.h5"):
    return json.loads(rhoflow("info", name, "--json").stdout)


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, item: found.update({name: item[()]} if isinstance(item, h5py.Dataset) else {})
        )
    del found["config"]
    return found


def limit_files_to(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}
