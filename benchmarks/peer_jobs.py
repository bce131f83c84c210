"""Runs in the peers' own environment: `peer_jobs.py JOB ARGUMENT...` prints its time and its answer as JSON.

Each peer is imported and set up before its clock starts.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np


def rail_evaluate(pdfs: str, truth: str) -> dict[str, Any]:
    from rail.core.data import QPHandle, TableHandle
    from rail.evaluation.evaluator import OldEvaluator

    start = time.perf_counter()
    stage = OldEvaluator.make_stage(name="evaluate", zmin=0.0, zmax=3.0, nzbins=301, hdf5_groupname="")
    scores = stage.evaluate(QPHandle("pdfs", path=pdfs), TableHandle("truth", path=truth)).data
    return {
        "seconds": time.perf_counter() - start,
        "cde_loss": float(scores["CDE_stat"][0]),
        "pit_ks": float(scores["PIT_KS_stat"][0]),
    }


def qp_iterate(pdfs: str, truth: str) -> dict[str, Any]:
    """The same metrics as RAIL's evaluator, a chunk at a time."""
    import h5py
    import qp
    from qp.metrics import point_estimate_metric_classes as points
    from qp.metrics.pit import PIT
    from scipy import stats

    z, grid = h5py.File(truth)["redshift"][:], np.linspace(0, 3, 301)
    pits, modes, cde = [], [], 0.0
    for start, stop, chunk in qp.iterator(pdfs, chunk_size=10_000):
        pits.append(PIT(chunk, z[start:stop]).pit_samps)
        modes.append(np.squeeze(chunk.mode(grid=grid)))
        cde += qp.metrics.concrete_metric_classes.CDELossMetric(eval_grid=grid).evaluate(chunk, z[start:stop]) * (
            stop - start
        )
    for metric in (points.PointSigmaIQR, points.PointBias, points.PointOutlierRate, points.PointSigmaMAD):
        metric().evaluate(np.concatenate(modes), z)
    stats.cramervonmises(np.concatenate(pits), "uniform")
    return {"cde_loss": float(cde / len(z)), "pit_ks": float(stats.kstest(np.concatenate(pits), "uniform").statistic)}


def rail_best(pdfs: str) -> dict[str, Any]:
    import qp
    from rail.core.point_estimation import PointEstimationMixin

    ensemble, start = qp.read(pdfs), time.perf_counter()
    best = PointEstimationMixin()._calculate_best_point_estimate(ensemble, np.linspace(0, 3, 301))
    return {"seconds": time.perf_counter() - start, "z": np.ravel(best).tolist()}


def eazy_fits(folder: str, combined: str) -> dict[str, Any]:
    """All objects one template at a time, and the first few in combination."""
    os.chdir(folder)
    os.environ["EAZYCODE"] = folder
    from eazy.photoz import PhotoZ

    photoz = PhotoZ("zphot.param", "zphot.translate", load_prior=False)
    start = time.perf_counter()
    pdf = np.exp(photoz.fit_single_templates()[3]).sum(axis=0)
    answer = {
        "single": time.perf_counter() - start,
        "ids": photoz.OBJID.tolist(),
        "mean": (pdf @ photoz.zgrid / pdf.sum(axis=1)).tolist(),
    }
    rows, times = np.arange(int(combined)), []
    for processes in (0, os.cpu_count()):
        start = time.perf_counter()
        photoz.fit_catalog(idx=rows, n_proc=processes, get_best_fit=False, prior=False, beta_prior=False)
        times.append(time.perf_counter() - start)
    pdf = np.exp((photoz.chi2_fit[rows].min(axis=1, keepdims=True) - photoz.chi2_fit[rows]) / 2)
    return answer | {"combined": min(times), "combined_mean": (pdf @ photoz.zgrid / pdf.sum(axis=1)).tolist()}


def rail_estimate(folder: str, algorithm: str) -> dict[str, Any]:
    """RAIL's kNN or FlexZBoost with its defaults, on an export. Leaves output_<algorithm>.hdf5."""
    os.chdir(folder)
    from rail.core.data import TableHandle

    config = json.loads(Path("config.json").read_text())
    if algorithm == "knn":
        from rail.estimation.algos.k_nearneigh import KNearNeighEstimator as Estimator
        from rail.estimation.algos.k_nearneigh import KNearNeighInformer as Informer
    else:
        from rail.estimation.algos.flexzboost import FlexZBoostEstimator as Estimator
        from rail.estimation.algos.flexzboost import FlexZBoostInformer as Informer

        config["err_bands"] = [band.replace("mag_", "mag_err_") for band in config["bands"]]
    start = time.perf_counter()
    model = Informer.make_stage(name="inform", model=f"{algorithm}.pkl", **config).inform(
        TableHandle("train", path="train.hdf5")
    )
    trained = time.perf_counter()
    Estimator.make_stage(name=algorithm, model=model, id_col="id", **config).estimate(
        TableHandle("test", path="test.hdf5")
    )
    return {"train": trained - start, "estimate": time.perf_counter() - trained}


def speclite_grid(folder: str) -> dict[str, Any]:
    """The exported templates through the exported filters, at 401 redshifts, with no IGM."""
    from astropy import units
    from speclite.filters import FilterResponse, FilterSequence

    curves = [np.loadtxt(path).T for path in sorted(Path(folder, "filters").iterdir())]
    filters = FilterSequence(
        [
            FilterResponse(
                np.r_[w[0] - 0.01, w, w[-1] + 0.01] * units.AA,
                np.r_[0, r, 0],
                {"group_name": "ours", "band_name": f"b{n}"},
            )
            for n, (w, r) in enumerate(curves)
        ]
    )
    seds = [np.loadtxt(path).T for path in sorted(Path(folder, "templates").iterdir())]
    wavelength, z = np.geomspace(2500, 60_000, 12_000), np.linspace(0, 4, 401)
    start = time.perf_counter()
    spectra = np.array([np.interp(wavelength / (1 + z[:, None]), *sed, 0, 0) / (1 + z[:, None]) for sed in seds])
    maggies = filters.get_ab_maggies(spectra.reshape(-1, len(wavelength)), wavelength)
    return {
        "seconds": time.perf_counter() - start,
        "maggies": np.array([maggies[name] for name in filters.names]).T.tolist(),
    }


def photerr_noise(count: str) -> dict[str, Any]:
    import pandas as pd
    from photerr import LsstErrorModel

    rng, model = np.random.default_rng(), LsstErrorModel()
    catalogue, times = pd.DataFrame(rng.uniform(22, 26, (int(count), 6)), columns=list("ugrizy")), []
    for _ in range(3):
        start = time.perf_counter()
        model(catalogue, random_state=rng)
        times.append(time.perf_counter() - start)
    depths = model.getLimitingMags()
    return {"seconds": min(times), "depths": {band: float(depth) for band, depth in depths.items()}}


def qp_read(path: str, truth: str) -> dict[str, Any]:
    """What qp makes of one of phatz's files."""
    import qp

    ensemble, z = qp.read(path), np.load(truth)
    pit = [float(np.ravel(ensemble[row].cdf(value))[0]) for row, value in enumerate(z)]
    return {"ids": ensemble.ancil["id"].tolist(), "median": np.ravel(ensemble.ppf(0.5)).tolist(), "pit": pit}


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
