"""An autoregressive model of each signal, and what it leaves unexplained."""

from collections.abc import Iterator

import numpy as np

from .._jit import jit
from .._typing import Array
from ._batch import Batch, Columns
from ._statistics import autocovariances
from ._time import describe_distribution

# White noise at this share of the variance is added to the model. Without it
# the fit would whiten a filter's stop band and bring back what was removed.
NOISE_FLOOR = 1e-4


def autoregressive(batch: Batch) -> Iterator[Columns]:
    """Yule-Walker coefficients, partial autocorrelations and residual statistics."""
    order = min(batch.settings.ar_order, batch.n_times // 8)
    covariances = autocovariances(
        batch.unit * taper(batch.n_times), np.arange(order + 1)
    )
    covariances[:, 0] *= 1 + NOISE_FLOOR
    coefficients, partial = _levinson(covariances)
    lags = range(1, order + 1)
    yield Columns([f"ar_coefficient_{lag}" for lag in lags], coefficients)
    yield Columns([f"partial_autocorrelation_{lag}" for lag in lags], partial)
    residuals = _residuals(batch.unit, coefficients)
    yield from describe_distribution(batch, "ar_residual", residuals)


def taper(n_times: int) -> Array:
    """Fade the outer tenths, whose cut ends would otherwise look like white noise."""
    from_edge = np.minimum(np.arange(n_times), np.arange(n_times)[::-1]) + 0.5
    ramp = np.minimum(from_edge / (0.1 * n_times), 1)
    return ramp * ramp * (3 - 2 * ramp)


@jit
def _levinson(covariances: Array) -> tuple[Array, Array]:
    order = covariances.shape[1] - 1
    coefficients = np.zeros((len(covariances), order))
    partial = np.empty((len(covariances), order))
    previous = np.empty(order)
    for row in range(len(covariances)):
        model, covariance = coefficients[row], covariances[row]
        error = covariance[0]
        for size in range(order):
            unexplained = covariance[size + 1]
            for i in range(size):
                previous[i] = model[i]
                unexplained -= model[i] * covariance[size - i]
            reflection = unexplained / error
            for i in range(size):
                model[i] -= reflection * previous[size - 1 - i]
            model[size] = partial[row, size] = reflection
            error *= 1 - reflection * reflection
    return coefficients, partial


@jit
def _residuals(signals: Array, coefficients: Array) -> Array:
    order = coefficients.shape[1]
    residuals = np.zeros((len(signals), signals.shape[1] - order))
    for row in range(len(signals)):
        out = residuals[row]
        for lag in range(order + 1):
            weight = -coefficients[row, lag - 1] if lag else 1.0
            past = signals[row, order - lag :]
            for i in range(len(out)):
                out[i] += weight * past[i]
    return residuals
