"""Turn held-out predictions into logits."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from .._utils import Array
from ._constants import CALIBRATION_PENALTY


def inverse_temperature(logits: Array, codes: Array, weights: Array) -> float:
    """Return the likeliest factor for held-out logits (Guo et al., 2017)."""
    n_rows, n_classes = logits.shape
    # Smoothed labels keep the probabilities away from 0 and 1 (Platt, 1999).
    truth = (n_rows * np.eye(n_classes)[codes] + 1) / (n_rows + n_classes)
    size = logits.std() + 1e-30

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * logits / size, axis=1)
        return -weights @ (truth * logs).sum(axis=1)

    found = minimize_scalar(loss, bounds=(-4, 4), options={"xatol": 1e-3})
    return np.exp(found.x) / size


def correction(logits: Array, codes: Array, weights: Array) -> Array:
    """Return a penalised affine change of the logits, with the offsets last.

    This is matrix scaling (Guo et al., 2017). It is needed because least squares masks
    a class that lies between others (Hastie et al., 2009, section 4.2).
    """
    truth = np.eye(logits.shape[1])[codes]
    inputs = np.column_stack([logits, np.ones(len(logits))])
    shape = inputs.shape[1], logits.shape[1]

    def loss(change: Array) -> tuple[float, Array]:
        logs = log_softmax(logits + inputs @ change.reshape(shape), axis=1)
        slope = (inputs.T * weights) @ (np.exp(logs) - truth)
        pull = CALIBRATION_PENALTY * change
        return pull @ change / 2 - weights @ (truth * logs).sum(1), slope.ravel() + pull

    found = minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B")
    return found.x.reshape(shape)
