"""Ask and tell, and SciPy's interface to it."""
import math
import pickle

import numpy
import pytest
from scipy import optimize

import quadlink

LINE = {"x": quadlink.Real(0, 1)}


def test_trials_that_were_out_survive_pickling():
    study = quadlink.Study(LINE, seed=1, known=[({"x": 0.125}, 7)])
    first, second, third = study.ask(3)
    study.tell(first, {"fitness": 1, "mesh": "fine"})
    study, second = pickle.loads(pickle.dumps((study, second)))
    study.tell(second, None)
    assert study.ask() == [third]
    study.tell(third.id, math.nan)
    assert list(study.to_pandas().status) == ["ok", "failed", "failed"]
    assert study.best == quadlink.Candidate(first.params, {"fitness": 1}, first.id, True, {"mesh": "fine"})


@pytest.mark.parametrize("method", ["auto", "cmaes", "ga"])
def test_the_best_counts_all_that_was_told_and_looking_changes_nothing(method):
    watched, other = (quadlink.Study({**LINE, "y": (0, 1)}, seed=1, method=method, constraints="gain >= 0")
                      for _ in range(2))
    for _ in range(4):
        trials = watched.ask(4)
        assert other.ask(4) == trials
        for trial in reversed(trials):
            told = watched.evaluations
            for study in (watched, other):
                study.tell(trial, {"fitness": -told, "gain": -(told % 2)})
            assert watched.value == -(told - told % 2) and watched.best.feasible
            assert told % 2 or watched.params == trial.params


def test_a_trial_must_be_one_of_this_study():
    study, other = quadlink.Study(LINE, seed=1), quadlink.Study(LINE, seed=2)
    with pytest.raises(TypeError, match="ask gives a list"):
        study.tell(study.ask(), 1)
    with pytest.raises(ValueError, match="from another study"):
        study.tell(other.ask()[0], 1)
    assert repr(study) == "<Study: 0 evaluations, 1 out>"


def test_guesses_and_known_results_come_in_the_forms_that_a_study_gives():
    space = {"pick": quadlink.Choice([None, math.sin, (1, 2), 2.5]), "on": quadlink.Boolean(),
             "n": quadlink.Integer(1, 2, when="on")}
    first = quadlink.Study(space, seed=1)
    while trials := first.ask():
        first.tell(trials[0], -first.evaluations)
    for known in (first, first.to_pandas()):
        study = quadlink.Study(space, known=known)
        assert (first.evaluations, study.ask(), study.params) == (12, [], first.params)
    for start in (first, first.best, [first.best]):
        assert quadlink.Study(space, start=start).ask()[0].params == first.params
    assert list(quadlink.Study([(0, 1)] * 2, start=numpy.array([0.25, 1])).ask()[0].params) == [0.25, 1]
    assert quadlink.Study(LINE, residuals=2, known=[({"x": 0}, [3, 4])]).value == 25


def test_a_wrong_call_changes_nothing():
    study = quadlink.Study(LINE, seed=1, constraints=["gain >= 2 * x", "loss"], direction="maximize", evaluations=2)
    first, second = study.ask(9)
    for answer, cause in [("1", "must be a number"), (1, "no key 'gain'"), ({"fitness": 1, "gain": 5}, "'loss'")]:
        with pytest.raises(TypeError, match=cause):
            study.tell(first, answer)
    with pytest.raises(AttributeError, match="no evaluation has succeeded"):
        study.params
    study.tell(first, {"loss": -1, "gain": 5, "fitness": 1})
    with pytest.raises(ValueError, match="told already"):
        study.tell(first, None)
    study.tell(second, {"loss": 1, "gain": 5, "fitness": 2})
    assert (study.stopped, study.ask(), study.best.values) == ("evaluations", [], {"fitness": 1, "gain": 5, "loss": -1})


def test_points_of_ones_own_residuals_and_pruning():
    study = quadlink.Study([(0, 1)], seed=1, residuals=2, parallel=1)
    study.add([0.75], [0.5, 0])
    study.add([0.625])
    assert study.value == 0.25 and study.ask()[0].params == [0.625]

    study = quadlink.Study(LINE, seed=1, method="random")
    for _ in range(30):
        trial, = study.ask()
        stopped = any(trial.should_stop(epoch, trial.params["x"]) for epoch in range(1, 17))
        study.tell(trial, None if stopped else trial.params["x"])
    table = study.to_pandas()
    assert set(table.status) == {"ok", "pruned"} and study.value == table.x.min()


def test_scipy_begins_at_x0_and_counts_every_call():
    calls, seen = [], []

    def bowl(x, centre):
        calls.append(x)
        return ((x - centre) ** 2).sum()

    result = optimize.minimize(bowl, [2, 9], args=(numpy.array([1, -1]),), method=quadlink.scipy_method,
                               bounds=optimize.Bounds(-3, 3), callback=seen.append, options={"maxfev": 40})
    assert result.success and result.x == pytest.approx([1, -1]) and result.nfev == len(calls) == len(seen) == 40
    assert list(calls[0]) == [2, 3]
    for bounds in (None, [(0, None)]):
        with pytest.raises(ValueError, match="finite"):
            optimize.minimize(sum, [0], method=quadlink.scipy_method, bounds=bounds)


@pytest.mark.parametrize("constraints", [
    {"type": "ineq", "fun": lambda x: x[0] + x[1] - 1},
    [{"type": "eq", "fun": lambda x, to: x.sum() - to, "args": (1,)}],
    optimize.LinearConstraint([[1, 1], [1, 0]], [1, -numpy.inf], [numpy.inf, 2]),
    optimize.NonlinearConstraint(lambda x: x.sum() ** 3, 1, 8)])
def test_scipys_constraints(constraints):
    result = optimize.minimize(lambda x: x @ x, [0, 2], method=quadlink.scipy_method, bounds=[(-2, 2)] * 2,
                               constraints=constraints, options={"maxfev": 80})
    assert result.success and result.x == pytest.approx([0.5, 0.5], abs=1e-3)
