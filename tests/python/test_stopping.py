"""Callbacks, Ctrl-C, progress and threads."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest

import rhoflow

ENDLESS = {"solver": {"method": "euler", "step": 1e-9, "until": 1e3}, "particles.count": 20}


def test_a_callback_sees_every_frame_on_the_callers_thread(small):
    seen = []
    run = rhoflow.run(small, callback=lambda frame: [seen.append((frame, threading.current_thread()))])
    assert {thread for _, thread in seen} == {threading.current_thread()}
    assert [frame.index for frame, _ in seen] == list(range(6))
    assert np.array_equal([frame.inner for frame, _ in seen], run.inner)
    assert [frame.loss for frame, _ in seen] == pytest.approx(run.diagnostics["loss"])


@pytest.mark.parametrize("last", [0, 2])
def test_a_run_that_a_callback_stops_resumes_to_the_same_bytes(small, finished, last):
    run = rhoflow.run(small, callback=lambda frame: frame.index == last)
    assert (run.status, len(run.time)) == ("interrupted", last + 1)
    assert rhoflow.resume(run).path.read_bytes() == finished.path.read_bytes()


def test_a_callbacks_exception_reaches_the_caller_and_loses_nothing(small, finished):
    with pytest.raises(ZeroDivisionError):
        rhoflow.run(small, output="a.h5", callback=lambda frame: 1 / (3 - frame.index))
    assert rhoflow.open("a.h5").status == "interrupted"
    assert rhoflow.run(small, output="a.h5", resume=True).path.read_bytes() == finished.path.read_bytes()


def test_a_callback_can_use_h5py_and_the_library(small, finished):
    def look(frame):
        with h5py.File(finished.path) as file:
            values.append(finished.predict(file["data/inputs"][:], time=frame.time))

    values = []
    rhoflow.run(small, callback=look)
    assert np.array(values) == pytest.approx(finished["function/train"])


def test_ctrl_c_stops_a_run_while_other_threads_go_on(capsys):
    def interrupt():
        while not Path("a.h5").exists():
            time.sleep(0.01)
        time.sleep(0.5)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    # A shell starts background jobs with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        rhoflow.run(ENDLESS, keys={"solver.max_seconds": 30}, output="a.h5", progress=True)
    signal.signal(signal.SIGINT, before)
    run = rhoflow.open("a.h5")
    assert run.status == "interrupted" and run.time[-1] > 0
    assert "] t = " in capsys.readouterr().err


def test_runs_in_several_threads_do_not_disturb_each_other(small, finished, capsys):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda k: rhoflow.run(small, output=f"{k}.h5", threads=k + 1), range(3)))
    assert {run.path.read_bytes() for run in runs} == {finished.path.read_bytes()}
    assert capsys.readouterr().err == ""
