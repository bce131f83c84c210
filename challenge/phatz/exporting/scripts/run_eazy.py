"""Runs eazy-py (pip install eazy) with the settings in zphot.param, and leaves entry.fits to submit."""

import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from astropy.table import Table

HERE = Path(__file__).resolve().parent


def main() -> None:
    if not find_spec("eazy"):
        raise SystemExit("This Python lacks eazy. Install it with: pip install eazy")
    os.chdir(HERE)
    os.environ["EAZYCODE"] = str(HERE)
    from eazy.photoz import PhotoZ

    photoz = PhotoZ("zphot.param", "zphot.translate", load_prior=False)
    entry = Table({"id": photoz.OBJID})
    # fit_catalog always combines the templates, whatever TEMPLATE_COMBOS says.
    if photoz.param["TEMPLATE_COMBOS"] == 1:
        entry["pdf"] = np.exp(photoz.fit_single_templates()[3]).sum(axis=0)
    else:
        photoz.fit_catalog(n_proc=os.cpu_count(), prior=False, beta_prior=False)
        entry["z_phot"] = photoz.zbest
        entry["pdf"] = np.exp(photoz.lnp) * (photoz.zbest >= 0)[:, None]
    entry.meta["ZGRID"] = str(photoz.zgrid.astype(float).round(6).tolist())
    entry.write("entry.fits", overwrite=True)
    print(f"Submit {HERE / 'entry.fits'}")


if __name__ == "__main__":
    main()
