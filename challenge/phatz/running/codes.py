"""A code in Python: loading it, giving it its settings, and calling it so that its faults are reported by name."""

import ast
import hashlib
import inspect
import pickle
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from phatz.content import bundled
from phatz.errors import Refusal, unknown
from phatz.files import user_path
from phatz.running.sources import Sources, read_sources

NEEDS = {"training": "a training set", "filters": "filter curves and templates"}
#: A code's functions, and how many arguments phatz gives each. Any further parameter is a setting.
FUNCTIONS = {"train": 1, "estimate": 2}
_loading = threading.RLock()


@dataclass(frozen=True)
class Code:
    name: str
    sources: Sources
    #: Keyword arguments for whichever of its two functions take them.
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return self.sources.own[self.sources.main].path

    @property
    def files(self) -> list[Path]:
        """All that it is known to be made of."""
        return [source.path for source in (*self.sources.own.values(), *self.sources.borrowed.values())]

    @property
    def is_reference(self) -> bool:
        return self.path.parent == bundled("reference_codes")

    @property
    def summary(self) -> str:
        """The first paragraph of its docstring."""
        with self.blamed():
            docstring = ast.get_docstring(ast.parse(self.sources.own[self.sources.main].text)) or ""
        return " ".join(docstring.split("\n\n")[0].split())

    @property
    def digest(self) -> str:
        """Changes with the text of any of its modules, and not with where they lie."""
        modules = {**self.sources.own, **self.sources.borrowed}
        texts = sorted((name, source.text) for name, source in modules.items())
        return hashlib.sha256(repr(texts).encode()).hexdigest()

    @property
    def needs(self) -> set[str]:
        needs = getattr(self.module(), "NEEDS", ())
        needs = {needs} if isinstance(needs, str) else set(needs)
        if strange := needs - NEEDS.keys():
            raise Refusal(f"The code {self.name}: NEEDS: {unknown('need', min(map(str, strange)), NEEDS)}")
        return needs

    @property
    def defaults(self) -> dict[str, Any]:
        """Its settings, each with its default value, or None if it has none."""
        return {
            parameter.name: None if parameter.default is parameter.empty else parameter.default
            for function in FUNCTIONS
            for parameter in self._parameters(function)
        }

    def function(self, name: str) -> Callable[..., Any]:
        """`train` or `estimate`, with its settings filled in."""
        taken = {parameter.name for parameter in self._parameters(name)}
        settings = {key: value for key, value in self.settings.items() if key in taken}
        return partial(getattr(self.module(), name), **settings)

    def _parameters(self, function: str) -> list[inspect.Parameter]:
        parameters = list(inspect.signature(getattr(self.module(), function)).parameters.values())
        return [p for p in parameters[FUNCTIONS[function] :] if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]

    def module(self) -> ModuleType:
        with _loading, self.blamed():
            module = self.sources.load()
        for function in FUNCTIONS:
            if not callable(getattr(module, function, None)):
                raise Refusal(
                    f"The code {self.path} has no function {function!r}. "
                    "It needs train(data) and estimate(state, photometry)."
                )
        return module

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an error into a refusal. For a user's code, its note is the traceback from that code on."""
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            files = set(map(str, self.files))
            own = [index for index, frame in enumerate(frames) if frame.filename in files]
            place = f" at line {frames[own[-1]].lineno} of {Path(frames[own[-1]].filename).name}" if own else ""
            refusal = Refusal(f"The code {self.name} failed{place}: {type(error).__name__}: {error}")
            if not self.is_reference and (own or isinstance(error, SyntaxError)):
                lines = traceback.format_list(frames[own[0] :] if own else []) + traceback.format_exception_only(error)
                refusal.add_note(f"The traceback of {self.name}, most recent call last:\n{''.join(lines).rstrip()}")
            raise refusal from error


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
    """A reference code by name, a Python file, or a package's folder. Nothing of it is run yet."""
    if reference := reference_codes().get(str(name)):
        return Code(str(name), read_sources(reference, alone=True))
    given = user_path(name, "A code").resolve()
    path = given / "__init__.py" if given.is_dir() else given
    if path.is_file():
        return Code(path.parent.name if path.name == "__init__.py" else path.stem, read_sources(path))
    if given.is_dir():
        raise Refusal(f"{name} is a folder with no __init__.py. Name the file that has train and estimate.")
    if path.suffix == ".py":
        raise Refusal(f"{name} does not exist. Check the path.")
    raise unknown("code", str(name), reference_codes())
