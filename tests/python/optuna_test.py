"""The sampler, under Optuna's own tests for samplers and some of ours."""
import math
import pickle
import statistics

import pytest

import quadlink

optuna = pytest.importorskip("optuna", "4.8")
cases = pytest.importorskip("optuna.testing.pytest_samplers")
optuna.logging.set_verbosity(optuna.logging.ERROR)


class TestAsOptunaDoes(cases.BasicSamplerTestCase, cases.RelativeSamplerTestCase,
                       cases.MultiObjectiveSamplerTestCase):
    @pytest.fixture
    def sampler(self):
        return quadlink.OptunaSampler


def branches(trial):
    kind = trial.suggest_categorical("kind", ["linear", "rbf", "net"])
    loss = (math.log10(trial.suggest_float("rate", 1e-5, 1, log=True)) + 2.2) ** 2
    if kind == "rbf":
        return loss + 0.5 + (trial.suggest_float("gamma", -5, 5) - 1) ** 2
    if kind == "linear":
        return loss + 2
    layers = trial.suggest_int("layers", 1, 3)
    return loss + abs(layers - 2) + sum((trial.suggest_float(f"w{i}", -2, 2) - 0.7) ** 2 for i in range(layers))


def best_of(sampler, trials):
    study = optuna.create_study(sampler=sampler)
    study.optimize(branches, n_trials=trials)
    return study.best_value


def test_it_beats_tpe_among_conditional_parameters():
    ours, theirs = (statistics.median(best_of(kind(seed=seed), 80) for seed in range(5))
                    for kind in (quadlink.OptunaSampler, optuna.samplers.TPESampler))
    assert ours < theirs


def test_a_seed_repeats_it_also_through_pickling():
    whole, parts = (optuna.create_study(sampler=quadlink.OptunaSampler(seed=3)) for _ in range(2))
    whole.optimize(branches, n_trials=30)
    for _ in range(3):
        parts.optimize(branches, n_trials=10)
        parts = pickle.loads(pickle.dumps(parts))
    assert [trial.params for trial in whole.trials] == [trial.params for trial in parts.trials]


def test_constraints_threads_enqueued_and_pruned_trials():
    def objective(trial):
        x, y = trial.suggest_float("x", -2, 2), trial.suggest_float("y", -2, 2, step=0.25)
        trial.report(-9, 1)
        if x < -1:
            raise optuna.TrialPruned
        return -(x - 1) ** 2 - y * y

    sampler = quadlink.OptunaSampler(seed=1, constraints_func=lambda trial: [trial.params["x"] - 0.5])
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, n_trials=10, n_jobs=3)
    study.enqueue_trial({"x": -1.5})
    study.optimize(objective, n_trials=70)
    assert study.best_params == pytest.approx({"x": 0.5, "y": 0}, abs=0.01)


def test_a_sampler_may_serve_a_new_study_of_the_same_name():
    sampler = quadlink.OptunaSampler(seed=1)
    for best in (0.2, 0.9):
        study = optuna.create_study(sampler=sampler, study_name="wing")
        study.optimize(lambda trial: (trial.suggest_float("x", 0, 1) - best) ** 2, n_trials=15)
        assert study.best_params["x"] == pytest.approx(best, abs=1e-4)
