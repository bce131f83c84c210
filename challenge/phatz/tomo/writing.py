"""Writes an entry as our one HDF5 file, which is also a qp ensemble, or as LSST DESC's three in a zip archive."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phatz.arrays import Array, Floats, Ids, Ints
from phatz.errors import Refusal
from phatz.files import whole
from phatz.pdfs.forms import Pdfs
from phatz.tables.write import Meta, Rows, output_format, write_table
from phatz.tomo.binning import MOST_BINS
from phatz.tomo.entries import Distributions, Entry
from phatz.tomo.recognition import FORMAT_VERSION, VERSION_KEY

if TYPE_CHECKING:
    import h5py

#: Distributions that share no grid are written as histograms with this many cells.
FINE_CELLS = 4000
#: The ids and the bins of some objects.
Assigned = tuple[Ids, Ints]
#: qp's names for a type of ensemble, for its grid and for its values.
_QP_NODES = ("interp", "xvals", "yvals")
_QP_HISTOGRAM = ("hist", "bins", "pdfs")


def check_output(out: Path, has_distributions: bool) -> None:
    if out.is_dir():
        raise Refusal(f"{out} is a folder. Name a file to write.")
    if not has_distributions:
        output_format(out)
    elif out.suffix.lower() not in (".hdf5", ".h5", ".zip"):
        raise Refusal(f"{out} cannot hold an n(z). Use .hdf5 for one file, or .zip for LSST DESC's three.")


def rewrite(entry: Entry, out: Path) -> None:
    distributions = entry.distributions
    write_entry(out, [(entry.ids, entry.bin)], (lambda: distributions) if distributions else None)


def write_entry(
    out: Path, chunks: Iterable[Assigned], finish: Callable[[], Distributions] | None = None, meta: Meta | None = None
) -> None:
    """Write the ids and bins in `chunks` as they come, with `meta` in the header.

    `finish` gives the n(z), if there is one. It is called after the last chunk, since it may need sums over them all.
    """
    check_output(out, finish is not None)
    counts = np.zeros(MOST_BINS, int)
    meta = {VERSION_KEY: FORMAT_VERSION, **(meta or {})}

    def rows() -> Iterator[Rows]:
        for ids, bins in chunks:
            counts[:] += np.bincount(bins[bins >= 0], minlength=MOST_BINS)
            yield {"object_id": ids, "tomo_bin_index": bins.astype(np.int16)}

    if finish is None:
        write_table(out, rows(), meta)
        return
    with whole(out) as draft, tempfile.TemporaryDirectory(prefix=".phatz-", dir=draft.parent) as scratch:
        objects = Path(scratch, "bins.hdf5")
        write_table(objects, rows(), meta)
        distributions = finish()
        complete = _as_three_files if out.suffix.lower() == ".zip" else _as_one_file
        complete(objects, distributions, counts[: len(distributions)], draft)


def _as_one_file(objects: Path, distributions: Distributions, counts: Ints, out: Path) -> None:
    import h5py

    with h5py.File(objects, "r+", locking=False) as file:
        for name in list(file):
            file.move(name, f"objects/{name}")
        _write_ensemble(file, distributions.nz, {"n_objects": counts})
        if distributions.realisations is not None:
            grid, values = _on_one_grid(distributions.realisations)
            # qp opens the file only if the arrays of each group are equally long.
            file["uncertainty_grid/realisation_grid"] = grid
            for name, array in {"realisations": values, **_numbered(distributions)}.items():
                file[f"uncertainty/{name}"] = array
    objects.replace(out)


def _as_three_files(objects: Path, distributions: Distributions, counts: Ints, out: Path) -> None:
    import h5py

    with h5py.File(objects.with_name("nz.hdf5"), "w", locking=False) as file:
        _write_ensemble(file, distributions.nz, {"n_objects": counts})
    if distributions.realisations is not None:
        with h5py.File(objects.with_name("realisations.hdf5"), "w", locking=False) as file:
            _write_ensemble(file, distributions.realisations, _numbered(distributions))
    with zipfile.ZipFile(out, "w") as archive:
        for path in sorted(objects.parent.iterdir()):
            archive.write(path, path.name)


def _numbered(distributions: Distributions) -> dict[str, Ints]:
    """Each realisation's bin, and its place among those of that bin, by DESC's names."""
    bins = distributions.realised_bin
    assert bins is not None
    places = np.zeros(len(bins), int)
    for index in range(len(distributions)):
        places[bins == index] = np.arange((bins == index).sum())
    return {"bin_idx": bins, "i_realization": places}


def _write_ensemble(file: "h5py.File", pdfs: Pdfs, ancillary: Mapping[str, Array]) -> None:
    grid, values = _on_one_grid(pdfs)
    kind, grid_name, values_name = _QP_NODES if len(grid) == values.shape[1] else _QP_HISTOGRAM
    file["meta/pdf_name"] = np.array([kind], "S")
    file["meta/pdf_version"] = [0]
    file[f"meta/{grid_name}"] = grid[None]
    file[f"data/{values_name}"] = values
    for name, array in ancillary.items():
        file[f"ancil/{name}"] = array


def _on_one_grid(pdfs: Pdfs) -> tuple[Floats, Floats]:
    if (pdfs.x == pdfs.x[0]).all() and (np.diff(pdfs.x[0]) > 0).all():
        return pdfs.x[0], pdfs.y
    edges = np.linspace(pdfs.x.min(), pdfs.x.max(), FINE_CELLS + 1)
    return edges, np.diff(pdfs.cdf(edges[None]), axis=1).clip(0) / np.diff(edges)
