"""What weights do to a sample."""

from phatz.arrays import Floats


def effective_size(weight: Floats) -> float:
    """Kish's (Σw)²/Σw²."""
    return float(weight.sum() ** 2 / (weight @ weight))
