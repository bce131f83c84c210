"""A network of N:2N:2N:1 on the magnitudes, stopped on a validation set, after ANNz.

Collister & Lahav (2004), and PHAT §2.12. It is a committee of two, trained by Adam on whitened inputs with a loss that
is robust to outliers, where ANNz uses a quasi-Newton method on the plain square.
"""

from phatz.estimation import Training
from phatz.estimation.networks import Scaling
from phatz.estimation.perceptrons import Perceptrons
from phatz.estimation.tuning import Regression

NEEDS = {"training"}


def fit(data: Training) -> Perceptrons:
    return Perceptrons.fit(data, [2 * len(data.photometry.bands)] * 2, Scaling.whitening, members=2)


method = Regression(fit, Perceptrons.predict)
train, estimate = method.train, method.estimate
