"""The kinds of entry. A task is a module of this package that defines `TASK`, and has that module's name."""

import pkgutil
from functools import cache
from importlib import import_module

from phatz.errors import unknown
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
