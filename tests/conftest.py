"""Runs the built program as a user would. RHOFLOW_PROGRAM names another build of it."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


class Program:
    """`rhoflow("run", ...)` in a scratch folder; asserts the exit status."""

    path = Path(os.environ.get("RHOFLOW_PROGRAM", ROOT / "build/rhoflow")).resolve()

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, words)],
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
            [self.path, *map(str, words)], cwd=self.folder, stderr=subprocess.PIPE, text=True, **options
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
def root():
    return ROOT


@pytest.fixture
def real_data():
    """The folder with MNIST's test set and Auto MPG, which the repository does not hold."""
    folder = Path(os.environ.get("RHOFLOW_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("set RHOFLOW_DATA to a folder with auto-mpg.csv and MNIST's t10k files")
    return folder
