import numpy as np
import pytest

import rjacgh

LEVELS = [0.0, 0.06, 0.4, 0.8]


def path(*runs):
    """Pairs of a state and the probe before which it ends."""
    states, ends = zip(*runs, strict=True)
    return np.repeat(states, np.diff(ends, prepend=0))


def test_other_places_for_one_step_are_one_breakpoint(fit_of):
    places = [10] * 50 + [11] * 20 + [8] * 9 + [15]
    paths = [path((0, at), (2, 30)) for at in places] + [path((0, 30))] * 20
    fit = fit_of(paths, LEVELS)
    assert fit.breakpoints().drop("sample").rows() == [
        ("1", 1050, 800, 1200, 0.8, pytest.approx(0.4), 0.4, 0.4)
    ]
    assert fit.breakpoints(credibility=1)["end"][0] == 1600
    assert fit.breakpoints(min_probability=0.81).is_empty()


def test_steps_that_occur_together_stay_apart(fit_of):
    paths = [path((0, 10 + i % 2), (2, 13), (3, 15), (0, 30)) for i in range(30)]
    found = fit_of(paths + [path((0, 13), (3, 15), (0, 30))] * 10, LEVELS).breakpoints()
    assert found["pos"].to_list() == [1050, 1350, 1550]
    assert found["probability"].to_list() == [0.75, 1, 1]
    assert found["step"].to_list() == pytest.approx([0.4, 0.5, -0.8])


def test_waves_and_chromosome_ends_are_no_breakpoints(fit_of):
    fit = fit_of([path((0, 5), (1, 10), (3, 20))] * 4, LEVELS, chrom=np.repeat([1, 2], 10))
    assert fit.breakpoints().is_empty()
    assert fit.breakpoints(min_step=0.05)["pos"].to_list() == [550]


def test_bad_options_are_refused(fit_of):
    with pytest.raises(rjacgh.InputError, match="credibility is 90"):
        fit_of([[0, 0]] * 4, LEVELS).breakpoints(credibility=90)
