"""Runs RAIL's kNN (pip install pz-rail-sklearn) with the settings in config.json, and leaves entry.hdf5 to submit.

For another of RAIL's estimators, change the two stages that are imported.
"""

import json
import os
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    if not find_spec("rail"):
        raise SystemExit("This Python lacks rail. Install it with: pip install pz-rail-sklearn")
    os.chdir(HERE)
    from rail.core.data import TableHandle
    from rail.estimation.algos.k_nearneigh import KNearNeighEstimator, KNearNeighInformer

    config = json.loads(Path("config.json").read_text())
    train, test = (TableHandle(name, path=f"{name}.hdf5") for name in ("train", "test"))
    model = KNearNeighInformer.make_stage(name="inform", model="model.pkl", **config).inform(train)
    KNearNeighEstimator.make_stage(name="estimate", model=model, id_col="id", **config).estimate(test)
    Path("output_estimate.hdf5").replace("entry.hdf5")
    print(f"Submit {HERE / 'entry.hdf5'}")


if __name__ == "__main__":
    main()
