"""`demo`."""

import logging
import shutil
import tempfile
import time
from pathlib import Path

from phatz.api.building import build
from phatz.api.publishing import close
from phatz.api.running import run
from phatz.errors import Refusal
from phatz.files import is_vacant, user_path, whole
from phatz.hosting.admission import REFERENCE_TEAM
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import Sending, enter
from phatz.results.options import ReadOptions

CODES = ("chi2", "bayes", "knn", "forest", "train-z")
TRAINING_OBJECTS = 30_000
MARKER = ".phatz-demo"
log = logging.getLogger("phatz")


def demo(out: str | Path = "phatz-demo") -> Path:
    """Build `phat0`, run five codes, score them and close. Returns the leaderboard's page.

    An earlier demo in `out` is replaced.
    """
    out = user_path(out)
    if not is_vacant(out):
        if not (out / MARKER).is_file():
            raise Refusal(f"{out} exists and is not an earlier demo. Name a new folder with --out.")
        with Challenge(out, writable=False) as earlier:
            if any(row.kind == "team" for row in earlier.ledger.read().submissions):
                raise Refusal(f"{out} holds entries that a new demo would lose. Name a new folder with --out.")
    with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
        folder = build("phat0", Path(scratch) / "demo", train=TRAINING_OBJECTS)
        with Challenge(folder) as challenge:
            for code in CODES:
                start = time.perf_counter()
                result = run(code, folder, Path(scratch) / f"{code}.parquet")
                seconds = time.perf_counter() - start
                enter(
                    challenge, result, ReadOptions(), Sending(REFERENCE_TEAM, code, kind="reference", seconds=seconds)
                )
                log.info(f"Ran {code} in {seconds:.1f} s.")
        close(folder)
        (folder / MARKER).touch()
        # Only what a demo writes is replaced; anything else in the folder is the user's.
        for item in sorted(folder.iterdir()):
            with whole(out / item.name) as draft:
                shutil.move(item, draft)
                if (out / item.name).is_dir():
                    shutil.rmtree(out / item.name)
    return out / "site" / "index.html"
