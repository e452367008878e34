"""Whitened views of the channels, of which every spatial feature is a weighted sum.

A view is learnt from training epochs without their labels, and is only arrays.
"""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from ..._utils import Array
from ._triangles import negative_inverse, pack, triangle_places, triangle_scales, unpack

# More channels than this are reduced to their strongest principal components.
MOST_COMPONENTS = 128
# Directions with less than this share of the mean variance are not blown up.
_FLOOR = 0.03
_WAVE_FLOOR = 0.001
_N_WAVE_BANDS = 12
_ROWS_FOR_NOISE = 500


@dataclass(frozen=True, eq=False)
class Tangent:
    r"""A band's covariance :math:`C`, in the tangent space at the training mean.

    With :math:`Z` the whitened :math:`C` over its mean eigenvalue :math:`t`, the
    entries are those of :math:`2 (Z - I)(Z + I)^{-1} + \log(t) I`. This Cayley map
    agrees with the matrix logarithm to second order. Unlike it, it is bounded, so a
    short, rank-deficient or spoilt epoch does no harm. For classification in the
    tangent space, see Barachant et al. (2012).
    """

    feature: ClassVar = "covariance"
    bands: Array  # which of the measured bands are summed
    gains: Array  # each channel's, 0 if it is left out
    mean: Array
    axes: Array  # (n_channels, n_components)
    spread: Array  # the standard deviation along each axis

    @classmethod
    def learn(cls, spatial: Array, bands: Array, gains: Array) -> Self:
        """Find the mean, in which each epoch counts alike whatever its size."""
        total, logs = np.zeros((len(gains), len(gains))), []
        for rows in _epoch_blocks(len(spatial), len(gains)):
            matrices = _covariances(spatial[rows], bands, gains)
            sizes = matrices.trace()
            total += matrices @ (1 / np.where(sizes > 0, sizes, np.inf))
            logs.append(np.log(sizes[sizes > 0]))
        mean = total / total.trace() * np.exp(np.concatenate(logs).mean())
        return cls(bands, gains, mean, *_principal_axes(mean, gains, _FLOOR))

    def __call__(self, spatial: Array) -> Array:
        """Return the upper triangles, which keep the matrices' distances."""
        size = len(self.spread)
        whitening = (self.axes / self.spread).astype(np.float32)
        first, second = np.triu_indices(size)
        places = triangle_places(size)
        diagonal, scales = places.diagonal(), 4 * triangle_scales(size).astype("f")
        entries = np.empty((len(spatial), len(first)), np.float32)
        for rows in _epoch_blocks(len(spatial), len(self.gains)):
            matrices = _covariances(spatial[rows], self.bands, self.gains)
            for row, missing in _incomplete(spatial[rows], self.gains):
                matrices[..., row] = self._completed(matrices[..., row], missing)
            white = whitening.T @ np.tensordot(whitening, matrices, (0, 0))
            level = np.maximum(white.trace() / size, 1e-12)
            upper = white[first, second] / level
            upper[diagonal] += 1
            negative_inverse(upper, places, np.empty((size + 2, len(level)), "f"))
            upper[diagonal] += (2 + np.log(level)) / 4
            np.multiply(upper.T, scales, out=entries[rows])
        return entries

    def sharpen(self, weights: Array) -> list[Array]:
        """Square the eigenvalues of each weight matrix, keeping their signs.

        Its eigenvectors are spatial filters, as in CSP (Ramoser et al., 2000). Most of
        the weak ones are noise.
        """
        values, vectors = np.linalg.eigh(unpack(weights.T))
        return [pack((vectors * (values * np.abs(values))[:, None]) @ vectors.mT).T]

    def electrode_weights(self) -> Array:
        """Return the weights that read off each electrode's whitened power."""
        return pack(self.axes[:, :, None] * self.axes[:, None]).T

    def log_powers(self, spatial: Array) -> Array:
        """Return each channel's log power in the band, NaN where it is flat."""
        places = triangle_places(len(self.gains)).diagonal()
        diagonal = spatial["covariances"][:, self.bands[:, None], places]
        power = diagonal.sum(axis=1) * (spatial["scale"] * self.gains) ** 2
        return np.log(np.where(power > 0, power, np.nan))

    def _completed(self, matrix: Array, missing: Array) -> Array:
        """Predict the covariances of flat channels from those of the others."""
        known = (self.gains > 0) & ~missing
        if not known.any():
            return self.mean
        mixing = _extrapolation(self.mean, known)
        size = matrix.trace() / self.mean.diagonal()[known].sum()
        change = (matrix - size * self.mean)[np.ix_(known, known)]
        return size * self.mean + mixing @ change @ mixing.T


@dataclass(frozen=True, eq=False)
class Waveform:
    """The signals' cosine terms, whitened over channels in each of a few bands.

    Over frequency they are only half whitened, as responses are mostly slow.
    """

    feature: ClassVar = "waveform"
    gains: Array
    mean: Array  # (n_channels, n_terms)
    term_gains: Array
    covariance: Array
    whitening: Array  # (n_bands, n_components, n_channels)
    typical_size: Array

    @classmethod
    def learn(cls, spatial: Array, gains: Array) -> list[Self]:
        """Return a gently and a fully whitened view.

        The first suits a strong source, or one that differs from subject to subject.
        The second finds a weak source among stronger ones.
        """
        waves = scaled_waves(spatial[:: 1 + len(spatial) // _ROWS_FOR_NOISE], gains)
        present = waves.any(axis=2, keepdims=True)
        sizes = np.linalg.norm(waves, axis=(1, 2), keepdims=True)
        trust = present / (sizes + np.median(sizes) + 1e-20)
        mean = (trust * waves).sum(axis=0) / (trust.sum(axis=0) + 1e-20)
        waves = _unit_size((waves - mean) * present)
        variances = np.mean(waves**2, axis=(0, 1))
        variances += _FLOOR * np.median(variances) + 1e-20
        # Offsets and drifts may be of any size, so the largest terms are capped.
        kept = np.minimum(variances, np.quantile(variances, 0.95)) ** 0.25
        term_gains = kept / np.sqrt(variances)
        waves = _unit_size(waves * term_gains)
        parts = [waves[..., band] for band in _term_bands(len(term_gains))]
        local = np.array([np.tensordot(each, each, ([0, 2], [0, 2])) for each in parts])
        covariance = local.sum(axis=0, dtype=float)
        axes, spread = _principal_axes(covariance, gains, _FLOOR)
        gentle = (axes / np.sqrt(spread)).T[None].repeat(len(local), axis=0)
        axes, spread = _principal_axes(covariance, gains, _WAVE_FLOOR)
        common = (axes / spread**0.9).T
        # Each band has its own noise, of which fewer samples are seen.
        values, vectors = np.linalg.eigh(common @ local @ common.T)
        values = values / (values.mean(axis=1, keepdims=True) + 1e-30) + 0.5
        full = (vectors / np.sqrt(values)[:, None]) @ vectors.mT @ common
        views, sample = [], spatial[:: 1 + len(spatial) // 64]
        for whitening in gentle, full:
            view = cls(gains, mean, term_gains, covariance, whitening, np.array(1.0))
            size = np.median(np.linalg.norm(view._whitened(sample), axis=1))
            views.append(replace(view, typical_size=np.array(size + 1e-20)))
        return views

    def __call__(self, spatial: Array) -> Array:
        """Return the flattened terms. Epochs above the typical size are scaled down."""
        white = self._whitened(spatial)
        sizes = np.sqrt(np.einsum("ij,ij->i", white, white))[:, None]
        return white / np.maximum(sizes, np.float32(self.typical_size))

    def sharpen(self, weights: Array) -> list[Array]:
        """Shrink the small weights, which are mostly noise, in two ways.

        The first suits a brief response of few sources, as xDAWN assumes (Rivet et al.,
        2009). The second suits a steady response: a single source, at each class's own
        frequencies.
        """
        terms = weights.T.reshape(-1, self.whitening.shape[1], len(self.term_gains))
        courses = fft.idct(terms * _envelope(terms, (0, 1), 2) ** 0.3, norm="ortho")
        brief = fft.dct(courses * _envelope(courses, (0, 1), 3) ** 0.7, norm="ortho")
        brief = _main_sources(brief, 0.5) @ brief
        steady = terms
        for _ in range(3):
            tuned = terms * _envelope(steady, (1,), 0.7) ** 0.5
            sources = _main_sources(tuned, 2)
            steady = sources @ terms
        return [each.reshape(len(terms), -1).T for each in (brief, sources @ tuned)]

    def _whitened(self, spatial: Array) -> Array:
        waves = scaled_waves(spatial, self.gains)
        waves -= self.mean
        waves *= self.term_gains
        for row, missing in _incomplete(spatial, self.gains):
            known = (self.gains > 0) & ~missing
            waves[row] = _extrapolation(self.covariance, known) @ waves[row, known]
        bands = zip(self.whitening, _term_bands(waves.shape[2]), strict=True)
        parts = [matrix.astype(np.float32) @ waves[..., band] for matrix, band in bands]
        return np.concatenate(parts, axis=2).reshape(len(waves), -1)


@dataclass(frozen=True, eq=False)
class Tones:
    """The canonical correlation at each frequency (Lin et al., 2006)."""

    feature: ClassVar = "canonical_correlation"

    def __call__(self, spatial: Array) -> Array:
        """Return the correlations over their root mean square."""
        return spatial["tones"]


View = Tangent | Waveform | Tones


def scaled_waves(spatial: Array, gains: Array) -> Array:
    """Return the cosine terms, in each channel's typical standard deviations."""
    return spatial["waves"] * _sizes(spatial, gains)[..., None]


def _sizes(spatial: Array, gains: Array) -> Array:
    # The cap keeps the squares of any artefact within single precision.
    return np.minimum(spatial["scale"] * gains, 1e6).astype(np.float32)


def _epoch_blocks(n_epochs: int, n_channels: int) -> list[slice]:
    """Cut epochs into runs that stay in cache, but are long enough to vectorise."""
    size = max(2**18 // n_channels**2, min(64, 2**24 // n_channels**2), 1)
    return [slice(start, start + size) for start in range(0, n_epochs, size)]


def _covariances(spatial: Array, bands: Array, gains: Array) -> Array:
    """Return matrices with the epochs last, so that each step serves them all."""
    triangles = reduce(np.add, (spatial["covariances"][:, band] for band in bands))
    matrices = np.ascontiguousarray(triangles.T)[triangle_places(len(gains))]
    scale = np.ascontiguousarray(_sizes(spatial, gains).T)
    matrices *= scale
    matrices *= scale[:, None]
    return matrices


def _principal_axes(
    covariance: Array, gains: Array, floor: float
) -> tuple[Array, Array]:
    n_used = int(np.count_nonzero(gains))
    count = min(n_used, MOST_COMPONENTS)
    values, vectors = np.linalg.eigh(covariance)
    floor = floor * values.sum() / n_used + 1e-20
    return vectors[:, -count:], np.sqrt(values[-count:] + floor)


def _incomplete(spatial: Array, gains: Array) -> list[tuple[int, Array]]:
    """List the epochs in which a channel in use is flat, each with its mask."""
    missing = (spatial["scale"] == 0) & (gains > 0)
    return [(int(row), missing[row]) for row in np.flatnonzero(missing.any(axis=1))]


def _extrapolation(covariance: Array, known: Array) -> Array:
    """Return the regression of all channels on the known ones."""
    inner = covariance[np.ix_(known, known)]
    ridge = (1e-6 * covariance.diagonal().mean() + 1e-20) * np.eye(len(inner))
    return np.linalg.solve(inner + ridge, covariance[known]).T


def _unit_size(waves: Array) -> Array:
    return waves / np.maximum(np.linalg.norm(waves, axis=(1, 2), keepdims=True), 1e-20)


def _term_bands(n_terms: int) -> list[slice]:
    """Cut the cosine terms into bands that widen with the frequency."""
    edges = np.unique(np.ceil(n_terms * np.linspace(0, 1, _N_WAVE_BANDS + 1) ** 1.5))
    return [slice(start, stop) for start, stop in pairwise(edges.astype(int))]


def _envelope(values: Array, over: tuple[int, ...], width: float) -> Array:
    energy = gaussian_filter1d((values**2).sum(axis=over, keepdims=True), width)
    return energy / (energy.max(axis=2, keepdims=True) + 1e-30)


def _main_sources(terms: Array, power: float) -> Array:
    """Return a matrix that scales each source by a power of its share of the energy."""
    values, vectors = np.linalg.eigh((terms @ terms.mT).sum(axis=0))
    return (vectors * np.maximum(values / values.max(), 0) ** power) @ vectors.T
