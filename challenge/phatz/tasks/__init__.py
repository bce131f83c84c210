"""The kinds of entry. A task is a module of this package that defines `TASK`, and has that module's name."""

import pkgutil
from functools import cache
from importlib import import_module

from phatz.errors import unknown
from phatz.public import DEFAULT_RANK, DEFAULT_TASK
from phatz.scoring.declaration import Metric
from phatz.tasks.contract import Task


def _modules() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def task_names() -> list[str]:
    return [name for name in _modules() if hasattr(import_module(f"{__name__}.{name}"), "TASK")]


@cache
def find_task(name: str) -> Task:
    task = getattr(import_module(f"{__name__}.{name}"), "TASK", None) if name in _modules() else None
    if task is None:
        raise unknown("task", name, task_names())
    return task


def all_metrics() -> dict[str, Metric]:
    """Of every task, by name, with those of the default task first."""
    return {name: metric for task in (DEFAULT_TASK, *task_names()) for name, metric in find_task(task).metrics.items()}


def ranking_metrics() -> set[str]:
    """The names of those that rank a board, or that a spec may choose to."""
    usual = {contest.metric.name for task in task_names() for contest in find_task(task).contests(DEFAULT_RANK)}
    return usual | {name for name, metric in all_metrics().items() if metric.terms}
