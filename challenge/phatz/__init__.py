"""Blind photometric-redshift challenges: simulate, estimate, score, publish."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_MODULES = {
    "api.building": ("build", "import_catalogue"),
    "api.checking": ("check",),
    "api.combining": ("calibrate", "combine"),
    "api.demonstration": ("demo",),
    "api.describing": ("describe",),
    "api.entering": ("annotate", "nominate", "rules", "submit", "submit_inbox", "withdraw"),
    "api.exporting": ("export",),
    "api.inspecting": ("inspect",),
    "api.listing": ("list_bundled",),
    "api.modelling": ("apply", "train"),
    "api.plotting": ("plot",),
    "api.publishing": ("baselines", "close", "report", "rescore", "verify"),
    "api.running": ("run",),
    "api.scoring": ("evaluate", "score"),
    "api.summarizing": ("summarize",),
    "api.teams": ("teams",),
    "api.tomography": ("tomography",),
    "api.validating": ("validate",),
    "api.visiting": ("fetch", "join", "status"),
    "errors": ("Refusal",),
    "estimation": ("Estimates", "Features", "Photometry", "Training"),
    "running.model": ("Model",),
    "serving": ("serve",),
}
__all__ = sorted(name for names in _MODULES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"phatz.{module}"), name)
    raise AttributeError(f"module 'phatz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
