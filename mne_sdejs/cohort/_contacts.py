"""Keep the depth contacts of different patients apart."""

from collections.abc import Sequence
from typing import Any

from ..io import CONTACTS, Recording


def refuse_pooled_contacts(cohort: Sequence[tuple[Recording, Any]], picks: Any) -> None:
    """Refuse to match patients' contacts by name, unless the user picked the channels.

    ``cohort`` has each recording with its subject. Where no subject is known, different
    sets of contacts show different patients.
    """
    pairs = []
    for recording, subject in cohort:
        own = sorted((s.name, s.kind) for s in recording.signals if s.kind in CONTACTS)
        pairs += [(tuple(own), subject)] if own else []
    patients = {who for _, who in pairs if who} or {own for own, _ in pairs}
    if picks is None and len(patients) > 1:
        name, kind = pairs[0][0][0]
        raise ValueError(
            f"The recordings hold the contacts of several patients. A name such as "
            f"{name} is not the same place in two brains. Study one patient at a time, "
            f"or pool the contacts by name with --picks {kind}."
        )
