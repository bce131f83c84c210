"""The independent check of the simulator: real codes run on the exports unedited, and their files are submitted."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import phatz
from measuring import process, table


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".peers/bin/python"), help="the Python that has the peers")
    with tempfile.TemporaryDirectory(prefix="phatz-exports-") as scratch:
        found = rows(parser.parse_args().peers.absolute(), Path(scratch))
        table(("Tool", "Challenge", "Missing", "Its `phat0.scatter`", "Ours", "Difference"), found)


if __name__ == "__main__":
    main()
