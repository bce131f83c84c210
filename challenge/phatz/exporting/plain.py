"""The catalogues as FITS or CSV, and the curves as two columns of text."""

from pathlib import Path

from phatz.exporting.inputs import Inputs
from phatz.exporting.tool_files import save
from phatz.public import write_catalogue


def export_plain(extension: str, inputs: Inputs, folder: Path) -> None:
    for part, chunks in (("train", inputs.train), ("test", inputs.test)):
        if chunks:
            write_catalogue(folder / f"{part}.{extension}", chunks(), list(next(chunks()).columns))
    for band, curve in zip(inputs.bands, inputs.filters, strict=False):
        save(
            folder / "filters" / f"{band}.txt", curve.wavelength, curve.response, "wavelength/Angstrom response/photon"
        )
    for sed in inputs.templates:
        save(folder / "templates" / f"{sed.name}.txt", sed.wavelength, sed.flux, "wavelength/Angstrom f_lambda")
