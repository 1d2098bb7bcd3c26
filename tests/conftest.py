"""Runs the built program as a user would. RHOFLOW_PROGRAM names another build of it."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


class Program:
    """`rhoflow("run", ...)` in a scratch folder; asserts the exit status."""

    path = Path(os.environ.get("RHOFLOW_PROGRAM", ROOT / "build/rhoflow")).resolve()

    def __init__(self, folder, launcher=()):
        self.folder, self.launcher = folder, launcher

    def on(self, ranks):
        """The same, under mpirun on this machine alone."""
        settings = {"pml": "ob1", "btl": "self,vader", "mpi_yield_when_idle": "1"}
        # Open MPI 5 has no such timeout, and refuses the loopback interface on a machine that has another.
        if ") 4." in subprocess.check_output(["mpirun", "--version"], text=True):
            settings |= {"oob_tcp_if_include": "lo", "odls_base_sigkill_timeout": "0"}
        options = [word for setting in settings.items() for word in ("--mca", *setting)]
        options += ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        options += ["-x", "LSAN_OPTIONS=detect_leaks=0"]  # Open MPI leaks, which a sanitizer would report.
        return type(self)(self.folder, ["mpirun", *options, "-n", str(ranks)])

    def __call__(self, *words, status=0, **options):
        done = subprocess.run(
            [*self.launcher, self.path, *map(str, words)],
            stdin=subprocess.DEVNULL,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *words, **options):
        return subprocess.Popen(
            [*self.launcher, self.path, *map(str, words)],
            stdin=subprocess.DEVNULL,
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def run(self, *settings, case=None, output="out.h5", status=0):
        """Runs one of tests/cases, or else the default run, with `key=value` overrides. Returns the file."""
        self(*self.run_words(*settings, case=case, output=output), status=status)
        return self.folder / output

    def run_words(self, *settings, case=None, output="out.h5"):
        run_file = ROOT / "tests/cases" / case / "run.toml" if case else self.folder / "defaults.toml"
        if not case:
            run_file.touch()
        return ["run", run_file, "-o", output, *(word for each in settings for word in ("--set", each))]


@pytest.fixture
def rhoflow(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def with_mpi(rhoflow):
    if b"libmpi" not in rhoflow.path.read_bytes():
        pytest.skip("this build has no MPI")


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def real_data():
    """The folder with MNIST's test set and Auto MPG, which the repository does not hold."""
    if "RHOFLOW_DATA" not in os.environ:
        pytest.skip("set RHOFLOW_DATA to a folder with auto-mpg.csv and MNIST's t10k files")
    return (ROOT / os.environ["RHOFLOW_DATA"]).resolve()
