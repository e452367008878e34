"""Tell from their names which recording a label file belongs to."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from os.path import commonpath
from pathlib import Path

from ..formats._readers import RECORDINGS

Words = tuple[str, ...]

_LABELS = (
    r"events?|annot(?:ation)?s?|labels?|hypno(?:gram)?s?|stag(?:es|ing)|seizures?|"
    r"scor(?:es|ing|er)|markers?|notes|times|onsets|nsrr|profusion"
)
# What a file is, as against whose: "events", "scorer2", "30s", "PSG".
_LABEL_ROLE = re.compile(
    r"(?<![a-z])(?:(?:visual_)?(?:scoring|scorer|expert|rater)[_ -]?\d(?!\d)|"
    rf"(?<!\d)\d+s(?:ec)?|{_LABELS})(?![a-z])"
)
_SIGNAL_ROLE = re.compile(r"(?<![a-z])(psg|i?eeg|meg|nirs|raw|sub)(?![a-z])")
# In Sleep-EDF, SC4001E0-PSG goes with SC4001EC-Hypnogram: C stands for the scorer.
_SCORER = re.compile(r"(?<=\d[a-z])[a-z\d](?=-(psg|hypnogram)$)")


def is_named_as_labels(path: Path) -> bool:
    """Tell whether a name such as ``s1_events.csv`` promises labels."""
    return bool(re.search(rf"(?<![a-z])({_LABELS})(?![a-z])", _plain(path.name)))


def own_words(name: str, kept: Container[str] = ()) -> Words:
    """Return the words and numbers by which a name tells recordings apart.

    ``kept`` are words such as "seizure" that are part of the recordings' own names.
    """
    stem = Path(_plain(name).removesuffix(".gz")).stem
    if stem.endswith(RECORDINGS):  # as in "s1.edf.csv"
        stem = Path(stem).stem
    stem = _SIGNAL_ROLE.sub(" ", _SCORER.sub("", stem))
    stem = _LABEL_ROLE.sub(lambda role: role[0] if role[0] in kept else " ", stem)
    words = re.findall(r"\d+|[^\W\d_]+", stem)
    return tuple(str(int(word)) if word.isdecimal() else word for word in words)


class Names:
    """The names of a cohort's recordings."""

    def __init__(self, recordings: Sequence[Path]) -> None:
        names = " ".join(_plain(path.name) for path in recordings)
        self._kept = set(_LABEL_ROLE.findall(names))
        self._words = {path: own_words(path.name, self._kept) for path in recordings}
        self._by_numbers, self._by_folder = defaultdict(list), defaultdict(list)
        for path, words in self._words.items():
            self._by_numbers[_numbers(words)].append(path)
            self._by_folder[path.parent].append(path)
        each = [set(words) for words in self._words.values()]
        self._used = set().union(*each)
        self._shared = self._used.intersection(*each)
        self._folders = {folder for path in recordings for folder in path.parents}

    def match(self, labels: Path) -> list[Path]:
        """Return the recordings that a file's name fits in full, and fits best."""
        words = own_words(labels.name, self._kept)
        beside = self._by_folder[labels.parent]
        if not words and self.are_one(beside):
            return beside  # such as s1/events.tsv
        fitting = [
            path
            for path in self._by_numbers[_numbers(words)]
            if self._fit(words, self._words[path])
        ]
        # The same folder wins, and then the folder that is named most alike.
        fitting = [path for path in fitting if path in beside] or fitting
        ranks = {
            path: (nearness, self._words[path] == words)
            for path in fitting
            if (nearness := self._nearness(labels, path)) is not None
        }
        best = max(ranks.values(), default=None)
        return [path for path, rank in ranks.items() if rank == best]

    def are_one(self, paths: Sequence[Path]) -> bool:
        """Tell whether files differ only in their format, as a file and its export."""
        n_names = len({(path.parent, self._words[path]) for path in paths})
        return n_names == 1 and len({path.suffix for path in paths}) == len(paths)

    def _fit(self, labels: Words, recording: Words) -> bool:
        """Tell whether two names differ only by words that name no other recording."""
        if (extra := _rest(labels, recording)) is not None:
            return all(len(word) > 1 and word not in self._used for word in extra)
        extra = _rest(recording, labels)
        return extra is not None and bool(labels) and self._shared.issuperset(extra)

    def _nearness(self, labels: Path, recording: Path) -> int | None:
        """Count the words that the folders share; None if they name another person."""
        if labels.anchor != recording.anchor:
            return 0
        fork = Path(commonpath([labels.parent, recording.parent]))
        own, other = (
            [
                w
                for part in path.parent.relative_to(fork).parts
                for w in own_words(f"{part}.folder")
            ]
            for path in (labels, recording)
        )
        if labels.parent == fork:
            return len(fork.parts)
        is_elsewhere = labels.parent in self._folders and other
        if is_elsewhere or set(_numbers(own)) - {*other, *self._words[recording]}:
            return None
        return len(fork.parts) + len(set(own) & set(other))


def name_pattern(path: Path) -> str:
    """Return a name without its numbers, which files of one series share."""
    return re.sub(r"\d+", "#", path.name.casefold())


def _plain(name: str) -> str:
    """Return a name in lower case, with ``s1Events`` as ``s1_events``."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])", "_", name).casefold()


def _numbers(words: Sequence[str]) -> Words:
    return tuple(word for word in words if word.isdecimal())


def _rest(whole: Words, part: Words) -> Words | None:
    """Return what is left of some words without a run of them, if they hold it."""
    for start in range(len(whole) - len(part) + 1):
        if whole[start : start + len(part)] == part:
            return whole[:start] + whole[start + len(part) :]
    return None
