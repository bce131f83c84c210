"""Runs in the peers' own environment: `rate_peers.py JOB FOLDER` prints its times as JSON.

The folder is an export. The times are by the clock and of the processor, and leave out the peer's set-up.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np


def _now() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def lephare() -> np.ndarray:
    """For all but the first ten objects. Leaves entry.fits."""
    Path("work").mkdir()
    # LePhare reads these as it is imported.
    os.environ.update(LEPHAREDIR=str(Path.cwd() / "lephare-data"), LEPHAREWORK=str(Path.cwd() / "work"))
    import lephare
    from astropy.table import Table

    lines = [line for line in Path("zphot.para").read_text().splitlines() if line.strip() and not line.startswith("#")]
    config = lephare.default_cosmos_config | dict(line.split(maxsplit=1) for line in lines)
    config.update(EB_V="0", MOD_EXTINC="0,0")
    lephare.prepare(config, star_config=None, qso_config=None)
    catalogue = Table.read(config["CAT_IN"], format="ascii.commented_header")
    catalogue["context"] = 0
    catalogue["zspec"] = -99.0
    catalogue["string_input"] = "-"
    times = []
    for objects in (catalogue[:10], catalogue):
        Path("entry.fits").unlink(missing_ok=True)
        start = _now()
        lephare.process(config, objects, filename="entry.fits")
        times.append(_now() - start)
    return times[1] - times[0]


def bpz() -> np.ndarray:
    """RAIL's, with its own eight templates, prior and LSST curves, from file to file. Leaves output_bpz.hdf5."""
    from rail.core.data import TableHandle
    from rail.estimation.algos.bpz_lite import BPZliteEstimator
    from rail.utils.path_utils import RAILDIR

    # It keeps its model fluxes among its data, so it is given a copy.
    data = Path(shutil.copytree(Path(RAILDIR, "rail/examples_data/estimation_data/data"), "bpz-data")).absolute()
    config = json.loads(Path("config.json").read_text())
    config.update(bpz_ref_data_path=str(data), model=str(data / "CWW_HDFN_prior.pkl"), id_col="id")
    stage = BPZliteEstimator.make_stage(name="bpz", **config)
    stage._load_templates()
    start = _now()
    stage.estimate(TableHandle("test", path="test.hdf5"))
    return _now() - start


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    print("\n" + json.dumps(globals()[sys.argv[1]]().tolist()))
