import threading

import pytest

from oddlens import Cancelled, Job, jobs


@pytest.mark.parametrize("threads", [1, 3])
def test_nested_maps_keep_their_order(threads):
    job = Job(threads=threads)
    found = job.map(lambda a: job.map(lambda b: a * b, range(7)), range(9))
    assert found == [[a * b for b in range(7)] for a in range(9)]


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Job().map(lambda number: 1 / number, [2, 1, 0, 3])


def test_a_cancel_abandons_a_call_that_is_still_running():
    job, release, returned = Job(), threading.Event(), threading.Event()
    with pytest.raises(Cancelled):
        job.call(lambda: (job.cancel(), release.wait(30), returned.set()))
    assert not returned.is_set()
    release.set()


def test_parts_fill_their_share_of_the_bar(monkeypatch):
    monkeypatch.setattr(jobs, "POLL_SECONDS", 0)
    seen = []
    with Job(seen.append).part(0.5, "Scoring") as half, half.part(0.5, detail="class 1 of 2") as quarter:
        quarter.advance_to(0.4)
        assert (seen[-1].text, seen[-1].fraction) == ("Scoring, class 1 of 2", pytest.approx(0.1))
    assert seen[-1].fraction == pytest.approx(0.5)
