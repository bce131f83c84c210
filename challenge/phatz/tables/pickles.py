"""The pickles that pandas leaves in HDF5 files, read without running anything.

pandas's own reader unpickles in full, which would let an entry run code on its host. Here no name is imported: NumPy's
few are answered by stand-ins that only keep their arguments, and arrays are then made from plain numbers and bytes.
"""

import io
import pickle
import pickletools
from typing import Any, Literal

import numpy as np

from phatz.arrays import Array


class _Type:
    def __init__(self, code: str, *_: Any) -> None:
        self.code = code
        self.byte_order = "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _Array:
    """Takes the arguments of `_frombuffer`; or else, as `_reconstruct` does, its state later."""

    def __init__(self, data: Any, kind: Any, shape: Any, order: Literal["C", "F"] = "C") -> None:
        self.data = data
        self.kind = kind
        self.shape = shape
        self.order = order

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, self.shape, self.kind, fortran, self.data = state
        # Objects are listed in C's order whatever the array's was.
        self.order = "F" if fortran and not isinstance(self.data, list) else "C"

    def made(self) -> Array:
        if isinstance(self.data, list):
            values = np.fromiter(map(_cell, self.data), object, len(self.data))
        else:
            # frombuffer refuses a type that holds pointers.
            values = np.frombuffer(self.data, self.kind.byte_order + self.kind.code)
        return values.reshape(self.shape, order=self.order)


class _Scalar(_Array):
    def __init__(self, kind: _Type, data: bytes) -> None:
        super().__init__(data, kind, ())


def _cell(value: Any) -> Any:
    return value.made()[()] if isinstance(value, _Array) else value


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stand_ins = {"dtype": _Type, "ndarray": _Array, "_reconstruct": _Array, "_frombuffer": _Array}
        if module.partition(".")[0] == "numpy" and name in (*stand_ins, "scalar"):
            return stand_ins.get(name, _Scalar)
        raise pickle.UnpicklingError(f"it holds a pickled {module}.{name}, and only numbers and text are read")


def unpickled(data: bytes) -> Any:
    """Numbers, text, containers of them, or an array."""
    for opcode, argument, _ in pickletools.genops(data):
        # The unpickler would set aside memory for that many objects.
        if opcode.name.endswith("PUT") and int(argument or 0) > len(data):
            raise pickle.UnpicklingError("a pickle's index is out of range")
    return _cell(_Unpickler(io.BytesIO(data)).load())
