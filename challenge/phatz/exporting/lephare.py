"""A whole LEPHAREDIR, so that LePhare needs no download."""

from pathlib import Path

import numpy as np

from phatz.exporting.inputs import Inputs
from phatz.exporting.tool_files import copy_script, curves_and_templates, save, write_settings, write_text_catalogue
from phatz.photometry.dust import calzetti
from phatz.photometry.igm import madau

#: LePhare reads fluxes in erg/s/cm²/Hz.
CGS = 1e-29
#: Its output columns: name, type, and the attribute that it takes each from. It adds the PDFs itself.
OUTPUTS = [
    ("IDENT", "str", "spec"),
    ("Z_BEST", "float", "zgmin[0]"),
    ("CHI_BEST", "float", "chimin[0]"),
    ("MOD_BEST", "int", "imasmin[0]"),
]


def export_lephare(inputs: Inputs, folder: Path) -> None:
    data = folder / "lephare-data"
    filters, seds = curves_and_templates(inputs, "LePhare")
    for index, (band, curve) in enumerate(zip(inputs.bands, filters, strict=True)):
        save(data / "filt" / f"{index}-{band}.pb", curve.wavelength, curve.response, band)
    for index, sed in enumerate(seds):
        save(data / "sed" / "GAL" / f"{index}.sed", sed.wavelength, sed.flux, sed.name)
    (data / "sed" / "GAL" / "templates.list").write_text(
        "".join(f"{index}.sed\n" for index in range(len(seds))), "utf-8"
    )
    _write_physics(data)
    (data / "alloutputkeys.txt").write_text("".join(" ".join(row) + "\n" for row in OUTPUTS), "utf-8")
    (folder / "output.para").write_text("".join(f"{row[0]}\n" for row in OUTPUTS), "utf-8")
    write_text_catalogue(folder / "test.in", inputs, [f"{k}_{band}" for band in inputs.bands for k in "fe"], CGS)

    exact = inputs.exact_templates
    count = len(inputs.bands)
    settings = {
        "FILTER_LIST": ",".join(f"{index}-{band}.pb" for index, band in enumerate(inputs.bands)),
        "TRANS_TYPE": 1,
        "FILTER_CALIB": 0,
        "FILTER_FILE": "filters",
        "GAL_SED": "sed/GAL/templates.list",
        "GAL_LIB": "TEMPLATES",
        "GAL_LIB_IN": "TEMPLATES",
        "GAL_LIB_OUT": "MODELS",
        "ZPHOTLIB": "MODELS",
        "PARA_OUT": "output.para",
        "CAT_IN": "test.in",
        "CAT_FMT": "MEME",
        "INP_TYPE": "F",
        "Z_STEP": f"{inputs.redshift_step:g},{inputs.redshift_range[0]:g},{inputs.redshift_range[1]:g}",
        "EXTINC_LAW": "calzetti.dat",
        "EB_V": "0" if exact else "0,0.1,0.2,0.3",
        "MOD_EXTINC": "0,0" if exact else f"1,{len(seds)}",
        "EM_LINES": "NO",
        "ERR_SCALE": ",".join(["0" if exact else "0.05"] * count),
        "ERR_FACTOR": 1,
        "MAG_ABS": "0,0",
        "MAG_REF": 1,
        "MABS_REF": 1,
        "MABS_CONTEXT": 0,
        "MABS_METHOD": 0,
        "RF_COLORS": "-1,-1,-1,-1",
        "ADAPT_BAND": 1,
        "AUTO_ADAPT": "NO",
        "Z_INTERP": "YES",
    }
    write_settings(folder / "zphot.para", settings)
    copy_script("lephare", folder)


def _write_physics(data: Path) -> None:
    """The tables that LePhare opens on every run."""
    rest = np.arange(17.0, 1216)
    names = [f"tau{tenths:02d}.out" for tenths in range(81)]
    for name, row in zip(names, madau(rest, np.arange(81) / 10), strict=True):
        save(data / "opa" / name, rest, row)
    (data / "opa" / "OPACITY.dat").write_text(
        "".join(f"{i / 10:.1f} {name}\n" for i, name in enumerate(names)), "utf-8"
    )
    wavelength = np.geomspace(100, 1e6, 1000)
    # Dust emission is not used, but an empty list crashes LePhare.
    save(data / "sed" / "GAL" / "BETHERMIN12" / "none.dat", wavelength, 0 * wavelength)
    (data / "sed" / "GAL" / "BETHERMIN12" / "BETHERMIN12_MOD.list").write_text(
        "BETHERMIN12/none.dat LW 0.01\n", "utf-8"
    )
    for name in ("calzetti.dat", "MW_seaton.dat"):
        save(data / "ext" / name, wavelength, calzetti(wavelength), "Calzetti's law")
    for name, temperature in (("VegaLCB.sed", 9600), ("SunLCB.sed", 5772), ("BD+17o4708.sed", 6100)):
        planck = wavelength**-5 / np.expm1(1.4388e8 / (wavelength * temperature))
        save(
            data / "vega" / name,
            wavelength,
            1e-8 * planck / planck.max(),
            "A black body: redshifts from AB fluxes do not use it",
        )
