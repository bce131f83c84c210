"""Runs LePhare (pip install lephare) with the settings in zphot.para, and leaves entry.fits to submit."""

import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from astropy.table import Table

HERE = Path(__file__).resolve().parent


def main() -> None:
    if not find_spec("lephare"):
        raise SystemExit("This Python lacks lephare. Install it with: pip install lephare")
    os.chdir(HERE)
    (HERE / "work").mkdir(exist_ok=True)
    # LePhare reads these as it is imported.
    os.environ.update(LEPHAREDIR=str(HERE / "lephare-data"), LEPHAREWORK=str(HERE / "work"))
    import lephare

    lines = [line for line in Path("zphot.para").read_text().splitlines() if line.strip() and not line.startswith("#")]
    config = lephare.default_cosmos_config | dict(line.split(maxsplit=1) for line in lines)
    lephare.prepare(config, star_config=None, qso_config=None)
    catalogue = Table.read(config["CAT_IN"], format="ascii.commented_header")
    catalogue["context"], catalogue["zspec"], catalogue["string_input"] = 0, -99.0, np.full(len(catalogue), "-")
    lephare.process(config, catalogue, filename="entry.fits")
    print(f"Submit {HERE / 'entry.fits'}")


if __name__ == "__main__":
    main()
