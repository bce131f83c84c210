"""The files that a code is made of: found by reading its imports, and imported from the text that was read.

A code therefore runs the very text that its digest is of, here and on a Dask worker that cannot see its files.
"""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from phatz.errors import reading

#: Starts the module name of a code that has none of its own.
PREFIX = "phatz_code_"
#: Folders that were put on `sys.path` for earlier codes, and must not decide what a later code's imports mean.
_added: set[str] = set()


@dataclass(frozen=True)
class Source:
    """One module. That of a package is its `__init__.py`, which need not exist."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> "Source":
        with reading(path, "Python"):
            return cls(path, importlib.util.decode_source(path.read_bytes()) if path.exists() else "")

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"

    def imports(self) -> Iterator[str]:
        """Every name that it may import, anywhere in the file. Relative ones keep their dots."""
        try:
            tree = ast.parse(self.text)
        except (SyntaxError, ValueError):
            # It is reported when the module is run.
            return
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parent = "." * node.level + (f"{node.module}." if node.module else "")
                yield from (parent + alias.name for alias in node.names)


@dataclass(frozen=True)
class Sources:
    #: The name of the module that has `train` and `estimate`.
    main: str
    #: By name: that module, and those beside it or in its package that it imports, directly or not.
    own: Mapping[str, Source]
    #: Likewise, those that it imports from elsewhere and that are not installed, such as a checkout on PYTHONPATH.
    borrowed: Mapping[str, Source]
    #: Where its own modules are imported from.
    folders: Sequence[Path]

    def load(self) -> ModuleType:
        """The main module. Modules that were imported from other text under the same names are imported afresh."""
        loaded = {name: sys.modules[name] for name in self.own if name in sys.modules}
        if any(_source_of(module) != self.own[name] for name, module in loaded.items()):
            for name in loaded:
                del sys.modules[name]
        _finder.sources.update(self.own)
        if _finder not in sys.meta_path:
            sys.meta_path.insert(0, _finder)
        for folder in map(str, self.folders):
            if folder not in sys.path:
                sys.path.append(folder)
                _added.add(folder)
        return importlib.import_module(self.main)


class _Finder(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        source = self.sources.get(name)
        # A `target` is a module that the user is reloading, to get its file as it now is.
        if source is None or target is not None:
            return None
        spec = ModuleSpec(name, self, origin=str(source.path), loader_state=source)
        spec.has_location = True
        spec.submodule_search_locations = [str(source.path.parent)] if source.is_package else None
        return spec

    def exec_module(self, module: ModuleType) -> None:
        source = _source_of(module)
        exec(compile(source.text, source.path, "exec"), module.__dict__)


def _source_of(module: ModuleType) -> Any:
    """The `Source` that it was imported from, if `_Finder` imported it."""
    return getattr(module.__spec__, "loader_state", None)


_finder = _Finder()


def read_sources(path: Path, alone: bool = False) -> Sources:
    """Of the code in the file `path`. One that stands `alone` imports nothing from its folder."""
    main = Source.read(path)
    search = [folder for folder in sys.path if folder not in _added]
    importlib.invalidate_caches()
    top = None if alone else _top_package(main)
    if top is None:
        name = PREFIX + path.stem.replace(".", "_")
        found = {name: main}
        folders = [] if alone else [path.parent]
    else:
        package = _package_name(top, search)
        inner = (path.parent if main.is_package else path.with_suffix("")).relative_to(top)
        name = ".".join([package, *inner.parts])
        found = {package: Source.read(top / "__init__.py"), name: main}
        folders = [top.parent, path.parent]
    _follow_imports(name, found, [*search, *map(str, folders)])
    own = {key: source for key, source in found.items() if key == name or _is_own(key, source, top, folders)}
    borrowed = {key: source for key, source in found.items() if key not in own}
    return Sources(name, own, borrowed, folders)


def _top_package(main: Source) -> Path | None:
    """The outermost folder that the file's `__init__.py` files, or its own relative imports, make a package."""
    depth = max((len(name) - len(name.lstrip(".")) for name in main.imports()), default=0)
    top = None
    for level, folder in enumerate(main.path.parents, 1):
        if level > depth and not (folder / "__init__.py").is_file():
            break
        top = folder
    return top


def _package_name(top: Path, search: Sequence[str]) -> str:
    """The folder's own name, unless that would hide another module."""
    other = _locate(top.name, search) if top.name.isidentifier() else None
    hides = top.name in sys.stdlib_module_names or (other is not None and other.is_file() and other.parent != top)
    return top.name if top.name.isidentifier() and not hides else PREFIX + top.name.replace(".", "_")


def _is_own(name: str, source: Source, top: Path | None, folders: Sequence[Path]) -> bool:
    root = source.path.parents[name.count(".") + source.is_package]
    return root in folders or (top is not None and source.path.is_relative_to(top))


def _follow_imports(main: str, found: dict[str, Source], search: Sequence[str]) -> None:
    """Add to `found` all that those modules import, leaving out phatz and whatever else is installed."""
    waiting = list(found)

    def add(dotted: str) -> None:
        parent = None
        for part in dotted.split("."):
            name = f"{parent}.{part}" if parent else part
            if name not in found:
                if parent:
                    path = _locate(part, [str(found[parent].path.parent)]) if found[parent].is_package else None
                else:
                    path = _uninstalled(part, search)
                if path is None or path.suffix != ".py":
                    return
                found[name] = Source.read(path)
                waiting.append(name)
            parent = name

    add(main)
    while waiting:
        name = waiting.pop()
        package = name if found[name].is_package else name.rpartition(".")[0]
        for imported in found[name].imports():
            try:
                absolute = importlib.util.resolve_name(imported, package)
            except ImportError:
                continue
            add(absolute)


def _uninstalled(name: str, search: Sequence[str]) -> Path | None:
    if name == "phatz" or name in sys.stdlib_module_names:
        return None
    path = _locate(name, search)
    return None if path is None or {"site-packages", "dist-packages"}.intersection(path.parts) else path


def _locate(name: str, folders: Sequence[str]) -> Path | None:
    """The file of a module in the first of these folders that has it, found without importing it."""
    spec = PathFinder.find_spec(name, folders)
    if spec is None:
        return None
    if spec.origin:
        return Path(spec.origin).parent.resolve() / Path(spec.origin).name
    return Path(next(iter(spec.submodule_search_locations or ()))).resolve() / "__init__.py"
