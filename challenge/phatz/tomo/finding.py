"""The bundled tomographic codes, and which task a code does."""

from dataclasses import replace
from pathlib import Path

from phatz.content import bundled
from phatz.errors import Refusal, unknown
from phatz.files import user_path
from phatz.running.codes import Code, find_code, reference_codes
from phatz.running.sources import read_sources

#: By task: the method that a code of redshifts feeds, when it is named alone.
FED = {"bins": "equal-count", "nz": "stacked"}


class Method(Code):
    """One of the bundled tomographic codes."""

    @property
    def is_reference(self) -> bool:
        return True


def methods() -> dict[str, Path]:
    paths = sorted((bundled("reference_codes") / "tomo").glob("[!_]*.py"))
    return {path.stem.replace("_", "-"): path for path in paths}


def find_any_code(name: str | Path) -> Code:
    """A bundled tomographic code, or whatever `find_code` finds."""
    if method := methods().get(str(name)):
        return Method(str(name), read_sources(method, alone=True))
    if str(name) not in reference_codes() and not (path := user_path(name, "A code")).suffix and not path.exists():
        raise unknown("code", str(name), [*reference_codes(), *methods()])
    return find_code(name)


def task_of(code: Code) -> str | None:
    """None for a code of redshifts."""
    task = getattr(code.module(), "TASK", None)
    return task if task in FED else None


def for_task(code: Code, task: str) -> Code:
    """The code itself if it does that task; or for a code of redshifts, the simple method that it feeds."""
    own = task_of(code)
    if own is None:
        if code.settings:
            raise Refusal(f"{code.name} only feeds {FED[task]} here, with its default settings. Leave out --set.")
        fed = find_any_code(FED[task])
        return replace(fed, name=code.name, settings={"code": code.name if code.is_reference else str(code.path)})
    if own == "bins" and task == "nz":
        raise Refusal(f"The code {code.name} gives bins, and no n(z). Choose one such as fusion-nz.")
    return code
