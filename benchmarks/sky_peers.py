"""Runs in the peers' own environment: `sky_peers.py JOB ARGUMENT...` prints its processor time and answer as JSON."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np


def _bin_means(x: Any, xp: Any, fp: Any, left: float = 0, right: float = 0) -> Any:
    """eazy-py's `interp_conserve`, without its loop over the bins, which takes minutes a template."""
    edges = np.r_[x[0], (x[1:] + x[:-1]) / 2, x[-1]]
    points = np.sort(np.r_[edges, xp[(xp > x[0]) & (xp < x[-1])]])
    values = np.interp(points, xp, fp, left, right)
    areas = np.diff(points) * (values[1:] + values[:-1]) / 2
    bins = np.searchsorted(edges[1:-1], points[:-1], side="right")
    return np.bincount(bins, areas, len(x)) / np.diff(edges)


def eazy(folder: str, eazy_data: str, templates: str, floor: str) -> dict[str, Any]:
    """On an export, with one of EAZY's own template sets and the error function of COSMOS2020.

    Leaves its likelihoods and best redshifts in fitted.npz. Its grid of model fluxes is kept, and is not timed.
    """
    os.chdir(folder)
    os.environ["EAZYCODE"] = eazy_data
    from eazy import utils
    from eazy.photoz import PhotoZ

    for name in ("sfhz", "fsps_full"):
        if not Path("templates", name).exists():
            Path("templates", name).symlink_to(Path(eazy_data, "templates", name))
    settings = {
        "TEMPLATES_FILE": f"templates/{templates}",
        "TEMP_ERR_FILE": f"{eazy_data}/templates/template_error_cosmos2020.txt",
        "TEMP_ERR_A2": 1,
        "SYS_ERR": float(floor),
        "Z_MIN": 0.01,
        "Z_STEP": 0.015,
        "Z_STEP_TYPE": 1,
        "ADD_CGM": "y",
    }
    kept = Path("fluxes.npy")
    fluxes = np.load(kept) if kept.exists() else None
    its_own = utils.interp_conserve
    utils.interp_conserve = _bin_means
    photoz = PhotoZ(
        "zphot.param", "zphot.translate", params=settings, load_prior=False, n_proc=-1, tempfilt_data=fluxes
    )
    ours = photoz.templates[0].integrate_filter(photoz.filters, z=1.0)
    utils.interp_conserve = its_own
    np.testing.assert_allclose(ours, photoz.templates[0].integrate_filter(photoz.filters, z=1.0), rtol=1e-6)
    np.save(kept, photoz.tempfilt.tempfilt)

    start = time.process_time()
    photoz.fit_catalog(n_proc=0, get_best_fit=False, prior=False, beta_prior=False)
    seconds = time.process_time() - start
    photoz.evaluate_zml(prior=False, beta_prior=False)
    np.savez("fitted.npz", ids=photoz.OBJID, grid=photoz.zgrid, log_likelihood=photoz.lnp, best=photoz.zml)
    return {"seconds": seconds, "objects": len(photoz.OBJID)}


def photerr(count: str) -> dict[str, Any]:
    """Adds LSST's noise to `count` objects in six bands."""
    import pandas as pd
    from photerr import LsstErrorModel

    rng = np.random.default_rng(0)
    model = LsstErrorModel()
    catalogue = pd.DataFrame(rng.uniform(22, 26, (int(count), 6)), columns=list("ugrizy"))
    times = []
    for _ in range(5):
        start = time.process_time()
        model(catalogue, random_state=rng)
        times.append(time.process_time() - start)
    depths = {band: float(depth) for band, depth in model.getLimitingMags().items()}
    return {"seconds": min(times), "depths": depths}


if __name__ == "__main__":
    job = {"eazy": eazy, "photerr": photerr}[sys.argv[1]]
    print("\n" + json.dumps(job(*sys.argv[2:])))
