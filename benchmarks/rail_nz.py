"""Runs in the peers' environment: `rail_nz.py FOLDER` prints RAIL's mean of each bin, and its times, as JSON.

The folder has train.hdf5, and for each bin test-N.hdf5 and pdfs-N.npz. Times are of the processor, without imports.
The SOM needs somoclu's binary. Its installer silently leaves that out if it finds nvcc on the PATH and no cuBLAS.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import qp
from rail.core.data import QPHandle, TableHandle
from rail.estimation.algos.naive_stack import NaiveStackSummarizer
from rail.estimation.algos.nz_dir import NZDirInformer, NZDirSummarizer
from rail.estimation.algos.somoclu_som import SOMocluInformer, SOMocluSummarizer

GRID = {"zmin": 0.0, "zmax": 4.0}
#: One chunk is RAIL's quickest.
SHARED = {"hdf5_groupname": "", "chunk_size": 10**6}


def mean(stage: str) -> float:
    ensemble = qp.read(f"single_NZ_{stage}.hdf5")
    z = np.linspace(0, 4, 4001)
    return float(np.average(z, weights=np.ravel(ensemble.pdf(z))))


def stack(bins: range) -> list[float]:
    for index in bins:
        given = np.load(f"pdfs-{index}.npz")
        ensemble = qp.Ensemble(qp.interp, data={"xvals": given["grid"], "yvals": given["pdfs"]})
        ensemble.write_to(f"pdfs-{index}.hdf5")
        stage = NaiveStackSummarizer.make_stage(name=f"stack{index}", n_samples=2, nzbins=201, chunk_size=10**6, **GRID)
        stage.summarize(QPHandle(f"pdfs{index}", path=f"pdfs-{index}.hdf5"))
    return [mean(f"stack{index}") for index in bins]


def direct(bins: range) -> list[float]:
    informer = NZDirInformer.make_stage(name="inform_dir", model="dir.pkl", hdf5_groupname="")
    model = informer.inform(TableHandle("train_dir", path="train.hdf5"))
    for index in bins:
        stage = NZDirSummarizer.make_stage(name=f"dir{index}", model=model, nzbins=200, **GRID, **SHARED)
        stage.estimate(TableHandle(f"test_dir{index}", path=f"test-{index}.hdf5"))
    return [mean(f"dir{index}") for index in bins]


def som(bins: range) -> list[float]:
    informer = SOMocluInformer.make_stage(name="inform_som", model="som.pkl", hdf5_groupname="")
    model = informer.inform(TableHandle("sample", path="sample.hdf5"))
    for index in bins:
        stage = SOMocluSummarizer.make_stage(
            name=f"som{index}", model=model, spec_groupname="", nzbins=200, **GRID, **SHARED
        )
        test = TableHandle(f"test_som{index}", path=f"test-{index}.hdf5")
        stage.summarize(test, TableHandle(f"train_som{index}", path="train.hdf5"))
    return [mean(f"som{index}") for index in bins]


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    bins = range(len(list(Path().glob("test-*.hdf5"))))
    answers = {}
    for name, method in (("stack", stack), ("DIR", direct), ("SOM", som)):
        start = time.process_time()
        answers[name] = {"means": method(bins), "seconds": time.process_time() - start}
    print(json.dumps(answers))
