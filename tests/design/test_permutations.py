import numpy as np
import pandas as pd
import pytest

from mne_sdejs.design import Design, Rearrangements, permuted_target, plan_contrasts


def relabellings(design):
    rng = np.random.default_rng(0)
    drawn = np.array([permuted_target(design, rng) for _ in range(40)])
    assert len({tuple(y) for y in drawn}) > 10
    return drawn


def timed(labels, **columns):
    starts = np.arange(len(labels), dtype=float)
    origins = pd.DataFrame({"start": starts, "stop": starts + 1})
    return Design(pd.DataFrame({"label": labels, **columns}), origins)


def test_subjects_with_one_label_exchange_it_whole():
    design = timed(np.repeat(list("aaabbbbb"), 3), subject=np.arange(24) // 3)
    drawn = relabellings(design).reshape(-1, 8, 3)
    assert (drawn == drawn[:, :, :1]).all()
    assert ((drawn[:, :, 0] == "a").sum(axis=1) == 3).all()


def test_events_stay_whole_and_within_their_subject():
    design = timed(list("aaabbb") * 6, subject=np.arange(36) // 6)
    drawn = relabellings(design).reshape(-1, 6, 2, 3)
    assert (drawn == drawn[..., :1]).all()
    assert (drawn[:, :, 0, 0] != drawn[:, :, 1, 0]).all()


def test_a_quantity_keeps_its_course_in_time():
    course = np.random.default_rng(0).standard_normal(100).cumsum()
    for y in relabellings(timed(course)):
        assert np.array_equal(np.roll(y, -np.argmax(y == course[0])), course)


@pytest.mark.parametrize(
    ("values", "flipped", "blocks", "count"),
    [
        ([1, 1, 1, 1], [1, 1, 1, 1], [0, 0, 0, 0], 8),
        ([1, 0, 0, 1, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 0], 10),
        ([3, 1, 2, 5, 4], [0, 0, 0, 0, 0], [0, 0, 0, 1, 1], 12),
        ([1, 1, 0, 1, 0], [1, 1, 0, 0, 0], [0, 0, 0, 0, 0], 12),
    ],
)
def test_each_rearrangement_comes_once(values, flipped, blocks, count):
    values, blocks = np.array(values), np.array(blocks)
    moves = Rearrangements(values, np.array(flipped, bool), blocks)
    batches = list(moves.draw(100, 5, np.random.default_rng(0)))
    drawn = np.vstack([values[orders] * signs for orders, signs in batches])
    assert len(drawn) == len(np.unique(drawn, axis=0)) == count == moves.total()
    assert np.array_equal(drawn[0], values)
    assert all((blocks[orders] == blocks).all() for orders, _ in batches)


def test_trials_in_random_order_count_singly_and_blocks_as_one():
    shuffled = np.random.default_rng(1).permutation(np.arange(120) % 4 == 0)
    assert plan_contrasts(timed(shuffled))[0].counted() == "120 trials"
    assert plan_contrasts(timed(np.arange(120) // 6 % 2))[0].counted() == "20 events"


def test_classes_that_never_alternate_are_one_event_each():
    contrasts = plan_contrasts(timed(np.repeat(list("ab" * 8 + "cb" * 8), 3)))
    counts = {contrast.name: len(contrast.regressor) for contrast in contrasts}
    assert counts["c vs a"] == 2
    assert counts["b vs a"] >= 16
