from ._annotations import (
    break_spans,
    find_breaks,
    is_break,
    label_mapping,
    lasting_events,
    read_annotations,
)
from ._channels import (
    BRAIN,
    ELECTRODES,
    Position,
    follow_the_standard,
    is_ear,
    standard_position,
)
from ._find import companions
from ._listing import Entry, list_recordings
from ._markers import list_markers, match_labels, read_markers
from ._open import UNNAMED, open_recording, release, reopen
from ._recording import Recording, Signal, annotation_table, passband_of
from ._text import MISSING, MISSING_NUMBER, heading_key
from .labels._onsets import attach_labels
from .labels._table import (
    SUBJECT_COLUMNS,
    labels_whole_files,
    read_label_table,
    subject_column,
)

__all__ = [
    "BRAIN",
    "ELECTRODES",
    "MISSING",
    "MISSING_NUMBER",
    "SUBJECT_COLUMNS",
    "UNNAMED",
    "Entry",
    "Position",
    "Recording",
    "Signal",
    "annotation_table",
    "attach_labels",
    "break_spans",
    "companions",
    "find_breaks",
    "follow_the_standard",
    "heading_key",
    "is_break",
    "is_ear",
    "label_mapping",
    "labels_whole_files",
    "lasting_events",
    "list_markers",
    "list_recordings",
    "match_labels",
    "open_recording",
    "passband_of",
    "read_annotations",
    "read_label_table",
    "read_markers",
    "release",
    "reopen",
    "standard_position",
    "subject_column",
]
