from ._annotate import annotate, as_annotations
from ._detection import EventSettings, find_events
from ._detections import Detections, score_detections, tune_events
from ._scoring import EventRules, EventScore, score_events
from ._timeline import make_timeline

__all__ = [
    "Detections",
    "EventRules",
    "EventScore",
    "EventSettings",
    "annotate",
    "as_annotations",
    "find_events",
    "make_timeline",
    "score_detections",
    "score_events",
    "tune_events",
]
