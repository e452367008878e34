"""Find the pulses on a trigger channel, as a careful user of `mne.find_events` would.

A channel is handled as its steps: the samples at which it changes, and its new values.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._utils import Array, runs_of

_BLOCK_SAMPLES = 2**18
# The pins of a port settle within this time, or within one sample.
_SETTLING_SECONDS = 0.002
# No experiment sends codes this often for a whole recording.
_MOST_STEPS_A_SECOND = 30
_IDLE_SHARE = 0.9


@dataclass
class Pulses:
    """The first samples and the codes of pulses, and what was done to find them."""

    samples: Array
    codes: Array
    idle: int = 0  # the bits that are high between pulses
    notes: list[str] = field(default_factory=list)


def find_pulses(raw: Any, row: int, mask: int | None = None) -> Pulses:
    """Return the pulses of one channel, in the bits of ``mask``."""
    starts, levels = _read_steps(raw, row)
    n_times, sfreq = raw.n_times, raw.info["sfreq"]
    most = _MOST_STEPS_A_SECOND * n_times / sfreq
    values, notes = np.rint(levels).astype(np.int64) & (mask or -1), []
    if len(starts) > most:
        flips = values[1:] ^ values[:-1]
        noisy = sum(b for b in 1 << np.arange(32) if np.count_nonzero(flips & b) > most)
        is_whole = np.array_equal(levels, np.rint(levels))
        if not is_whole or noisy & 3 == 3:
            lengths = np.diff(starts, append=n_times)
            return _analog_pulses(np.repeat(values if is_whole else levels, lengths))
        if noisy:
            notes.append(f"ignored the bits of {noisy}, which flicker")
            values &= ~noisy
    starts, values = _merge(starts, values)
    idle = _idle_bits(values, np.diff(starts, append=n_times))
    if idle:
        notes.append(f"the codes are given without the idle bits of {idle}")
    values = values ^ idle
    if (is_glitch := _find_glitches(values, np.diff(starts, append=n_times))).any():
        notes.append(f"ignored {is_glitch.sum()} glitches of one sample")
        starts, values = _merge(starts[~is_glitch], values[~is_glitch])
    brief = max(1, round(_SETTLING_SECONDS * sfreq))
    starts, values = _without_transitions(starts, values, n_times, brief)
    sources = _split_sources(starts, values, n_times)
    samples, codes = (np.concatenate(parts) for parts in zip(*sources, strict=True))
    return Pulses(samples[codes != 0], codes[codes != 0], idle, notes)


def _read_steps(raw: Any, row: int) -> tuple[Array, Array]:
    steps = []
    for first in range(0, raw.n_times, _BLOCK_SAMPLES):
        stop = min(first + _BLOCK_SAMPLES, raw.n_times)
        block = np.nan_to_num(raw.get_data([row], first, stop)[0], posinf=0, neginf=0)
        steps.append(_merge(np.arange(first, stop), block))
    starts, levels = _merge(*map(np.concatenate, zip(*steps, strict=True)))
    # MNE takes the numbers for microvolts if it does not know the channel's type.
    if raw.get_channel_types([row]) != ["stim"] and np.abs(levels).max() < 0.5:
        levels = np.round(levels * 1e6, 6)
    return starts, levels


def _merge(starts: Array, values: Array) -> tuple[Array, Array]:
    """Drop the steps that repeat the value before them."""
    is_new = np.append(True, values[1:] != values[:-1])
    return starts[is_new], values[is_new]


def _analog_pulses(line: Array) -> Pulses:
    """Return the plateaus that stand out of a noisy input, coded by their heights."""
    if line.dtype.kind == "i" and np.ptp(line) > 0.99 * 2**16:
        line = line.astype(np.int16)  # MNE wraps the negative numbers of an EDF file
    line = line - np.median(line)
    noise = max(1.48 * np.median(np.abs(line)), np.abs(np.diff(line)).mean())
    runs = [(a, line[a:b]) for a, b in runs_of(np.abs(line) > 3 * noise, 1)]
    runs = [(a, run) for a, run in runs if abs(run.sum()) > 6 * noise * len(run) ** 0.5]
    if not runs:
        return Pulses(np.empty(0, int), np.empty(0, int), 0, ["noise, and no pulses"])
    # A pulse starts where it reaches half its height.
    tall = [np.abs(run) > np.abs(run).max() / 2 for _, run in runs]
    samples = np.array([a + at.argmax() for (a, _), at in zip(runs, tall, strict=True)])
    heights = np.array(
        [np.median(r[at]) for (_, r), at in zip(runs, tall, strict=True)]
    )
    order, codes = np.argsort(heights), np.empty(len(runs), int)
    gaps = np.diff(heights[order]) > 2 * noise
    for alike in np.split(order, np.flatnonzero(gaps) + 1):
        height = np.median(heights[alike])
        # Rounded, a height gives the same code in each file.
        height = height if noise < 1 and abs(height) < 256 else float(f"{height:.2g}")
        codes[alike] = round(height) or 1
    return Pulses(samples, codes, 0, ["noise, so the codes are the pulses' heights"])


def _idle_bits(values: Array, lengths: Array) -> int:
    """Return the bits that are high at the start, and nearly all of the time."""
    bits = [1 << place for place in range(32) if values[0] >> place & 1]
    least = _IDLE_SHARE * lengths.sum()
    idle = sum(bit for bit in bits if lengths[values & bit != 0].sum() > least)
    # A channel that holds each code until the next one is never idle.
    return idle if lengths[values == idle].sum() > 0.55 * lengths.sum() else 0


def _without_transitions(
    starts: Array, values: Array, n_times: int, brief: int
) -> tuple[Array, Array]:
    """Drop the values that appear for a moment while the pins change one by one."""
    is_long = np.pad(np.diff(starts, append=n_times) > brief, 1)
    before, after = np.append(0, values[:-1]), np.append(values[1:], 0)
    is_between = (values != 0) & _lie_between(values)
    is_slope = ((before & after) == before) | ((before & after) == after)
    is_passing = ~is_long[1:-1] & is_between & (is_slope | is_long[:-2] & is_long[2:])
    # The final value starts with its first pin.
    kept = np.flatnonzero(~is_passing)
    return _merge(starts[np.append(0, kept[:-1] + 1)], values[kept])


def _find_glitches(values: Array, lengths: Array) -> Array:
    """Find blips of one sample, among pulses that have one longer length."""
    long = lengths[(values != 0) & (lengths > 2)]
    usual = np.median(long) if len(long) > 2 else np.inf
    is_uniform = np.sum(np.abs(long - usual) <= 2) > 0.7 * len(long)
    return is_uniform & (lengths == 1) & (values != 0) & ~_lie_between(values)


def _lie_between(values: Array) -> Array:
    """Tell which values have each bit as the value before or the value after has it."""
    before, after = np.append(0, values[:-1]), np.append(values[1:], 0)
    return (values ^ before) & ~(before ^ after) == 0


def _split_sources(
    starts: Array, values: Array, n_times: int
) -> list[tuple[Array, Array]]:
    """Split the low bits from the high ones, if a key is held during other codes."""
    lengths, best, lowest = np.diff(starts, append=n_times), 0, 0
    for place in range(1, int(np.abs(values).max()).bit_length()):
        parts = np.stack([values & (1 << place) - 1, values >> place])
        overlaps = (parts != 0).all(axis=0)
        changes = (np.diff(parts) != 0)[:, overlaps[:-1] | overlaps[1:]]
        # The bits of one code change together, and those of two sources do not.
        score = changes.shape[1] - 5 * changes.all(axis=0).sum()
        if score > best and ((parts != 0) @ lengths).min() < n_times / 3:
            best, lowest = score, (1 << place) - 1
    if not best:
        return [(starts, values)]
    return [
        source
        for bits in (lowest, ~lowest)
        for source in _split_sources(*_merge(starts, values & bits), n_times)
    ]
