"""Decisions, their journal, and recovery."""

import numpy as np
import pytest

from made_data import blobs, dataset
from oddlens import Analysis, InputError, Review, load, open_session, save_session
from oddlens.data import with_roles
from oddlens.data.table import Role
from oddlens.review import journal
from oddlens.review.carry import Identity, carry_over
from oddlens.review.decisions import KEEP, REMOVE, UNDECIDED
from oddlens.review.differences import DARKER, LIGHTER, difference_overlay, differing_columns
from oddlens.session.recovery import Recovery, Subject, claim_abandoned
from oddlens.session.restore import restore


def words(review):
    return [review.describe(sample) for sample in range(len(review.dataset))]


def started(data, source, session=None):
    recovery = Recovery()
    review = Review(data, on_change=recovery.record)
    recovery.start(Subject.of(data, source, {}, session), review.decisions)
    return recovery, review


def test_random_steps_match_a_list_of_states_and_every_cut_of_the_journal_is_one_of_them(tmp_path):
    rng, data, path = np.random.default_rng(0), dataset(*blobs(12)), tmp_path / "journal"
    review = Review(data, on_change=lambda change: journal.append(path, change))
    journal.start(path, {}, review.decisions)
    states, at, by_size = [[""] * 12], 0, {path.stat().st_size: [""] * 12}
    for step in rng.choice(["undo", "redo", "keep", "remove", "clear", "1", "new", "other"], 60):
        samples = rng.integers(12, size=3)
        if step in ("undo", "redo"):
            getattr(review, step)()
            at = max(0, at - 1) if step == "undo" else min(len(states) - 1, at + 1)
        else:
            plain, state = {"keep": "Kept", "remove": "Removed", "clear": ""}, list(states[at])
            getattr(review, step)(samples) if step in plain else review.relabel(samples, step)
            for sample in samples:
                state[sample] = plain.get(
                    step, "Kept" if step == str(data.labels[sample]) else f"Relabelled {step}"
                )
            if state != states[at]:
                states, at = [*states[: at + 1], state], at + 1
        assert words(review) == states[at]
        by_size[path.stat().st_size] = states[at]

    content = path.read_bytes()
    for cut in range(min(by_size), len(content), 7):
        for tail in (b"", bytes(40)):
            path.write_bytes(torn := content[:cut] + tail)
            whole = max(size for size in by_size if torn[:size] == content[:size])
            assert words(Review(data, journal.replay(path)[1])) == by_size[whole]


def test_filters_counts_and_refusals():
    review = Review(dataset(np.zeros((6, 1)), [0, 1, 0, 1, 0, 1]))
    review.remove([1, 2])
    review.relabel(3, " new ")
    order = np.arange(6)[::-1]
    assert review.filtered(order, state="removed").tolist() == [2, 1]
    assert review.filtered(order, label=1, state="undecided", among=order < 9).tolist() == [5]
    assert (review.counts(), review.classes, review.first_undecided(order, 2)) == (
        (0, 2, 1),
        ("0", "1", "new"),
        5,
    )
    for mistake in (lambda: review.keep(-1), lambda: review.decide(0, 3), lambda: review.relabel(0, " ")):
        with pytest.raises(InputError):
            mistake()


def test_decisions_follow_the_samples_as_far_as_they_make_sense(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(
        "x,y,colour,class\n"
        + "".join(f"{at}.5,{at % 7}.1,{'rg'[at < 9]},{'ab'[at % 2]}\n" for at in range(30))
    )
    data = load(path)
    review = Review(data)
    review.decide([0, 1, 2], np.array([KEEP, REMOVE, 1]))

    def carried(other):
        decisions, lost = carry_over(review.decisions, Identity.of(data), Identity.of(other))
        return decisions.codes[:3].tolist(), lost

    assert (
        carried(with_roles(data, {"y": Role.ignored}))
        == carried(load(path, test=path))
        == ([KEEP, REMOVE, 1], 0)
    )
    assert carried(load(path, label="colour")) == ([KEEP, REMOVE, UNDECIDED], 1)
    path.write_text(path.read_text().replace("0.5", "0.6"))
    assert carried(load(path)) == ([UNDECIDED] * 3, 3)


def test_work_is_claimed_only_once_its_owner_is_gone_and_needs_no_copy(tmp_path, recovery_folder):
    values, labels = blobs(30)
    np.savez(source := tmp_path / "rows.npz", X=values, y=labels)
    recovery, review = started(load(source), source)
    review.relabel(4, "new")
    assert claim_abandoned() is None
    recovery.release()
    work = claim_abandoned()
    assert claim_abandoned() is None
    assert words(Review(review.dataset, restore(work).decisions)) == words(review)

    np.savez(source, X=values[::-1], y=labels)
    with pytest.raises(InputError, match="has changed"):
        restore(work)
    save_session(Analysis(review.dataset), work.recovery.copy)
    assert restore(work).decisions.added_classes == ("new",)
    work.recovery.discard()
    assert not list(recovery_folder.iterdir())


def test_a_session_opens_with_recovered_decisions_and_is_not_saved_over_another_version(tmp_path):
    analysis, path = Analysis(dataset(*blobs(30))), tmp_path / "kept.h5"
    first = save_session(analysis, path)
    recovery, review = started(analysis.dataset, path, first)
    review.remove(5)
    assert open_session(path).decisions is None
    recovery.release()
    assert np.flatnonzero(open_session(path).decisions.removed).tolist() == [5]

    review.on_change = None
    review.remove(6)
    save_session(review.applied_to(analysis), path, replacing=first)
    with pytest.raises(InputError, match="changed by another"):
        save_session(analysis, path, replacing=first)
    assert np.flatnonzero(open_session(path).decisions.removed).tolist() == [5, 6]


def test_differences_are_where_they_were_planted():
    pictures = np.full((6, 4, 4), 128, np.uint8)
    pictures[0, 1, 2], pictures[0, 3, 0] = 255, 0
    overlay = difference_overlay(dataset(pictures, [0] * 6), 0, np.arange(1, 6))
    assert (tuple(overlay[1, 2]), tuple(overlay[3, 0])) == (LIGHTER, DARKER)
    assert np.count_nonzero(np.ptp(overlay, axis=2)) == 2
    rows = np.array([[9, 2.5, np.nan], [1, 1, 1], [2, 2, 2]])
    assert differing_columns(dataset(rows, [0] * 3), 0, np.array([1, 2])).tolist() == [0, 2]
