"""Find a channel's standard name, type, position and reference from its label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import mne
import numpy as np

Position = tuple[float, ...]

ELECTRODES = frozenset({"eeg", "ecog", "seeg", "dbs"})
BRAIN = ELECTRODES | {
    *("mag", "grad", "csd", "hbo", "hbr", "fnirs_od", "fnirs_cw_amplitude"),
    *("fnirs_fd_ac_amplitude", "fnirs_fd_phase"),
}

_NEW_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
_EARS = {"a1": "left", "m1": "left", "a2": "right", "m2": "right"}
_REFERENCES = _EARS | {
    "ref": "",
    "le": "ears",
    "a12": "ears",
    "a1a2": "ears",
    "m1m2": "ears",
    **dict.fromkeys(["av", "avg", "ave", "avr", "ar", "car"], "average"),
}
_UNPLACED = {name.lower(): name for name in ("T1", "T2", "Sp1", "Sp2", "Cb1", "Cb2")}
_PREFIX = re.compile(r"(eeg|seeg|ecog|dbs|pol)[ _:-]+(?=\S)", re.IGNORECASE)
# Patterns in the labels of other signals, and whole words, which may be numbered.
_PARTS = {
    "eog": r"eog|^[lr]oc\b|^e[12]-[am][12]$",
    "ecg": r"ecg|ekg|\bheart",
    "emg": r"emg|^[lr]at\b",
    "resp": r"\b(resp|breath|thor|abd|chest|nasal|snor|cannula)|flow",
    "misc": r"s[ap]o2|co2|pleth|pulse|\b(temp\b|temperat|photic|accel|gyro|batter)|"
    r"^(ref|gnd|ground|hr|pos|time|\W*|\$[a-z]\d|[-.]+\d+)$",
}
_WORDS = {
    "eog": "[lr]?eyes? [hv]eo[lrud]? [ils]o[12] pg[12]",
    "emg": "chin submental [lr]?legs? tib[a-z]*",
    "stim": "status trig trg triggers? sti stim events? marks? markers? mkr mk",
    "misc": "ppg gsr eda ibi dc aux exg erg misc bio position body light sound mic vns "
    "bursts suppr cq ear mastoid acc[xyz]? counter timestamps? interpolated",
}
# Beside this many electrodes of the 10-05 system, an unknown name is not EEG.
_FULL_CAP = 8


@dataclass(frozen=True)
class Identity:
    """A channel's standard name, its type, and the reference that its label names."""

    name: str
    key: str
    kind: str
    reference: str


@cache
def channel_key(label: str) -> str:
    """Return what all spellings of a channel share, such as T7 and EEG T3-REF."""
    return _normalise(_split_label(label)[0])


def identify(
    labels: Sequence[str], kinds: Sequence[str], placed: Sequence[bool]
) -> list[Identity]:
    """Name a file's channels. Most formats call every signal EEG, so labels decide."""
    split = [_split_label(label) for label in labels]
    keys = [channel_key(label) for label in labels]
    uses = Counter(keys)
    candidates = [key for key, kind in zip(keys, kinds, strict=True) if kind == "eeg"]
    n_standard = sum(map(_is_standard, candidates))
    is_cap = n_standard >= _FULL_CAP and 3 * n_standard > 2 * len(candidates)
    n_prefixed = sum(label.lower().startswith("eeg ") for label in labels)
    found = []
    for label, kind, is_placed, key, (name, reference) in zip(
        labels, kinds, placed, keys, split, strict=True
    ):
        if kind == "eeg":
            is_stated_eeg = is_placed or label.lower().startswith("eeg")
            is_unknown = not is_stated_eeg and (is_cap or n_prefixed > 1)
            kind = _kind(label, key, set(uses), is_unknown)
        if kind not in BRAIN or uses[key] > 1:
            name, reference = label, ""
        found.append(Identity(name, key if uses[key] == 1 else label, kind, reference))
    return found


def follow_the_standard(names: Sequence[str]) -> bool:
    """Tell whether most names are of the 10-05 system. In others, C3 has no place."""
    standard = [n for n in names if _is_standard(channel_key(n)) and not is_ear(n)]
    return 2 * len(standard) >= len(names)


def is_ear(name: str) -> bool:
    """Tell whether a channel is an ear or mastoid lead, or lies between two."""
    return all(part in _EARS for part in channel_key(name).split("-"))


def standard_position(name: str, montage: str | None = None) -> Position | None:
    """Return an electrode's place in head coordinates, or the middle of a pair."""
    places = _positions(montage)
    key = channel_key(name)
    ends = [key] if key in places else key.split("-")
    if not all(end in places for end in ends):
        return None
    return tuple(np.mean([places[end] for end in ends], axis=0).tolist())


def _kind(label: str, key: str, keys: set[str], is_unknown: bool) -> str:
    if is_ear(key):
        # In a series A1, A2, A3 and so on, these are electrodes like the others.
        return "eeg" if f"{key[0]}3" in keys else "misc"
    if _is_standard(key):
        return "eeg"
    if prefix := re.match(r"(seeg|ecog|dbs)\b", label.lower()):
        return prefix[1]
    words = _without_prefix(label).lower().replace("_", " ").removesuffix("-ref")
    for kind in "eog", "ecg", "emg", "resp", "stim", "misc":
        either = "|".join(_WORDS.get(kind, kind).split())
        if re.search(rf"{_PARTS.get(kind, '(?!)')}|\b({either})\d*\b", words):
            return kind
    if key in ("e1", "e2") and "e3" not in keys and any(map(_is_standard, keys)):
        return "eog"
    return "misc" if is_unknown else "eeg"


def _is_standard(key: str) -> bool:
    return all(part in _spellings() for part in key.split("-")[:2])


def _normalise(name: str) -> str:
    parts = _without_prefix(name).casefold().split("-")
    return "-".join(_NEW_NAMES.get(part, part) for part in parts)


def _without_prefix(label: str) -> str:
    prefix = _PREFIX.match(label)
    return label[prefix.end() if prefix else 0 :].strip(". ") or label


@cache
def _split_label(label: str) -> tuple[str, str]:
    """Return the standard name and the reference. An unknown name stays as it is."""
    first, *rest = re.split(r"\s*[-:_/]\s*", _without_prefix(label).casefold())
    if first not in _spellings():
        return label, ""
    name, second = _spellings()[first], re.sub(r"\W", "", "".join(rest))
    if not rest or (second in _REFERENCES and not (first in _EARS and second in _EARS)):
        return name, _REFERENCES.get(second, "")
    if len(rest) == 1 and second in _spellings():
        return f"{name}-{_spellings()[second]}", ""
    # MNE numbers a label that occurs twice.
    if rest[-1].isdecimal() and len(rest) == 2 and rest[0] in _spellings():
        return f"{name}-{_spellings()[rest[0]]}-{rest[1]}", ""
    return label, ""


@cache
def _montage(name: str | None) -> mne.channels.DigMontage:
    if name is None:
        name = "colin27_1005"
    return mne.channels.make_standard_montage(name)


@cache
def _spellings() -> dict[str, str]:
    return {name.casefold(): name for name in _montage(None).ch_names} | _UNPLACED


@cache
def _positions(name: str | None) -> dict[str, np.ndarray]:
    montage = _montage(name)
    to_head = mne.channels.compute_native_head_t(montage, verbose="error")
    places = montage.get_positions()["ch_pos"]
    moved = mne.transforms.apply_trans(to_head, np.array(list(places.values())))
    return dict(zip(map(_normalise, places), moved, strict=True))
