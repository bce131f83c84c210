"""A working folder for eazy-py, which then needs no download."""

from pathlib import Path

import numpy as np

from phatz.exporting.inputs import Inputs
from phatz.exporting.tool_files import copy_script, curves_and_templates, save, write_settings, write_text_catalogue
from phatz.photometry.magnitudes import ZERO_POINT


def export_eazy(inputs: Inputs, folder: Path) -> None:
    filters, seds = curves_and_templates(inputs, "eazy-py")
    with (folder / "FILTER.RES").open("w", encoding="utf-8") as file:
        for band, curve in zip(inputs.bands, filters, strict=True):
            file.write(f"{len(curve.wavelength)} {band} lambda_c= {curve.centre:.4e}\n")
            np.savetxt(
                file, np.c_[np.arange(len(curve.wavelength)) + 1, curve.wavelength, curve.response], "%d %.8g %.8g"
            )
    for number, sed in enumerate(seds, 1):
        save(folder / "templates" / f"{number}.dat", sed.wavelength, sed.flux, "wave flux")
    listed = "".join(f"{number} templates/{number}.dat 1.0\n" for number in range(1, len(seds) + 1))
    (folder / "templates" / "templates.param").write_text(listed, "utf-8")
    save(folder / "templates" / "error.dat", np.geomspace(10, 1e8, 20), np.ones(20))
    names = [f"{kind}_{band}" for band in inputs.bands for kind in "fe"]
    write_text_catalogue(folder / "test.cat", inputs, names, 1.0)
    translation = (f"f_{band} F{number}\ne_{band} E{number}\n" for number, band in enumerate(inputs.bands, 1))
    (folder / "zphot.translate").write_text("".join(translation), "utf-8")

    exact = inputs.exact_templates
    settings = {
        "CATALOG_FILE": "test.cat",
        "FILTERS_RES": "FILTER.RES",
        "TEMPLATES_FILE": "templates/templates.param",
        "TEMPLATE_COMBOS": 1 if exact else "a",
        "TEMP_ERR_FILE": "templates/error.dat",
        "TEMP_ERR_A2": 0 if exact else 0.05,
        "SYS_ERR": 0,
        "APPLY_PRIOR": "n",
        "PRIOR_FILTER": 1,
        "PRIOR_ABZP": ZERO_POINT,
        "N_MIN_COLORS": min(2, len(filters)),
        "Z_MIN": inputs.redshift_range[0],
        "Z_MAX": inputs.redshift_range[1],
        "Z_STEP": inputs.redshift_step,
        "Z_STEP_TYPE": 0,
        "ADD_CGM": "n",
        "MAIN_OUTPUT_FILE": "eazy",
    }
    write_settings(folder / "zphot.param", settings)
    copy_script("eazy", folder)
