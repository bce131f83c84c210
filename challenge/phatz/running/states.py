"""A code's trained state as plain data: a JSON tree and some arrays.

Unlike a pickle, such a tree holds no instructions. It can name only classes and functions that compute with numbers:
those of phatz's engines, of the code that the user named, and of the lists below. Reading it calls none of those
functions, and makes an object as `copy` does, by giving a blank instance its attributes.
"""

import copyreg
import importlib
import inspect
import re
from collections import OrderedDict
from collections.abc import Callable
from functools import partial, reduce
from types import MethodType, NoneType
from typing import Any

import numpy as np

from phatz.arrays import Array
from phatz.estimation import ENGINES
from phatz.running.codes import Code

#: Modules whose functions may be referred to, and whose classes may be instantiated. None of them writes a file.
_FUNCTIONS = frozenset(
    {
        *(engine for engine in ENGINES if engine.startswith("phatz.estimation.")),
        *("phatz.photometry.dust", "phatz.photometry.igm", "phatz.catalogues.features"),
        # SciPy's interpolators hold its `asarray`.
        "scipy._lib.array_api_compat.numpy._aliases",
    }
)
#: Modules of which only the classes may be used.
_CLASSES = re.compile(
    r"phatz\.((estimation|galaxies|photometry|pdfs)\.(?!alignment|__)\w+|catalogues\.photometry)"
    r"|scipy\.(sparse|spatial|interpolate)\._\w+"
    r"|sklearn\.(_loss|cluster|decomposition|dummy|ensemble|gaussian_process|impute|isotonic|linear_model|mixture"
    r"|multioutput|neighbors|neural_network|pipeline|preprocessing|svm|tree)(\.(?!tests|__)\w+)*"
    r"|sklearn\.metrics\._dist_metrics"
)
#: The only callables that reading calls: compiled classes have no blank instances, and are made by these.
_CONSTRUCTORS = re.compile(
    r"sklearn\.tree\._tree:Tree"
    r"|sklearn\._loss\._loss:(__pyx_unpickle_)?Cy\w+"
    r"|sklearn\.(neighbors\._(kd|ball)_tree|metrics\._dist_metrics):newObj"
)
_SEQUENCES: dict[str, Callable[[Any], Any]] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS: dict[str, Callable[[Any], Any]] = {kind.__name__: kind for kind in (dict, OrderedDict)}
_BIT_GENERATORS = {kind.__name__: kind for kind in (np.random.PCG64, np.random.MT19937)}
_NEW = copyreg.__newobj__  # type: ignore[attr-defined]
#: None, a boolean, a number or text; or else a list of a tag and that tag's parts.
Tree = Any


class UnsavableError(Exception):
    """A state holds something that is not data. The message names it."""


class Encoder:
    def __init__(self, code: Code) -> None:
        self._code = code
        #: What the tree refers to by index. None has the dtype of objects.
        self.arrays: list[Array] = []
        #: The other packages whose objects are in the tree. Their attributes change between versions.
        self.libraries: set[str] = set()
        self._indices: dict[int, int] = {}

    def encode(self, value: Any) -> Tree:
        kind = type(value)
        if kind in (NoneType, bool, int, float, str):
            return value
        if kind in _SEQUENCES.values():
            return [kind.__name__, *map(self.encode, value)]
        if kind in _MAPPINGS.values():
            return [kind.__name__, *(self.encode(part) for item in value.items() for part in item)]
        if kind is bytes:
            return ["bytes", self._index(np.frombuffer(value, np.uint8))]
        if kind is slice:
            return ["slice", *map(self.encode, (value.start, value.stop, value.step))]
        if kind is np.ufunc and value.__name__ in vars(np) and value == vars(np)[value.__name__]:
            return ["ufunc", value.__name__]
        if isinstance(value, np.generic | np.dtype) or kind is np.ndarray:
            return self._of_numpy(value)
        if kind is np.random.Generator and type(value.bit_generator) in _BIT_GENERATORS.values():
            return ["Generator", self.encode(value.bit_generator.state)]
        if kind is np.random.RandomState:
            return ["RandomState", self.encode(value.get_state())]
        if kind is MethodType and _is_method(value.__func__, value.__self__):
            return ["method", self.encode(value.__func__), self.encode(value.__self__)]
        if kind is partial and _takes_any_arguments(value.func, self._code):
            return ["partial", *map(self.encode, (value.func, value.args, value.keywords))]
        if isinstance(value, type) and issubclass(value, np.generic):
            return ["scalar type", np.dtype(value).str]
        if isinstance(value, type) or inspect.isroutine(value):
            return ["reference", self._name(value)]
        return self._of_object(value)

    def _of_numpy(self, value: Any) -> Tree:
        if isinstance(value, np.dtype):
            return ["dtype", self._of_numpy(np.empty(0, value))]
        if value.dtype == object:
            return ["objects", self.encode(value.shape), *map(self.encode, value.ravel())]
        if value.dtype.hasobject:
            raise UnsavableError("a structured array of objects")
        return ["array" if isinstance(value, np.ndarray) else "scalar", self._index(np.asarray(value))]

    def _index(self, array: Array) -> int:
        if id(array) not in self._indices:
            self._indices[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return self._indices[id(array)]

    def _of_object(self, value: Any) -> Tree:
        self._name(type(value))
        if _has_cache(value):
            raise UnsavableError(f"a {type(value).__qualname__} with a memory")
        try:
            recipe: tuple[Any, ...] = value.__reduce_ex__(4)
        except TypeError as error:
            raise UnsavableError(f"a {type(value).__qualname__}") from error
        # The state and the items are optional parts of the recipe.
        make, arguments, state, *items = (*recipe, None)
        parts = [self.encode(arguments), self.encode(state)]
        if make is _NEW and not any(items) and (len(arguments) == 1 or isinstance(value, tuple)):
            return ["object", *parts]
        if _CONSTRUCTORS.fullmatch(name := f"{make.__module__}:{make.__qualname__}"):
            return ["constructed", name, *parts]
        raise UnsavableError(f"a {type(value).__module__}.{type(value).__qualname__}")

    def _name(self, value: Any) -> str:
        name = f"{getattr(value, '__module__', '')}:{value.__qualname__}"
        try:
            if _referred(name, self._code) is not value:
                raise ValueError(name)
        except (ValueError, AttributeError) as error:
            raise UnsavableError(name.replace(":", ".")) from error
        if name.startswith(("scipy.", "sklearn.")):
            self.libraries.add(name.partition(".")[0])
        return name


def decode(tree: Tree, array: Callable[[int], Array], code: Code) -> Any:
    """The state that `Encoder.encode` was given. `array` gives its arrays by index, and `code` has been loaded."""
    if not isinstance(tree, list):
        return tree
    tag, *raw = tree
    parts = [decode(part, array, code) for part in raw]
    if tag in _SEQUENCES:
        return _SEQUENCES[tag](parts)
    if tag in _MAPPINGS:
        return _MAPPINGS[tag](zip(parts[::2], parts[1::2], strict=True))
    match tag, *parts:
        case "array", index:
            return array(index)
        case "scalar", index:
            return array(index)[()]
        case "bytes", index:
            return array(index).tobytes()
        case "objects", shape, *cells:
            return np.fromiter(cells, object, len(cells)).reshape(shape)
        case "dtype", empty:
            return empty.dtype
        case "scalar type", name:
            return np.dtype(name).type
        case "ufunc", name if isinstance(vars(np).get(name), np.ufunc):
            return vars(np)[name]
        case "slice", start, stop, step:
            return slice(start, stop, step)
        case "Generator", state:
            bits = _BIT_GENERATORS[state["bit_generator"]]()
            bits.state = state
            return np.random.Generator(bits)
        case "RandomState", state:
            generator = np.random.RandomState()
            generator.set_state(state)
            return generator
        case "reference", name:
            return _referred(name, code)
        case "method", function, owner if _is_method(function, owner):
            return MethodType(function, owner)
        case "partial", function, arguments, keywords if _takes_any_arguments(function, code):
            return partial(function, *arguments, **keywords)
        case "object", (type() as kind, *fields), state if _is_allowed(kind, code):
            value = _restored(tuple.__new__(kind, fields) if issubclass(kind, tuple) else kind.__new__(kind), state)
            if not _has_cache(value):
                return value
        case "constructed", name, arguments, state if _CONSTRUCTORS.fullmatch(name):
            module, _, function = name.partition(":")
            return _restored(getattr(importlib.import_module(module), function)(*arguments), state)
    raise ValueError(f"its state holds a {str(tag)[:30]!r} that a model may not have")


def _is_method(function: Any, owner: Any) -> bool:
    """Otherwise a file could bind any function to an argument of its own choosing."""
    return getattr(type(owner), function.__name__, None) is function


def _takes_any_arguments(function: Any, code: Code) -> bool:
    """Our functions only compute, whatever they are given. A user's may do anything with a path or a command."""
    return code.is_reference or getattr(function, "__module__", "") in _FUNCTIONS


def _has_cache(value: Any) -> bool:
    """scikit-learn's `memory` is a folder of pickles, which it would load."""
    return type(value).__module__.startswith("sklearn.") and getattr(value, "memory", None) is not None


def _is_allowed(kind: type, code: Code) -> bool:
    return _referred(f"{kind.__module__}:{kind.__qualname__}", code) is kind


def _referred(name: str, code: Code) -> Any:
    """The class or function called `module:name`, if it may be used. No other module is even imported."""
    module, _, inner = name.partition(":")
    has_functions = module in code.sources.own or module in code.sources.borrowed or module in _FUNCTIONS
    if has_functions or _CLASSES.fullmatch(module):
        value: Any = reduce(getattr, inner.split("."), importlib.import_module(module))
        value = getattr(value, "__func__", value)
        # What a module has only imported, such as `os.system`, is not its own.
        is_own = (getattr(value, "__module__", None), getattr(value, "__qualname__", None)) == (module, inner)
        if is_own and (has_functions or isinstance(value, type)):
            return value
    raise ValueError(f"its state names {name[:80]}, which a model may not use")


def _restored(blank: Any, state: Any) -> Any:
    if state is None:
        return blank
    if hasattr(type(blank), "__setstate__"):
        type(blank).__setstate__(blank, state)
        return blank
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    if attributes:
        vars(blank).update(attributes)
    for name, value in slots.items():
        object.__setattr__(blank, name, value)
    return blank
