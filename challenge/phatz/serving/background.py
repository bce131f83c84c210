"""What goes on beside the requests: the queue is scored, and the site is kept up to date."""

import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from phatz.chunks import threads
from phatz.errors import Refusal
from phatz.hosting.arrivals import clear_leftovers
from phatz.hosting.challenge import Challenge
from phatz.hosting.record import Arrival
from phatz.hosting.scorer import Scorer, ScorerLimits

MOST_SCORERS = 4
#: Seconds before an arrival is tried again after a fault of the host's, such as a full disk.
RETRY = 3.0
#: Seconds that the first request may wait for a challenge's first site.
FIRST_SITE = 60
log = logging.getLogger("phatz")


class Background:
    def __init__(self, folder: Path, limits: ScorerLimits) -> None:
        self._folder = folder
        # With two, a file that hangs one does not hold up every team.
        self._scorers = [Scorer(folder, limits) for _ in range(min(max(threads() // 2, 2), MOST_SCORERS))]
        self._threads = [threading.Thread(target=self._score, args=[scorer], daemon=True) for scorer in self._scorers]
        self._threads.append(threading.Thread(target=self._publish, daemon=True))
        self._stopping = threading.Event()
        self._published = threading.Event()
        self._changed = threading.Condition()
        #: Teams with an arrival in a scorer; and when each arrival that met a fault may be tried again.
        self._busy: set[str] = set()
        self._not_before: dict[int, float] = {}
        self._publisher: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        with Challenge(self._folder) as challenge:
            clear_leftovers(challenge)
            self._mark_served(challenge, True)
            has_site = (challenge.site / "index.html").is_file()
        for thread in self._threads:
            thread.start()
        if not has_site:
            self._published.wait(FIRST_SITE)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.wake()
        for scorer in self._scorers:
            scorer.stop()
        if self._publisher:
            self._publisher.kill()
        for thread in self._threads:
            thread.join(5)
        with Challenge(self._folder) as challenge:
            self._mark_served(challenge, False)

    def wake(self) -> None:
        """Something has arrived."""
        with self._changed:
            self._changed.notify_all()

    def _mark_served(self, challenge: Challenge, served: bool) -> None:
        # A full disk must not keep the site from being served.
        with suppress(Refusal), challenge.ledger.transaction():
            challenge.ledger.amend("served", served, None)

    def _score(self, scorer: Scorer) -> None:
        with scorer:
            while not self._stopping.is_set():
                try:
                    scorer.start()
                    with Challenge(self._folder) as challenge:
                        self._settle_next(challenge, scorer)
                except Exception as error:
                    if not self._stopping.is_set():
                        log.info(f"Scoring is held up, and will be tried again: {error}")
                        self._stopping.wait(RETRY / 2)

    def _settle_next(self, challenge: Challenge, scorer: Scorer) -> None:
        with self._changed:
            arrival = self._next(challenge.ledger.waiting())
            if arrival is None:
                self._changed.wait(RETRY)
                return
            self._busy.add(arrival.team)
        try:
            scorer.settle(challenge, arrival)
            log.info(f"Upload {arrival.number}, of {arrival.team}, has its answer.")
        finally:
            with self._changed:
                self._busy.discard(arrival.team)
                self._not_before[arrival.number] = time.monotonic() + RETRY
                self._changed.notify_all()

    def _next(self, waiting: list[Arrival]) -> Arrival | None:
        """The oldest that is due. A team has one in a scorer at a time, so that its receipts come in order."""
        due = (arrival for arrival in waiting if self._not_before.get(arrival.number, 0) <= time.monotonic())
        return next((arrival for arrival in due if arrival.team not in self._busy), None)

    def _publish(self) -> None:
        command = [sys.executable, "-P", "-m", "phatz.serving.publisher", str(self._folder)]
        while not self._stopping.is_set():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            with suppress(OSError), subprocess.Popen(command, start_new_session=True, **pipes) as self._publisher:  # type: ignore[call-overload]
                for _ in self._publisher.stdout:
                    self._published.set()
            self._published.set()
            self._stopping.wait(1)
