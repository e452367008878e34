from ._account import Account, count_windows
from ._choose import telling_absence
from ._find import companions
from ._fit import offset_in
from ._hum import remove_hum
from ._label_table import (
    SUBJECT_COLUMNS,
    labels_whole_files,
    read_label_table,
    subject_column,
)
from ._labelling import Labelling
from ._listing import Entry, list_recordings
from ._markers import list_markers, match_labels, read_markers
from ._onsets import attach_labels
from ._open import UNNAMED, open_recording, release, reopen
from ._options import Options
from ._prepare import Preparation
from ._recipe import Recipe, Windows
from ._recording import Recording, passband_of
from ._settle import Findings, name_some, settle
from ._spans import complement, window_starts
from ._text import MISSING, MISSING_NUMBER, heading_key
from ._windows import (
    WINDOW_COLUMNS,
    find_breaks,
    label_mapping,
    lazy_epochs,
    make_labeled_epochs,
    read_annotations,
    window_samples,
)

__all__ = [
    "MISSING",
    "MISSING_NUMBER",
    "SUBJECT_COLUMNS",
    "UNNAMED",
    "WINDOW_COLUMNS",
    "Account",
    "Entry",
    "Findings",
    "Labelling",
    "Options",
    "Preparation",
    "Recipe",
    "Recording",
    "Windows",
    "attach_labels",
    "companions",
    "complement",
    "count_windows",
    "find_breaks",
    "heading_key",
    "label_mapping",
    "labels_whole_files",
    "lazy_epochs",
    "list_markers",
    "list_recordings",
    "make_labeled_epochs",
    "match_labels",
    "name_some",
    "offset_in",
    "open_recording",
    "passband_of",
    "read_annotations",
    "read_label_table",
    "read_markers",
    "release",
    "remove_hum",
    "reopen",
    "settle",
    "subject_column",
    "telling_absence",
    "window_samples",
    "window_starts",
]
