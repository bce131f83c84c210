"""Names for the kinds of array that pass between stages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
#: int64 where every id is an integer that fits; otherwise objects, each an int or a str.
Ids: TypeAlias = NDArray[Any]
