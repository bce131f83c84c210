"""Small feed-forward networks in NumPy, trained by Adam (Kingma & Ba 2014)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phatz.arrays import Floats
from phatz.kernels import kernel, summing
from phatz.pdfs.elementary import exp, exp_single

#: From the outputs and the targets to each object's loss, and its gradient with respect to the outputs.
Head = Callable[[Floats, Floats], tuple[Floats, Floats]]
#: Gives a layer's values and their slopes. It may overwrite its argument.
Activation = Callable[[Floats], tuple[Floats, Floats]]

#: Training is in float32, for speed. Estimates are in float64, so that they do not depend on the chunk.
FAST = np.float32
CHECKS = 40


def tanh(x: Floats) -> tuple[Floats, Floats]:
    y = np.tanh(x)
    return y, 1 - y * y


def softplus(x: Floats) -> tuple[Floats, Floats]:
    return np.maximum(x, 0) + np.log(1 + np.exp(-np.minimum(np.abs(x), 30))), 0.5 + 0.5 * np.tanh(0.5 * x)


def silu(x: Floats) -> tuple[Floats, Floats]:
    """x σ(x), in place."""
    slope = np.empty_like(x)
    _gate(x.reshape(-1), slope.reshape(-1))
    return x, slope


@summing
def _gate(x: Floats, slope: Floats) -> None:
    """Turns x into SiLU's values, and fills in its slopes."""
    own = x.dtype.type
    for k in range(len(x)):
        power = min(-x[k], own(40))
        fall = own(exp_single(np.float32(power)) if x.itemsize == 4 else exp(power))
        gate = own(1) / (own(1) + fall)
        value = x[k] * gate
        x[k] = value
        slope[k] = (own(1) - gate) * value + gate


@kernel
def _add_bias(y: Floats, bias: Floats) -> None:
    """NumPy is slow over rows this short, here and in the sum below."""
    for i in range(len(y)):
        for k in range(len(bias)):
            y[i, k] += bias[k]


@kernel
def _sum_rows(back: Floats, out: Floats) -> None:
    out[:] = 0
    for i in range(len(back)):
        for k in range(len(out)):
            out[k] += back[i, k]


def softmax(x: Floats) -> Floats:
    y = np.exp(np.maximum(x - x.max(axis=1, keepdims=True), -40))
    return y / y.sum(axis=1, keepdims=True)


def robust_square(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Pseudo-Huber: the square for errors under 0.05, and linear beyond, so that outliers do not drag the rest."""
    error = outputs - targets[:, None]
    root = np.sqrt(error * error + 0.05**2)
    return root[:, 0], error / root


def cross_entropy(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Of a softmax over bins; a target is its bin's index."""
    gradient, hit = softmax(outputs), (np.arange(len(targets)), targets.astype(int))
    losses = -np.log(gradient[hit])
    gradient[hit] -= 1
    return losses, gradient


def mixture_parameters(outputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The weights, means and widths that a mixture-density network's outputs stand for."""
    count = outputs.shape[1] // 3
    return softmax(outputs[:, :count]), outputs[:, count:-count], 0.003 + np.exp(outputs[:, -count:].clip(-9, 3) - 1)


def mixture_likelihood(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Minus the log-likelihood of a Gaussian mixture (Bishop 1994), above a flat floor for wrong redshifts."""
    # With each component's numbers side by side in memory, NumPy takes a third less time.
    weights, means, widths = mixture_parameters(np.asfortranarray(outputs))
    pulls = (targets[:, None] - means) / widths
    parts = weights / widths * np.exp(-0.5 * np.minimum(pulls * pulls, 60))
    total = parts.sum(axis=1, keepdims=True) + 1e-4
    shares = parts / total
    by_weight = weights * shares.sum(axis=1, keepdims=True) - shares
    by_width = shares * (1 - pulls * pulls) * (1 - 0.003 / widths)
    gradient = np.concatenate([by_weight, -shares * pulls / widths, by_width], axis=1)
    return -np.log(total[:, 0]), np.ascontiguousarray(gradient)


@dataclass(frozen=True)
class Scaling:
    """An affine map of the inputs, clipped so that an object far outside the training set stays tame."""

    centre: Floats
    matrix: Floats

    @classmethod
    def standard(cls, x: Floats) -> "Scaling":
        return cls(x.mean(axis=0), np.diag(1 / (x.std(axis=0) + 1e-3)))

    @classmethod
    def whitening(cls, x: Floats) -> "Scaling":
        """Magnitudes are so correlated that gradient descent would take long to find the colours in them."""
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(x.T)))
        return cls(x.mean(axis=0), axes / np.sqrt(variances.clip(0) + 1e-3))

    def __call__(self, x: Floats) -> Floats:
        return ((x - self.centre) @ self.matrix).clip(-8, 8)


@dataclass(frozen=True)
class Network:
    sizes: Sequence[int]
    activation: Activation
    #: Every layer's matrix and bias, end to end.
    parameters: Floats

    @classmethod
    def new(cls, sizes: Sequence[int], activation: Activation, rng: np.random.Generator) -> "Network":
        parts = [rng.normal(0, inputs**-0.5, (inputs + 1, outputs)) for inputs, outputs in pairwise(sizes)]
        parts[-1][:-1] *= 0.1
        parts[-1][-1] = rng.normal(0, 0.5, sizes[-1])
        return cls(sizes, activation, np.concatenate([part.ravel() for part in parts]))

    def layers(self, flat: Floats) -> list[Floats]:
        """Views of (inputs + 1, outputs), the bias last."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(self.sizes)]
        parts = np.split(flat, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def __call__(self, x: Floats) -> Floats:
        return self._forward(self.layers(self.parameters.astype(x.dtype)), x)[0][-1]

    def _forward(self, layers: list[Floats], x: Floats) -> tuple[list[Floats], list[Floats]]:
        values, slopes = [x], []
        for layer in layers:
            y = values[-1] @ layer[:-1]
            _add_bias(y, layer[-1])
            if layer is not layers[-1]:
                y, slope = self.activation(y)
                slopes.append(slope)
            values.append(y)
        return values, slopes

    def trained(
        self,
        head: Head,
        train: tuple[Floats, Floats, Floats],
        held: tuple[Floats, Floats, Floats],
        rng: np.random.Generator,
        steps: int,
        batch: int = 256,
        rate: float = 4e-3,
        decay: float = 0.01,
    ) -> "Network":
        """On (inputs, targets, weights), with a cosine schedule; it keeps the state that did best on `held`."""
        x, targets, held_x, held_targets = (values.astype(FAST) for values in (*train[:2], *held[:2]))
        weight = (train[2] / train[2].mean() / batch).astype(FAST)
        flat = self.parameters.astype(FAST)
        gradient, first, second, scratch, average = (np.zeros_like(flat) for _ in range(5))
        layers, gradients = self.layers(flat), self.layers(gradient)
        best, least, period = flat.copy(), np.inf, max(steps // CHECKS, 1)
        for step in range(1, steps + 1):
            rows = rng.integers(len(x), size=batch)
            values, slopes = self._forward(layers, x[rows])
            back = head(values[-1], targets[rows])[1] * weight[rows, None]
            for index in reversed(range(len(layers))):
                np.matmul(values[index].T, back, out=gradients[index][:-1])
                _sum_rows(back, gradients[index][-1])
                if index:
                    back = back @ layers[index][:-1].T
                    back *= slopes[index - 1]
            # A rare huge gradient would wreck Adam's running moments.
            gradient *= min(1.0, 5 / (float(gradient @ gradient) ** 0.5 + 1e-12))
            first *= 0.9
            first += gradient
            second *= 0.99
            second += np.square(gradient, out=scratch)
            second += 1e-16
            now = float(rate * min(step / 100, 1) * (1 + np.cos(np.pi * step / steps)) / 2)
            np.divide(first, np.sqrt(second, out=scratch), out=scratch)
            flat *= 1 - now * decay
            scratch *= now
            flat -= scratch
            average += flat
            if step % period == 0:
                # The mean over the period is nearer the minimum than any one step of it.
                average /= period
                outputs = self._forward(self.layers(average), held_x)[0][-1]
                if (loss := np.average(head(outputs, held_targets)[0], weights=held[2])) < least:
                    best, least = average.copy(), loss
                average[:] = 0
        return Network(self.sizes, self.activation, best.astype(float))


def steps_for(objects: int, epochs: int, most: int, batch: int = 256) -> int:
    return int(np.clip(epochs * objects / batch, 1000, most))
