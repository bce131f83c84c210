"""How kernels are compiled: serial, without the GIL, and cached on disk. `chunks` supplies the threads."""

from functools import partial

import numba

_compiled = partial(numba.njit, cache=True, nogil=True, error_model="numpy")

kernel = _compiled()
inline = _compiled(inline="always")
#: Sums may be reordered, which lets them use vector instructions.
summing = _compiled(fastmath={"reassoc", "contract"})
#: The same, for numbers that are never NaN.
fast = _compiled(fastmath={"reassoc", "contract", "nnan", "nsz", "arcp"})
