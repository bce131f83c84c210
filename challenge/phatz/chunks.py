"""Map a function over chunks, on this machine's threads or on a Dask cluster."""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from phatz.errors import Refusal

Chunk = TypeVar("Chunk")
Output = TypeVar("Output")
Submit = Callable[[Any], Any]

CONNECT_SECONDS = 5
WORKER_SECONDS = 600
_this_thread = threading.local()


def threads() -> int:
    """`PHATZ_THREADS`, or else every core that this process may use."""
    asked = os.environ.get("PHATZ_THREADS")
    if not asked:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not asked.isdecimal() or int(asked) < 1:
        raise Refusal(f"PHATZ_THREADS is {asked!r}. Set it to a whole number of 1 or more.")
    return int(asked)


def spans(rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def map_chunks(
    function: Callable[[Chunk], Output], chunks: Iterable[Chunk], scheduler: str | None = None
) -> Iterator[Output]:
    """Results in the order of the chunks. Only a few chunks are in flight at once, which bounds memory."""
    if getattr(_this_thread, "is_worker", False):
        yield from map(function, chunks)
        return
    with _cluster(function, scheduler) if scheduler else _threads(function) as (submit, window):
        pending: deque[Any] = deque()
        for chunk in chunks:
            pending.append(submit(chunk))
            if len(pending) > window():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _threads(function: Callable[[Any], Any]) -> Iterator[tuple[Submit, Callable[[], int]]]:
    count = threads()
    # Freeing one large block raises glibc's thresholds, so that chunks reuse memory and do not fault it in afresh.
    bytes(31 * 2**20)
    pool = ThreadPoolExecutor(count, initializer=_become_worker)
    try:
        # The chunks fill the cores; threads inside BLAS would only fight them.
        with threadpool_limits(1, user_api="blas"):
            yield lambda chunk: pool.submit(function, chunk), lambda: 2 * count
    finally:
        pool.shutdown(cancel_futures=True)


def check_scheduler(address: str) -> None:
    """Refuse a wrong address before any long work is done."""
    _connect(address).close()


def _connect(address: str) -> Any:
    import asyncio

    try:
        from distributed import Client, Security, comm
    except ImportError as error:
        raise Refusal("--scheduler needs Dask. Install phatz with its extra: pip install '.[dask]'.") from error

    async def greet() -> None:
        connecting = comm.connect(address, CONNECT_SECONDS, **Security().get_connection_args("client"))
        (await asyncio.wait_for(connecting, CONNECT_SECONDS)).abort()

    try:
        # Dask's own timeout does not cover a port that accepts and then says nothing. A notebook's thread has a loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, greet()).result()
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(
            f"No Dask scheduler answers at {address}. Check the address, or start one with `dask scheduler`."
        ) from error


@contextmanager
def _cluster(function: Callable[[Any], Any], address: str) -> Iterator[tuple[Submit, Callable[[], int]]]:
    with _connect(address) as client:
        from distributed import KilledWorker

        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise Refusal(f"The scheduler at {address} has no workers. Start some with `dask worker`.") from error
        # A task, not scattered data: the scheduler can run it again when a worker dies.
        remote = client.submit(pickle.loads, pickle.dumps(function), pure=False)
        try:
            yield partial(client.submit, _call, remote, pure=False), lambda: 2 * sum(client.nthreads().values()) + 1
        except KilledWorker as error:
            raise Refusal(f"One chunk killed several workers of {address}. Give them more memory.") from error


def _call(function: Callable[[Chunk], Output], chunk: Chunk) -> Output:
    if not getattr(_this_thread, "is_worker", False):
        _become_worker()
    return function(chunk)


def _become_worker() -> None:
    _this_thread.is_worker = True
    # Unlike BLAS's, OpenMP's thread count belongs to the calling thread.
    threadpool_limits(1, user_api="openmp")
