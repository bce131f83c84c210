"""Finding a code, loading its file, and calling it so that its faults are reported by name."""

import ast
import hashlib
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from phatz.content import bundled
from phatz.errors import Refusal, reading, unknown
from phatz.files import user_path

NEEDS = {"training": "a training set", "filters": "filter curves and templates"}


@dataclass(frozen=True)
class Code:
    name: str
    path: Path
    source: str

    @property
    def is_reference(self) -> bool:
        return self.path.parent == bundled("reference_codes")

    @property
    def summary(self) -> str:
        """The first paragraph of its docstring."""
        with self.blamed():
            return " ".join((ast.get_docstring(ast.parse(self.source)) or "").split("\n\n")[0].split())

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    @property
    def needs(self) -> set[str]:
        needs = getattr(self.module(), "NEEDS", ())
        needs = {needs} if isinstance(needs, str) else set(needs)
        for need in needs - NEEDS.keys():
            raise Refusal(f"The code {self.name}: NEEDS: {unknown('need', str(need), NEEDS)}")
        return needs

    def module(self) -> ModuleType:
        """Named for its source, so that another process that loads the same source can unpickle its classes."""
        name = f"phatz_code_{self.digest[:16]}"
        if name not in sys.modules:
            if not self.is_reference and str(self.path.parent) not in sys.path:
                sys.path.append(str(self.path.parent))
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(self.path)
            try:
                with self.blamed():
                    exec(compile(self.source, self.path, "exec"), module.__dict__)
                for function in ("train", "estimate"):
                    if not callable(getattr(module, function, None)):
                        raise Refusal(
                            f"The code {self.path} has no function {function!r}. "
                            "It needs train(data) and estimate(state, photometry)."
                        )
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.path)
            ]
            place = f" at line {lines[-1]} of {self.path.name}" if lines else ""
            raise Refusal(f"The code {self.name} failed{place}: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Trained:
    code: Code
    state: Any

    def __reduce__(self) -> tuple[Any, ...]:
        # The state's classes exist only once the code's source has been run.
        with self.code.blamed():
            return _restore, (self.code, pickle.dumps(self.state))


def _restore(code: Code, state: bytes) -> Trained:
    code.module()
    return Trained(code, pickle.loads(state))


def reference_codes() -> dict[str, Path]:
    paths = sorted(bundled("reference_codes").glob("[!_]*.py"), key=lambda path: path.stem)
    return {path.stem.replace("_", "-"): path for path in paths}


def find_code(name: str | Path) -> Code:
    """A reference code by name, or a Python file."""
    path = reference_codes().get(str(name), user_path(name)).resolve()
    if not path.is_file():
        raise (
            Refusal(f"{name} does not exist. Check the path.")
            if path.suffix == ".py"
            else unknown("code", str(name), reference_codes())
        )
    with reading(name, "Python"):
        return Code(str(name) if str(name) in reference_codes() else path.stem, path, path.read_text("utf-8-sig"))
