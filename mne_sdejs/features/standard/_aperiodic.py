"""Separate spectra into an aperiodic curve and the peaks above it.

The model is that of Donoghue et al. (2020), Nature Neuroscience 23, 1655. Their
algorithm fits a Gaussian to each peak. Here the bins that lie in a peak are weighed
down instead, so that thousands of spectra can be fitted at once.
"""

from typing import NamedTuple

import numpy as np

from ..._utils import Array

ALPHA_RANGE = 7.0, 13.0
_ROUNDS = 7
# Peaks are sought after smoothing by this many Hz at 10 Hz. Faster ones are wider.
_PEAK_WIDTH, _WIDENING = 0.9, 0.3
# A bin has half its weight if it lies this many standard errors above the curve.
_HALF_WEIGHT = 1.7
# The curve's ends set its slope, so they need more evidence to count as a peak.
_EDGE = 0.6
_FIRST_ALPHA_WEIGHT = 0.1
# A weak prior holds the knee where the spectrum hardly shows it.
_USUAL_EXPONENT, _USUAL_KNEE, _KNEE_PRIOR = 2.0, 7.0, 2.0
_KNEE_LIMITS, _EXPONENT_LIMITS = (0.1, 100.0), (0.1, 8.0)
# A peak rises above the curve by this many standard errors, and by this log ratio.
_PEAK_ERRORS, _PEAK_HEIGHT = 4.0, 0.2
# It also rises above its surroundings, which the bend of a knee hardly does.
_SURROUNDINGS, _PROMINENCE = 2.5, 0.07


class AperiodicFit(NamedTuple):
    """The curve ``10**offset / (knee**exponent + freqs**exponent)`` of each spectrum.

    ``residuals`` is the natural log of the spectrum over the curve, and ``noise`` the
    standard error of that in one bin.
    """

    offset: Array
    exponent: Array
    knee: Array
    residuals: Array
    noise: Array


class _Curve(NamedTuple):
    log_offset: Array
    exponent: Array
    knee: Array
    residuals: Array


def fit_aperiodic(freqs: Array, power: Array, knee: bool = False) -> AperiodicFit:
    """Fit positive spectra (n_spectra, n_freqs). Without ``knee``, that is at 0 Hz."""
    logs = np.log(power)
    levels = logs.mean(axis=1)
    # Centred logs are small, whatever the unit, so single precision holds them.
    logs = (logs - levels[:, None]).astype(np.float32)
    noise = _noise(logs)
    to_edge = np.log(np.minimum(freqs / freqs[0], freqs[-1] / freqs) * 1.05)
    kernel = _smoothing(freqs, _PEAK_WIDTH * (freqs / 10) ** _WIDENING)
    kernel *= -np.expm1(-to_edge / _EDGE) / np.linalg.norm(kernel, axis=0)
    weights = np.ones_like(logs)
    weights[:, _in_alpha(freqs)] = _FIRST_ALPHA_WEIGHT
    ones = np.ones_like(noise)
    curve = _Curve(levels, _USUAL_EXPONENT * ones, _USUAL_KNEE * ones, logs)
    for _ in range(_ROUNDS):
        if knee:
            curve = _improve_knee(freqs, logs, weights, noise, curve)
        else:
            curve = _fit_line(freqs, logs, weights)
        excess = np.maximum(curve.residuals @ kernel, 0)
        excess /= _HALF_WEIGHT * noise[:, None]
        weights = 1 / (1 + excess**2)
    offset = (curve.log_offset + levels) / np.log(10)
    return AperiodicFit(offset, curve.exponent, curve.knee, curve.residuals, noise)


def alpha_peak(freqs: Array, fit: AperiodicFit) -> tuple[Array, Array]:
    """Return the frequency and height of the highest peak at 7 to 13 Hz, or NaN."""
    kernel = _smoothing(freqs, _PEAK_WIDTH)
    smooth = fit.residuals @ kernel
    before, here, after = smooth[:, :-2], smooth[:, 1:-1], smooth[:, 2:]
    errors = fit.noise[:, None] * np.linalg.norm(kernel, axis=0)[1:-1]
    is_peak = (here > before) & (here >= after) & _in_alpha(freqs[1:-1])
    is_peak &= here > np.maximum(_PEAK_ERRORS * errors, _PEAK_HEIGHT)
    wide = _smoothing(freqs, _SURROUNDINGS)
    # Smoothing what is left once more follows a slow bend (Tukey's twicing).
    surroundings = fit.residuals @ (2 * wide - wide @ wide)
    is_peak &= here - surroundings[:, 1:-1] > _PROMINENCE
    highest = np.where(is_peak, here, 0).argmax(axis=1)
    around = highest[:, None] + np.arange(3)
    three = np.take_along_axis(smooth, around, axis=1)
    three[~is_peak.any(axis=1)] = np.nan
    # The top of the Gaussian through the highest bin and its neighbours.
    low, top, high = np.log(np.maximum(three, 1e-3)).T
    shift = (low - high) / (2 * (low - 2 * top + high))
    frequency = freqs[highest + 1] + shift * (freqs[1] - freqs[0])
    return frequency.clip(*ALPHA_RANGE), np.exp(top - shift * (low - high) / 4)


def _in_alpha(freqs: Array) -> Array:
    return (freqs >= ALPHA_RANGE[0]) & (freqs <= ALPHA_RANGE[1])


def _noise(logs: Array) -> Array:
    """Estimate each spectrum's scatter from bins that its taper does not mix."""
    bends = np.sort(np.abs(logs[:, :-4] - 2 * logs[:, 2:-2] + logs[:, 4:]), axis=1)
    # The median of such bends in normal noise is 0.6745 * sqrt(6) deviations.
    return np.maximum(bends[:, bends.shape[1] // 2] / 1.652, 1e-3)


def _smoothing(freqs: Array, widths: Array | float) -> Array:
    """Return the matrix whose columns are Gaussian windows that sum to 1."""
    distances = np.abs(freqs[:, None] - freqs) / widths
    # Denormal numbers in the tails would slow the products.
    kernel = np.where(distances < 5, np.exp(-0.5 * distances**2), 0)
    return (kernel / kernel.sum(axis=0)).astype(np.float32)


def _fit_line(freqs: Array, logs: Array, weights: Array) -> _Curve:
    """Fit straight lines in log-log coordinates, by weighted least squares."""
    x = np.log(freqs).astype(np.float32)
    weights = weights / weights.sum(axis=1, keepdims=True)
    mean_x, mean_log = weights @ x, np.vecdot(weights, logs)
    centred = x - mean_x[:, None]
    weights *= centred
    exponent = -np.vecdot(weights, logs) / np.vecdot(weights, centred)
    residuals = logs - mean_log[:, None] + exponent[:, None] * centred
    return _Curve(
        mean_log + exponent * mean_x, exponent, np.zeros(len(logs)), residuals
    )


def _improve_knee(
    freqs: Array, logs: Array, weights: Array, noise: Array, curve: _Curve
) -> _Curve:
    """Take one Gauss-Newton step in the exponent and the log of the knee."""
    x = np.log(freqs).astype(np.float32)
    exponent, log_knee = curve.exponent, np.log(curve.knee)
    totals = weights.sum(axis=1, keepdims=True)

    def centred(values: Array) -> Array:
        return values - np.vecdot(weights, values)[:, None] / totals

    past_knee = x - log_knee[:, None]
    growth = np.exp(exponent[:, None] * past_knee)
    residuals = logs + np.log1p(growth)
    steepness = growth / (1 + growth)
    # With the weighted means taken out, the offset needs no step of its own.
    by_exponent = centred(-steepness * past_knee)
    by_knee = centred(steepness * exponent[:, None])
    prior = _KNEE_PRIOR * noise**2
    a, b = (np.vecdot(weights * by_exponent, v) for v in (by_exponent, by_knee))
    c = np.vecdot(weights * by_knee, by_knee) + prior
    residuals *= weights
    u, v = np.vecdot(residuals, by_exponent), np.vecdot(residuals, by_knee)
    v += prior * (np.float32(np.log(_USUAL_KNEE)) - log_knee)
    a, c = a + 1e-4, c + 1e-4
    steps = np.array([c * u - b * v, a * v - b * u]) / (a * c - b * b)
    steps /= np.maximum(1, np.abs(steps).max(axis=0))
    exponent = np.clip(exponent + steps[0], *_EXPONENT_LIMITS)
    knee = np.clip(np.exp(log_knee + steps[1]), *_KNEE_LIMITS)
    plateau = logs + np.log1p(np.exp(exponent[:, None] * (x - np.log(knee)[:, None])))
    residuals = centred(plateau)
    level = plateau[:, 0] - residuals[:, 0]
    return _Curve(level + exponent * np.log(knee), exponent, knee, residuals)
