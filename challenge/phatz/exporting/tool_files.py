"""The kinds of file that other tools read: curves, text catalogues, settings, and a script to run."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal
from phatz.exporting.inputs import Inputs
from phatz.photometry.filters import Filter
from phatz.photometry.seds import Sed


def save(path: Path, x: Floats, y: Floats, header: str = "") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.c_[x, y], "%.8g", header=header)


def copy_script(tool: str, folder: Path) -> None:
    shutil.copyfile(Path(__file__).parent / "scripts" / f"run_{tool}.py", folder / "run.py")


def curves_and_templates(inputs: Inputs, tool: str) -> tuple[list[Filter], list[Sed]]:
    """The templates have zeros added at both ends, since the tools would otherwise extend them in their own ways."""
    if not inputs.filters or not inputs.templates:
        raise Refusal(
            f"{tool} needs filter curves and templates, which {inputs.source} lacks. "
            "Export --for rail, fits or csv; or give --filters with --catalogue."
        )
    padded = []
    for sed in inputs.templates:
        below = np.array([10, sed.wavelength[0] - 0.1] if sed.wavelength[0] > 11 else [])
        above = sed.wavelength[-1] * np.array([1.0001, 100])
        padded.append(Sed(sed.name, np.r_[below, sed.wavelength, above], np.r_[0 * below, sed.flux, 0 * above]))
    return list(inputs.filters), padded


def write_text_catalogue(path: Path, inputs: Inputs, names: Sequence[str], scale: float) -> None:
    """Each band's flux and error, times `scale`; −99 where it was not observed."""
    with path.open("w", encoding="utf-8") as file:
        file.write(f"# id {' '.join(names)}\n")
        for chunk in inputs.test():
            values = np.nan_to_num(np.dstack([chunk.flux, chunk.error]).reshape(len(chunk), -1) * scale, nan=-99)
            # The ids never pass through floats, which would round long ones.
            row = "%s" + " %.7g" * values.shape[1] + "\n"
            file.writelines(row % (_field(id), *fluxes) for id, fluxes in zip(chunk.ids, values.tolist(), strict=True))


def _field(id: int | str) -> str:
    if not isinstance(id, str):
        return str(id)
    return '"' + " ".join(id.split()).replace('"', '""') + '"'


def write_settings(path: Path, settings: Mapping[str, object]) -> None:
    """A key and a value on each line, as both LePhare and EAZY keep them."""
    path.write_text("".join(f"{key:<18} {value}\n" for key, value in settings.items()), "utf-8")
