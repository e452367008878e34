"""Connectivity that volume conduction cannot cause, from Fourier coefficients.

Each function takes ``coefficients`` (n_channels, n_segments, n_freqs), and ``bands``
(n_bands, 2), the first bin of each band and the one after its last. It returns
symmetric matrices (n_bands, n_channels, n_channels) with a diagonal of 0.
"""

import numpy as np
from scipy import fft

from ..._utils import Array, jit

_OVERSAMPLING = 2


def wpli(coefficients: Array, bands: Array) -> Array:
    """Return the debiased squared weighted phase lag index, averaged over bins.

    Vinck et al. (2011), NeuroImage 55, 1548.
    """
    n_channels, _, n_freqs = coefficients.shape
    matrices = np.zeros((len(bands), n_channels, n_channels))
    _wpli(*_parts(coefficients), bands, np.empty((3, n_freqs)), matrices)
    return matrices + matrices.mT


def imaginary_coherence(coefficients: Array, bands: Array) -> Array:
    """Return the size of the imaginary part of coherency, averaged over bins first.

    Nolte et al. (2004), Clinical Neurophysiology 115, 2292.
    """
    real, imag = _parts(coefficients.transpose(2, 0, 1))
    norms = np.sqrt(np.vecdot(real, real) + np.vecdot(imag, imag))
    norms[norms == 0] = 1
    matrices = np.zeros((len(bands), len(coefficients), len(coefficients)))
    for matrix, (start, stop) in zip(matrices, bands, strict=True):
        for k in range(start, stop):
            matrix += (
                imag[k] @ real[k].T / np.outer((stop - start) * norms[k], norms[k])
            )
    return np.abs(matrices - matrices.mT)


def envelope_correlation(coefficients: Array, bands: Array) -> Array:
    """Return the orthogonalised envelope correlation, over all segments together."""
    return np.array(
        [
            orthogonalised_correlation(analytic_signals(coefficients[..., start:stop]))
            for start, stop in bands
        ]
    )


def analytic_signals(coefficients: Array) -> Array:
    """Return samples (n_channels, n_samples) of the band that these bins make up.

    They come from the middle half of each segment, where Hann's taper can be undone.
    The band is shifted to 0 Hz, which changes no envelope and no phase difference.
    """
    n_samples = _OVERSAMPLING * coefficients.shape[-1]
    taper = np.sin(np.pi * np.arange(n_samples) / n_samples) ** 2
    middle = taper >= 0.49
    signals = fft.ifft(coefficients, n_samples)[..., middle] / taper[middle]
    return signals.reshape(len(coefficients), -1)


def orthogonalised_correlation(signals: Array) -> Array:
    """Correlate each envelope with that of the others' parts that are out of phase.

    ``signals`` is analytic, of shape (n_channels, n_samples). The two directions of a
    pair are averaged. Hipp et al. (2012), Nature Neuroscience 15, 884.
    """
    real, imag = _parts(signals)
    envelopes = np.sqrt(real**2 + imag**2)
    inverses = np.divide(1, envelopes, out=np.zeros_like(real), where=envelopes > 0)
    matrix = np.zeros((len(signals), len(signals)))
    _correlate(real, imag, envelopes, inverses, matrix)
    return (matrix + matrix.T) / 2


def _parts(values: Array) -> tuple[Array, Array]:
    return values.real.astype(float, "C"), values.imag.astype(float, "C")


@jit
def _wpli(real: Array, imag: Array, bands: Array, sums: Array, out: Array) -> None:
    n_channels, n_segments, n_freqs = real.shape
    signed, sizes, squares = sums[0], sums[1], sums[2]
    for i in range(n_channels):
        for j in range(i):
            for k in range(n_freqs):
                signed[k] = sizes[k] = squares[k] = 0.0
            for s in range(n_segments):
                for k in range(n_freqs):
                    lag = imag[i, s, k] * real[j, s, k] - real[i, s, k] * imag[j, s, k]
                    signed[k] += lag
                    sizes[k] += abs(lag)
                    squares[k] += lag * lag
            for band in range(len(bands)):
                start, stop = bands[band, 0], bands[band, 1]
                total = 0.0
                for k in range(start, stop):
                    weight = sizes[k] * sizes[k] - squares[k]
                    if weight > 0:
                        total += (signed[k] * signed[k] - squares[k]) / weight
                out[band, i, j] = total / (stop - start)


@jit
def _correlate(
    real: Array, imag: Array, envelopes: Array, inverses: Array, out: Array
) -> None:
    n_channels, n_samples = real.shape
    for i in range(n_channels):
        for j in range(n_channels):
            n = x = y = xx = yy = xy = 0.0
            for t in range(n_samples):
                # Where either channel is flat, the pair has no sample.
                counts = 1.0 if envelopes[i, t] * envelopes[j, t] > 0 else 0.0
                lag = imag[i, t] * real[j, t] - real[i, t] * imag[j, t]
                own, other = counts * envelopes[j, t], abs(lag) * inverses[j, t]
                n += counts
                x += own
                y += other
                xx += own * own
                yy += other * other
                xy += own * other
            spread = (n * xx - x * x) * (n * yy - y * y)
            if i != j and spread > 0:
                out[i, j] = (n * xy - x * y) / spread**0.5
