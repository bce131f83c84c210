"""A real Dask scheduler and two worker processes, on loopback."""

import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.running import runner
from support import ROOT, truth_of

distributed = pytest.importorskip("distributed")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return "127.0.0.1", server.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    host, port = free_address()
    address, dask = f"tcp://{host}:{port}", [sys.executable, "-m", "dask"]
    commands = [
        [*dask, "scheduler", "--host", host, "--port", str(port), "--no-dashboard", "--dashboard-address", f"{host}:0"]
    ]
    commands += [
        [
            *dask,
            "worker",
            address,
            "--host",
            host,
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address",
            f"{host}:0",
        ]
    ] * 2
    (tmp_path / "elsewhere").mkdir()
    processes = [
        subprocess.Popen(command, cwd=tmp_path / "elsewhere", stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_single_machine_result_though_a_worker_dies(cluster, tmp_path):
    address, workers = cluster
    folder = phatz.build("phat0", tmp_path / "challenge", seed=1, test=8 * runner.CHUNK, train=500)
    # The first worker to reach its second chunk kills itself.
    fatal = f"""
import contextlib, os
calls = []
def estimate(state, photometry):
    calls.append(1)
    if os.getpid() != {os.getpid()} and len(calls) == 2:
        with contextlib.suppress(FileExistsError):
            os.mkdir({str(tmp_path / "died")!r})
            os.kill(os.getpid(), 9)
    return method.estimate(state, photometry)
"""
    (code := tmp_path / "mine.py").write_text((ROOT / "reference_codes" / "knn.py").read_text("utf-8") + fatal, "utf-8")
    here = phatz.run(code, folder, tmp_path / "a.parquet")
    there = tmp_path / "b.hdf5"
    phatz.train(code, folder, tmp_path / "model")
    phatz.apply(tmp_path / "model", folder / "public" / "test.parquet", there, code=code, scheduler=address)
    assert {worker.poll() for worker in workers} == {-9, None}
    scores = [phatz.score(here, truth_of(folder)), phatz.score(there, truth_of(folder), scheduler=address)]
    np.testing.assert_allclose(*(frame.drop(columns="point").to_numpy(float) for frame in scores), rtol=1e-9)
    pd.testing.assert_frame_equal(phatz.summarize(here), phatz.summarize(here, scheduler=address))


def test_an_address_that_does_not_answer_is_refused(phat0, tmp_path):
    with pytest.raises(Refusal, match="No Dask scheduler answers"):
        phatz.run("fusion", phat0, tmp_path / "a.csv", scheduler="tcp://{}:{}".format(*free_address()))


def test_a_port_that_accepts_and_says_nothing_is_refused(phat0, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Refusal, match="No Dask scheduler answers"):
        phatz.run("knn", phat0, tmp_path / "a.csv", scheduler="tcp://{}:{}".format(*silent.getsockname()))
