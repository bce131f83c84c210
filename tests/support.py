"""What several test files use."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from phatz.cli import app

ROOT = Path(__file__).parents[1]
GRID = np.linspace(0, 3, 301)
PHATZ = [sys.executable, "-m", "phatz"]


def shared(name):
    """A reference file that lies beside the checkout. The test is skipped without it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"{name} is not here")
    return path


def downloaded(name):
    path = Path(os.environ.get("PHATZ_DATA", "nowhere")) / name
    if not path.exists():
        pytest.skip(f"PHATZ_DATA does not have {name}")
    return path


def cli(*words, status=0, cwd=None, env=None):
    done = subprocess.run(
        [*PHATZ, *map(str, words)], capture_output=True, text=True, cwd=cwd, env=os.environ | (env or {})
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def command(*words):
    """What a command prints, run in this process, which is far quicker. A `Refusal` is raised."""
    printed = io.StringIO()
    with redirect_stdout(printed):
        app(list(map(str, words)), prog_name="phatz", standalone_mode=False)
    return printed.getvalue()


def gaussian_pdfs(count, seed=0, widen=1.0):
    """A result of Gaussians on `GRID`, and a truth drawn from them before they were widened."""
    rng = np.random.default_rng(seed)
    ids, centre, width = (
        rng.permutation(10 * count)[:count],
        rng.uniform(0.6, 2.2, count),
        rng.uniform(0.04, 0.12, count),
    )
    truth = pd.DataFrame({"id": ids, "redshift": rng.normal(centre, width)})
    return {"id": ids, "pdf": np.exp(-0.5 * ((GRID - centre[:, None]) / (widen * width[:, None])) ** 2)}, truth


def truth_of(challenge, name="truth.parquet"):
    return pd.read_parquet(challenge / "private" / name)


def entry(challenge, path, noise=0.02, seed=0):
    """A point file: the truth, with noise."""
    truth = truth_of(challenge)
    z = truth.redshift + np.random.default_rng(seed).normal(0, noise, len(truth)) * (1 + truth.redshift)
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"id": truth.id, "z_phot": z}).to_csv(path, index=False)
    return path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
