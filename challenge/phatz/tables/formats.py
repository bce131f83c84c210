"""Which format a file is in, told from its first bytes."""

import re
from pathlib import Path

from phatz.errors import Refusal

#: Enough of a file's start to hold the title and authors of a machine-readable table.
START_BYTES = 2**14
_READ = {
    rb"SIMPLE  =": "fits",
    rb"\x89HDF": "hdf5",
    rb"PAR1": "parquet",
    rb".{0,3}# %ECSV": "ascii.ecsv",
    rb".{0,2048}<VOTABLE": "votable",
    rb"(?!.{0,3}#)(?=.*\nByte-by-byte Description of file)": "ascii.cds",
    # Keywords and comments, the names between bars, and rows without any.
    rb"(\\[^\n]*\n|\r?\n)*+(\|[^\n]*\n){1,4}+ *+[^|\s#][^|\n]*(\n|\Z)": "ascii.ipac",
}
_CONVERT = "and save it as Parquet, FITS, HDF5 or CSV"
_NOT_READ = {
    rb"PK\x03\x04.{26}[^\0]{1,200}\.npy": f"an archive of NumPy arrays. Load it with numpy.load, {_CONVERT}",
    rb"PK\x03\x04": "a spreadsheet or a zip archive. Save the sheet as CSV, or unpack the archive",
    rb"\xd0\xcf\x11\xe0": "an Excel spreadsheet. Save it as CSV",
    rb"\x93NUMPY": f"a NumPy array. Load it with numpy.load, {_CONVERT}",
    rb"\x80[\x02-\x05]": f"a Python pickle. Load it in Python, {_CONVERT}",
    rb"BZh\d1AY": "compressed by bzip2. Unpack it with bunzip2",
    rb"\xfd7zXZ": "compressed by xz. Unpack it with unxz",
    rb"\x28\xb5\x2f\xfd": "compressed by Zstandard. Unpack it with unzstd",
    rb".{257}ustar *\0": "a tar archive. Unpack it with tar",
    rb"(ARROW1|FEA1)\0": f"an Arrow or Feather file. Load it with pandas.read_feather, {_CONVERT}",
    rb"SQLite format 3": f"an SQLite database. Load its table with pandas.read_sql, {_CONVERT}",
    rb"root\0": f"a ROOT file. Load it with uproot, {_CONVERT}",
    rb"#ASDF": f"an ASDF file. Load it with asdf.open, {_CONVERT}",
    rb"SR\0": f"an IDL save file. Load it with scipy.io.readsav, {_CONVERT}",
    rb"MATLAB \d": f"a MATLAB file. Load it with scipy.io.loadmat, {_CONVERT}",
    rb"CDF[\x01\x02\x05]": f"a NetCDF file. Load it with xarray, {_CONVERT}",
    rb"X\n\0\0\0": "an R object. Load it with readRDS, and save it with write.csv",
    rb'\s*(\[\s*)?\{\s*"': f"JSON. Load it with pandas.read_json, {_CONVERT}",
    rb"\s*<(?i:!doctype html|html)": "a web page. Download the data file itself",
    rb"version https://git-lfs": "a pointer of Git LFS. Fetch the data with `git lfs pull`",
}
_EAZY_BINARIES = (".pz", ".zbin", ".tempfilt", ".coeff", ".temp_sed")


def find_format(start: bytes, path: Path, source: str) -> str:
    """A format's name, given the file's first bytes after any gzip. One that is not read is refused by its name."""
    for pattern, form in _READ.items():
        if re.match(pattern, start, re.DOTALL):
            return form
    if path.suffix.lower() in (".rdata", ".rda"):
        return "rdata"
    for pattern, what in _NOT_READ.items():
        if re.match(pattern, start, re.DOTALL):
            raise Refusal(f"{source} is in a format that phatz does not read: it is {what}.")
    if b"\0" in start and path.suffix.lower() in _EAZY_BINARIES:
        raise Refusal(
            f"{source} is one of EAZY's binary files, which hold neither ids nor a grid. Give the .zout file for the "
            f"point estimates; or load the PDFs with EAZY's readEazyBinary, {_CONVERT}."
        )
    return "text"
