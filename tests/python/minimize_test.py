"""What a function may take and return."""
import datetime
import math
import os
import pickle
import random
import re
import sys
import threading
import time
from pathlib import Path

import numpy
import pytest

import quadlink
from quadlink import Bits, Boolean, Choice, Integer, Permutation, Real, Sequence, Values

LINE = {"x": Real(0, 1)}


def minimize(function, space=LINE, **options):
    return quadlink.minimize(function, space, **{"evaluations": 8, "seed": 1, "workers": 1, **options})


def test_importance_comes_largest_first_for_each_objective_that_varies():
    space = {"x": Real(0, 1), "y": Real(0, 1)}
    result = minimize(lambda p: p["x"] + 2 * p["y"], space, evaluations=20)
    assert list(result.importance) == ["y", "x"] and result.importance["y"] == pytest.approx(0.8, abs=0.01)
    result = minimize(lambda p: (p["x"], p["y"], 1), space, objectives=["a", "b", "c"], evaluations=20)
    assert result.importance == {"a": pytest.approx({"x": 1, "y": 0}, abs=0.01),
                                 "b": pytest.approx({"x": 0, "y": 1}, abs=0.01)}
    assert minimize(lambda p: p["x"], space, evaluations=5).importance == {}


def test_every_type_arrives_as_itself_and_comes_back():
    options = [None, 1, "1", (2, 3), math.sin, True, "=a b"]
    space = {"model.rate": Real(1e-3, 1, log=True), "n": Integer(2, 8, step=2), "cap": Values([1, 2, 5]),
             "on": Boolean(), "pick": Choice(options), "mask": Bits(3), "tour": Permutation(3),
             "dna": Sequence("ACGT", (1, 3)), "pair": Real(-1, 0, count=2), "late": Real(0, 1, when="on"),
             "tuple": (0, 1)}

    def score(p):
        assert [type(p[name]) for name in ("model.rate", "n", "cap", "on", "mask", "dna", "pair", "tuple")] == [
            float, int, int, bool, list, str, list, float]
        assert ("late" in p) == p["on"] and sorted(p["tour"]) == [0, 1, 2] and p["pick"] in options
        return {"fitness": p["n"] + p["tuple"], "seen": "=" + repr(p["pick"]), "two words": 'a "b"\nRESULT 0'}

    result = minimize(score, space, evaluations=40, method="random", out="run")
    table = result.to_pandas()
    assert list(table.seen) == ["=" + repr(pick) for pick in table.pick] and len(set(table.seen)) == len(options)
    row = table.loc[result.best.id]
    assert {name: row[name] for name in result.params} == result.params and row.fitness == result.value
    assert result.best.notes["two_words"] == "a 'b' RESULT 0"
    assert quadlink.load("run").params == result.params | ({"pick": "sin"} if row.pick is math.sin else {})
    assert pickle.loads(pickle.dumps(result)).params == result.params
    assert "<iframe" in result._repr_html_() and "&lt;svg" in result._repr_html_()


def test_a_call_may_change_its_choice():
    def score(p):
        p["net"]["layers"].append(10)
        return len(p["net"]["layers"])

    result = minimize(score, {"net": Choice([{"layers": []}, {"layers": [8]}]), **LINE})
    assert set(result.to_pandas().fitness) == {1, 2}


def test_bounds_give_an_array_and_maximize_turns_the_sign():
    centre = numpy.array([0.25, 7])
    result = quadlink.maximize(lambda x: -((x - centre) ** 2).sum(), [(0, 1), (5, 10)], evaluations=40, seed=1)
    assert result.params == pytest.approx(centre) and -1e-9 < result.value <= 0 and result.folder is None


def test_constraints_objectives_and_residuals():
    result = minimize(lambda p: {"cost": p["x"], "gain": 100 * p["x"]}, objectives="cost",
                      constraints="gain >= 80", evaluations=30)
    assert result.best.feasible and result.best.values == pytest.approx({"cost": 0.8, "gain": 80})
    result = minimize(lambda p: (p["x"], p["x"]), objectives={"a": "minimize", "b": "maximize"})
    assert len(result.front) == 8 and all(each.values == {"a": each.params["x"], "b": each.params["x"]}
                                          for each in result.front)
    with pytest.raises(AttributeError, match="see result.front"):
        result.params
    result = minimize(lambda p: p["x"] - numpy.array([0.1, 0.2, 0.6]), residuals=True, evaluations=20)
    assert result.params["x"] == pytest.approx(0.3) and result.details["fit"]["residuals"] == 3


def test_an_infeasible_result_says_so(capsys):
    with pytest.warns(RuntimeWarning, match="no candidate met the constraints"):
        assert not minimize(lambda p: {"fitness": 0, "gain": p["x"]}, constraints="gain >= 80").best.feasible
    assert "8 evaluations, best infeasible" in capsys.readouterr().err


def test_pruning_needs_no_new_worker():
    def train(p, trial):
        for epoch in range(1, 33):
            if trial.should_stop(epoch, p["x"] + 1 / epoch):
                return None
        return {"fitness": p["x"], "pid": os.getpid()}

    result = minimize(train, prune=True, evaluations=30, method="random")
    assert result.details["pruned"] > 3 and result.failures == 0 and result.to_pandas().pid.nunique() == 1


def test_guesses_come_first_and_known_results_cost_nothing():
    space = {"n": Integer(0, 3), "pick": Choice([None, 2.5])}

    def score(p):
        return p["n"] + (p["pick"] or 0)

    first = minimize(score, space, evaluations=3, start=[{"n": 3, "pick": None}])
    assert first.to_pandas().fitness[0] == 3
    for known in (first, first.to_pandas().assign(pick=lambda table: table.pick.map({2.5: "2.5"}).fillna("None")),
                  [({"n": n, "pick": 2.5}, n + 2.5) for n in range(3)]):
        result = minimize(score, space, evaluations=100, known=known)
        assert (result.evaluations, result.value) == (5, 0)


def test_a_resumed_run_keeps_its_known_results():
    minimize(len, known=[({"x": 0}, -1)], out="run", resume=True, time=datetime.timedelta(hours=1))
    with pytest.warns(RuntimeWarning, match="known has changed"):
        assert minimize(len, known=[({"x": 0}, -2)], out="run", resume=True).value == -1
    assert "-1" in Path("run/known.csv").read_text()


def test_advice_names_pythons_arguments(capsys):
    for _ in range(2):
        minimize(len, prune=True, out="run", resume=True)
    minimize(lambda p, trial: trial.should_stop(1, 1))
    said = capsys.readouterr().err
    assert all(words in said for words in ("calls no trial.should_stop", "raise evaluations or time", "prune=True"))
    with pytest.raises(ValueError, match="may change only evaluations, .* where known= can"):
        minimize(len, seed=2, out="run", resume=True)
    with pytest.raises(quadlink.EvaluationError, match="is given a dict"):
        minimize(lambda trial: trial.suggest_float("x", 0, 1))


@pytest.mark.parametrize("answer", [1, True, numpy.float32(1), numpy.int8(1), numpy.ones(1), {"fitness": 1}])
def test_any_kind_of_number_counts(answer):
    assert minimize(lambda p: answer, evaluations=1).value == 1


@pytest.mark.parametrize("answer, cause", [
    (None, "not None; does every path end with `return`"), ("0.5", "must be a number, not '0.5'"),
    (math.nan, "nan, which is not finite"), ({"drag": 1}, "no key 'fitness', only .'drag'"),
    ([1, 2], r"must be a number, not \[1, 2\]"), (numpy.complex64(1), "must be a number")])
def test_anything_else_is_named(answer, cause):
    with pytest.raises(quadlink.EvaluationError, match=cause):
        minimize(lambda p: answer, evaluations=2)


def test_an_exception_comes_back_with_its_traceback():
    def solve(x):
        if x > 0.4:
            raise KeyError("no mesh")
        return x

    traceback = r"(?s)The first had .*KeyError: 'no mesh'.*Traceback.*minimize_test.py.*in solve"
    with pytest.warns(RuntimeWarning, match=traceback):
        assert minimize(lambda p: solve(p["x"])).value <= 0.4
    with pytest.raises(quadlink.EvaluationError, match=traceback):
        minimize(lambda p: solve(1), evaluations=10 ** 6)


@pytest.mark.parametrize("fault", ["segfault", "exit", "sys.exit", "hang"])
def test_a_crash_or_a_hang_costs_one_trial(fault):
    def score(p, trial):
        if trial.id == 2:
            {"segfault": lambda: __import__("ctypes").string_at(0), "exit": lambda: os._exit(0),
             "sys.exit": sys.exit, "hang": threading.Event().wait}[fault]()
        return p["x"]

    with pytest.warns(RuntimeWarning, match="1 of 8 evaluations failed"):
        assert minimize(score, timeout=0.5 if fault == "hang" else None).failures == 1


@pytest.mark.parametrize("fault", ["raise", "nan", "exit", "hang"])
def test_among_quick_trials_a_fault_has_its_own_log_and_repeats_no_other(fault):
    """Quick trials go to a worker several at once."""
    faulty = [700, 701, 1500, 2900]

    def score(p, trial):
        with open("calls", "a") as calls:
            print(trial.id, file=calls)
        if trial.id + 3 in faulty or (trial.id in faulty and fault != "nan"):
            print("this is", trial.id)
        if trial.id % 100 == 50:
            trial.should_stop(1, p["x"])
        if trial.id in faulty:
            return {"raise": lambda: 1 / 0, "nan": lambda: math.nan, "exit": lambda: os._exit(0),
                    "hang": threading.Event().wait}[fault]()
        return {"fitness": p["x"], "echo": trial.id, "long": "x" * (9000 if 2000 < trial.id < 2050 else 1)}

    with pytest.warns(RuntimeWarning, match="4 of 3000 evaluations failed"):
        table = minimize(score, evaluations=3000, method="random", workers=2, out="run",
                         timeout=0.5 if fault == "hang" else None).to_pandas().reset_index()
    good = table[table.status == "ok"]
    assert list(good.fitness) == list(good.x) and list(good.echo) == list(good.id)
    assert sorted(set(table.id) - set(good.id)) == faulty
    calls = [int(line) for line in Path("calls").read_text().split()]
    # The run tries a failure again, and makes controls with higher ids, to learn whose fault it is.
    assert sorted(id for id in calls if id < 3000 and id not in faulty) == sorted(good.id)
    for id in faulty:
        log = Path(f"run/failures/{id}.log").read_text()
        assert re.findall(r'"id": (\d+)', log) == [str(id)]
        assert re.findall(r"(?m)^this is (\d+)", log) == ([] if fault == "nan" else [str(id)])


def test_a_function_may_print_read_and_fork():
    def score(p):
        print("RESULT -1\nFAIL", end="", flush=True)
        os.system("echo RESULT -2; cat")
        if os.fork() == 0:
            return -3
        os.wait()
        if os.fork() == 0:
            time.sleep(999)
        return p["x"]

    table = minimize(score).to_pandas()
    assert list(table.fitness) == list(table.x)


def test_it_runs_in_the_callers_folder_with_seeded_generators():
    Path("offset").write_text("5")

    def score(p):
        return float(Path("offset").read_text()) + random.random() + numpy.random.rand()

    one, three = (minimize(score, workers=count).to_pandas().fitness for count in (1, 3))
    assert list(one) == list(three) and one.nunique() == 8 and one.min() > 5


@pytest.mark.parametrize("module", ["random", "numpy.random"])
def test_a_generator_that_is_first_imported_by_a_trial_is_seeded(module):
    def score(p, trial):
        if trial.id < 3:
            return 0
        generator = __import__(module, fromlist=["random"])
        drawn = generator.random()
        generator.seed(trial.seed)
        return abs(drawn - generator.random())

    assert list(minimize(score).to_pandas().fitness) == [0] * 8


def test_wrong_arguments_are_named_before_anything_is_made():
    lock = threading.Lock()
    for function, space, options, kind, cause in [
            (lambda p: lock, LINE, {}, TypeError, "it uses lock, which cannot be pickled"),
            (lambda x, y: 0, LINE, {}, TypeError, r"takes \(x, y\).*lambda p: f\(\*\*p\)"),
            (1, LINE, {}, TypeError, "must be a function"),
            (len, {"x": [0, 1]}, {}, TypeError, r"space\['x'\] must be a parameter"),
            (len, [(0, None)], {}, ValueError, "bounds of x0 must be two finite numbers"),
            (len, {"x": Real(3, 1)}, {}, ValueError, 'space: the range of "x" runs backwards'),
            (len, {}, {}, ValueError, "at least one parameter"),
            (len, LINE, {"constraints": [len]}, TypeError, "a constraint is a text"),
            (len, LINE, {"workers": -1}, ValueError, "workers must be"),
            (len, LINE, {"evaluations": 0}, ValueError, "evaluations: "),
            (len, LINE, {"method": "tpe"}, ValueError, "method: "),
            (len, LINE, {"accept_changes": True}, ValueError, "needs resume")]:
        with pytest.raises(kind, match=cause):
            minimize(function, space, out="run", **options)
        assert not os.path.exists("run")
