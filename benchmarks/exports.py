"""The independent check of the simulator: real codes run on the exports unedited, and their files are submitted."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import phatz
from measuring import process, table
from phatz.results.read import Result


def rows(peers: Path, folder: Path) -> Iterator[tuple[str, ...]]:
    for name, code, tools in (("phat0", "chi2", ("lephare", "eazy")), ("dc2", "knn", ("rail",))):
        challenge = phatz.build(name, folder / name)
        truth = challenge / "private" / "truth.parquet"
        ours = phatz.score(phatz.run(code, challenge, folder / "ours.parquet"), truth)["phat0.scatter"].item()
        for tool in tools:
            export = phatz.export(challenge, folder / tool, tool)
            process([peers, export / "run.py"])
            (entry,) = export.glob("entry.*")
            missing = phatz.submit(challenge, entry, team=tool).validation.missing
            theirs = phatz.score(entry, truth)["phat0.scatter"].item()
            yield tool, f"`{name}`", str(missing), f"{theirs:.4f}", f"`{code}` {ours:.4f}", f"{theirs / ours - 1:+.1%}"


def qp_agreement(peers: Path, folder: Path) -> str:
    """qp opens one of our files, and is asked for its medians and PIT values."""
    challenge = phatz.build("hsc", folder / "small", test=300, train=2000)
    path = phatz.run("knn", challenge, folder / "ensemble.hdf5")
    ours = next(Result(path).chunks()).load()
    z = pd.read_parquet(challenge / "private" / "truth.parquet").set_index("id").redshift[ours.ids].to_numpy()
    # qp's CDF is straight between the nodes, where that of a linear density is curved, so half are put on nodes.
    z = np.r_[z[:150].round(2), z[150:]]
    np.save(folder / "z.npy", z)
    theirs = process([peers, Path(__file__).with_name("peer_jobs.py"), "qp_read", path, folder / "z.npy"]).answer()
    assert theirs["ids"] == ours.ids.tolist()
    pit, median = np.abs(theirs["pit"] - ours.pdfs.pit(z)), np.abs(theirs["median"] - ours.pdfs.median())
    return (
        f"qp reads our HDF5. Its PIT is within {pit[:150].max():.1g} of ours at the nodes and {pit.max():.1g} between "
        f"them, and its median within {median.max():.1g}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".peers/bin/python"), help="the Python that has the peers")
    with tempfile.TemporaryDirectory(prefix="phatz-exports-") as scratch:
        peers = parser.parse_args().peers.absolute()
        print(qp_agreement(peers, Path(scratch)))
        found = rows(peers, Path(scratch))
        table(("Tool", "Challenge", "Missing", "Its `phat0.scatter`", "Ours", "Difference"), found)


if __name__ == "__main__":
    main()
