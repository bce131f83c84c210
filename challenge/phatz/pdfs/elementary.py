"""Parts for kernels that must compile to vector instructions, which a call of NumPy's `exp` or `log` prevents."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.extending import intrinsic

from phatz.kernels import inline

_LN2 = math.log(2)
_MANTISSA = 52
_BIAS = 1023
_SINGLE_MANTISSA = 23
_SINGLE_BIAS = 127
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))
#: The highest powers first: of e^x in pairs, of e^x, and of artanh(x)/x in x².
_EXP_SERIES = tuple((1 / math.factorial(power), 1 / math.factorial(power + 1)) for power in range(10, -1, -2))
_SINGLE_SERIES = tuple(np.float32(1 / math.factorial(power)) for power in range(6, -1, -1))
_ARTANH_SERIES = tuple(1 / power for power in range(17, 0, -2))


@inline
def exp(x: float) -> float:
    """e^x to 10⁻¹³, for x up to 700. It stops falling at e^−700."""
    x = max(x, -700.0)
    twos = np.rint(x * (1 / _LN2))
    rest = x - twos * _LN2
    # The even and the odd powers are summed apart, so that the processor need not wait for each step.
    even = odd = 0.0
    for even_coefficient, odd_coefficient in _EXP_SERIES:
        even = even * (rest * rest) + even_coefficient
        odd = odd * (rest * rest) + odd_coefficient
    series = even + odd * rest
    # Only AVX-512 converts between floats and 64-bit integers in a vector, so here and below they pass through 32 bits.
    return series * np.int64((np.int32(twos) + _BIAS) << _MANTISSA).view(np.float64)


@inline
def exp_single(x: np.float32) -> np.float32:
    """e^x to 10⁻⁵ in single precision, which takes under half the time, for x up to 80. It stops falling at e^−80."""
    x = max(x, np.float32(-80))
    twos = np.rint(x * np.float32(1 / _LN2))
    rest = x - twos * np.float32(_LN2)
    series = np.float32(0)
    for coefficient in _SINGLE_SERIES:
        series = series * rest + coefficient
    return series * np.int32((np.int32(twos) + _SINGLE_BIAS) << _SINGLE_MANTISSA).view(np.float32)


@inline
def log(x: float) -> float:
    """ln x to 10⁻¹³, for x from 10⁻³⁰⁰ to 10³⁰⁰."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> _MANTISSA
    near_one = np.int64(bits - (twos << _MANTISSA)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    series = 0.0
    for coefficient in _ARTANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return np.int32(twos) * _LN2 + 2 * ratio * series


def _lesser(_typing: Any, kind: Any, _same: Any) -> tuple[Any, Callable[..., Any]]:
    """The lesser of two floats of one type, neither NaN. Unlike with `min`, a running minimum is vectorised."""

    def generate(_context: Any, builder: Any, _signature: Any, pair: Any) -> Any:
        from llvmlite.ir import FunctionType

        own = pair[0].type
        minimum = builder.module.declare_intrinsic("llvm.minnum", [own], FunctionType(own, [own, own]))
        return builder.call(minimum, pair, fastmath=("nnan", "nsz"))

    return kind(kind, kind), generate


lesser = cast(Callable[[float, float], float], intrinsic(_lesser))
