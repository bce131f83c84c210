"""The catalogues as FITS or CSV, and the curves as two columns of text."""

from pathlib import Path

from phatz.exporting.tool_files import save
from phatz.public import Public, Track, write_catalogue


def export_plain(extension: str, public: Public, track: Track, folder: Path) -> None:
    for part, size in (("train", track.train_size), ("test", track.test_size)):
        if size:
            others = list(next(public.chunks(part, track)).columns)
            write_catalogue(folder / f"{part}.{extension}", public.chunks(part, track), others)
    for band, curve in zip(track.bands, public.filters(track.bands), strict=False):
        save(
            folder / "filters" / f"{band}.txt", curve.wavelength, curve.response, "wavelength/Angstrom response/photon"
        )
    for sed in public.seds("templates"):
        save(folder / "templates" / f"{sed.name}.txt", sed.wavelength, sed.flux, "wavelength/Angstrom f_lambda")
