"""How kernels are compiled: serial, without the GIL, and cached on disk. `chunks` supplies the threads."""

from functools import partial
from typing import Any

import numba

_compiled = partial(numba.njit, cache=True, nogil=True, error_model="numpy")
_NEVER_NAN = {"reassoc", "contract", "nnan", "nsz", "arcp"}
_NO_RUNTIME: dict[str, Any] = {"_nrt": False}

kernel = _compiled()
inline = _compiled(inline="always")
#: Sums may be reordered, which lets them use vector instructions.
summing = _compiled(fastmath={"reassoc", "contract"})
#: The same, for numbers that are never NaN.
fast = _compiled(fastmath=_NEVER_NAN)
#: The same, for a kernel that makes no array. It keeps no count of references, which each view would lock.
uncounted = _compiled(fastmath=_NEVER_NAN, **_NO_RUNTIME)
#: Keeps no count of references either, and rounds as NumPy does.
uncounted_exact = _compiled(**_NO_RUNTIME)
