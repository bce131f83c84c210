"""Scores arrivals in a child process, so that a file that crashes or hangs a reader stops nothing else."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

import psutil

from phatz.errors import Refusal
from phatz.hosting.arrivals import refuse_arrival, score_arrival
from phatz.hosting.challenge import Challenge
from phatz.hosting.ledger.database import HostFault
from phatz.hosting.record import Arrival

#: A scorer can also die by the host's doing, so a file is blamed only when so many have died on it.
ATTEMPTS = 3
#: Seconds between looks at the child's memory.
WATCH = 0.05
#: Seconds that a child may take to start.
START = 120


@dataclass(frozen=True)
class ScorerLimits:
    #: For one entry.
    seconds: float = 300
    gigabytes: float = 4


class _Died(Exception):
    """The child ended without an answer."""


class Scorer:
    """The child is started when it is first needed, and again whenever it has died."""

    def __init__(self, folder: Path, limits: ScorerLimits) -> None:
        self._folder = folder
        self._limits = limits
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_child()

    def start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        """Have a child ready, or raise `HostFault`."""
        if self._stopped:
            raise HostFault("The scorer has been stopped.")
        if self._child and self._child[0].poll() is None:
            return self._child
        self._end_child()
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(self._folder), str(theirs.fileno())]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
            )
        self._child = child = process, Connection(ours.detach())
        try:
            fault = child[1].recv() if child[1].poll(START) else "it took too long"
        except (EOFError, OSError):
            fault = "its process ended"
        if fault:
            self._end_child()
            raise HostFault(f"The scorer could not start: {fault}")
        return child

    def stop(self) -> None:
        """From any thread. Whatever is being scored goes on waiting."""
        self._stopped = True
        if child := self._child:
            child[0].kill()

    def settle(self, challenge: Challenge, arrival: Arrival) -> None:
        """Score the arrival, or record why it is refused. After a `HostFault` it is still waiting."""
        reason: str | None = f"{arrival.label} crashed the scorer {ATTEMPTS} times, so it is probably damaged."
        for _ in range(ATTEMPTS):
            try:
                reason = self._attempt(arrival)
                break
            except _Died:
                self._end_child()
        if self._stopped:
            raise HostFault("The scorer has been stopped.")
        if reason:
            refuse_arrival(challenge, arrival, reason)

    def _attempt(self, arrival: Arrival) -> str | None:
        """The reason for refusing it, if there is one."""
        process, connection = self.start()
        limits = self._limits
        deadline = time.monotonic() + limits.seconds
        try:
            connection.send((arrival, limits.seconds))
            while not connection.poll(WATCH):
                if psutil.Process(process.pid).memory_info().rss > limits.gigabytes * 1e9:
                    exceeded = f"{limits.gigabytes:g} GB of memory"
                elif time.monotonic() > deadline:
                    exceeded = f"{limits.seconds:g} s"
                else:
                    continue
                self._end_child()
                return f"{arrival.label} could not be scored within {exceeded}. Send a plainer or a smaller file."
            is_hosts, reason = connection.recv()
        except (EOFError, OSError, psutil.Error) as error:
            raise _Died from error
        if is_hosts:
            raise HostFault(reason)
        return reason

    def _end_child(self) -> None:
        if self._child:
            process, connection = self._child
            self._child = None
            process.kill()
            process.wait()
            connection.close()


def drain(challenge: Challenge) -> None:
    """Settle all that is waiting, whether or not a server is running too."""
    with Scorer(challenge.folder, ScorerLimits()) as scorer:
        for arrival in challenge.ledger.waiting():
            scorer.settle(challenge, arrival)


def _work(folder: Path, connection: Connection) -> None:
    # The server's answers come first.
    os.nice(5)
    try:
        challenge = Challenge(folder)
        for track in challenge.public.manifest.tracks:
            challenge.judge(track.name, "feedback")
    except (Refusal, OSError) as error:
        connection.send(str(error))
        return
    connection.send(None)
    while True:
        arrival, seconds = connection.recv()
        # A child that hangs after its parent has been killed must end too.
        signal.alarm(int(seconds) + 10)
        answer = _answer(challenge, arrival)
        signal.alarm(0)
        connection.send(answer)


def _answer(challenge: Challenge, arrival: Arrival) -> tuple[bool, str | None]:
    """Whether the host is at fault; and the reason, unless the arrival has been scored."""
    try:
        score_arrival(challenge, arrival)
    except (HostFault, OSError) as error:
        return True, str(error)
    except Refusal as refusal:
        return False, str(refusal)
    except Exception as error:
        return False, f"{arrival.label} cannot be read: {error!r}. Write it again."
    return False, None


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _work(Path(sys.argv[1]), Connection(int(sys.argv[2])))
