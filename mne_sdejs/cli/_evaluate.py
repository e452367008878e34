"""Score a saved model on labelled recordings."""

from argparse import Namespace

import matplotlib
import mne

from ..model import EVALUATION_FILES, read_model
from ._exit import FILES_LEFT_OUT
from ._outputs import claimed
from ._reading import label_options, list_inputs

matplotlib.use("agg")


def evaluate(options: Namespace) -> int:
    """Write the scores, the predictions and a report."""
    model, folder = read_model(options.model), options.output
    outputs = [folder / name for name in EVALUATION_FILES]
    with claimed(folder.absolute(), outputs, options), mne.use_log_level("info"):
        evaluation = model.evaluate(
            list_inputs(options),
            groups=options.groups,
            scoring=options.scoring,
            prevalence=options.prevalence,
            **label_options(options),
        )
        evaluation.save(folder, overwrite=True)
    print(evaluation.verdict(), *evaluation.cautions, sep="\n")
    print(f"Wrote {outputs[0]}, and the tables beside it")
    return FILES_LEFT_OUT if evaluation.recordings["refused"].notna().any() else 0
