"""How long `report` takes on a `phat0` with many entries that have PDFs, and how large its pages are.

python benchmarks/site.py [--entries 200]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import phatz
from measuring import command, table, timed
from phatz.results.read import Result
from phatz.results.write import ResultRows, write_result


def entry_files(challenge: Path, folder: Path) -> Iterator[Path]:
    """The results of `bayes`, each time with other noise and other widths."""
    rng = np.random.default_rng(0)
    chunks = [chunk.load() for chunk in Result(phatz.run("bayes", challenge, folder / "bayes.parquet")).chunks()]
    while True:
        noise = rng.uniform(0.001, 0.03)
        rows = []
        for chunk in chunks:
            widened = chunk.pdfs.y.astype(np.float32) ** np.float32(1 - 20 * noise)
            rows.append(ResultRows(chunk.ids, {"z_phot": rng.normal(chunk.z, noise)}, widened, chunk.pdfs.x[0]))
        write_result(folder / "entry.parquet", rows)
        yield folder / "entry.parquet"


def measure(folder: Path, entries: int) -> Iterator[tuple[str, str]]:
    challenge = phatz.build("phat0", folder / "live", train=5000)
    files = entry_files(challenge, folder)
    for index in range(entries):
        phatz.submit(challenge, next(files), team=f"team {index // 4}", entry=f"entry {index}")
    yield "`report`, the first, which also computes the yardsticks", f"{command('report', challenge).seconds:.1f} s"
    phatz.submit(challenge, next(files), team="another")
    yield "`report`, after one more entry", f"{command('report', challenge).seconds:.1f} s"
    phatz.report(challenge)
    phatz.submit(challenge, next(files), team="the last")
    yield "The same in a running server", f"{timed(lambda: phatz.report(challenge), repeats=1)[0]:.1f} s"
    for name in ("points.html", "pdfs.html", "compare-1.html"):
        yield f"`{name}`", f"{(challenge / 'site' / name).stat().st_size / 1e3:,.0f} kB"
    files_of_site = [path for path in (challenge / "site").rglob("*") if path.is_file()]
    megabytes = sum(path.stat().st_size for path in files_of_site) / 1e6
    yield "The whole site", f"{len(files_of_site):,} files, {megabytes:,.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=200)
    count = parser.parse_args().entries
    with tempfile.TemporaryDirectory() as scratch:
        table([f"With {count} entries", ""], measure(Path(scratch), count))
