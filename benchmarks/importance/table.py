"""How often each estimate of importance ranks the parameters rightly after 200 trials, and how far off it is.

A ranking is right if it orders every two parameters whose true shares differ by more than 0.03. The error is the
part of the whole that is given to the wrong parameters. Quadlink is held to the total effects. Optuna does not claim
those, so each of its answers is held to the total or the first-order effects, whichever suits it better.
"""
import argparse
import csv
import statistics
import sys
import tempfile
import warnings
from typing import Any

import optuna
from functions import FUNCTIONS, true_shares

import quadlink

Shares = dict[str, float]


def is_right(found: Shares, truth: Shares) -> bool:
    return all(found.get(a, 0) > found.get(b, 0) for a in truth for b in truth if truth[a] > truth[b] + 0.03)


def error(found: Shares, truth: Shares) -> float:
    return sum(abs(found.get(key, 0) - share) for key, share in truth.items()) / 2


def distribution_of(parameter: Any) -> Any:
    if isinstance(parameter, quadlink.Choice):
        return optuna.distributions.CategoricalDistribution(list(parameter.options))
    if isinstance(parameter, quadlink.Integer):
        return optuna.distributions.IntDistribution(parameter.low, parameter.high)
    return optuna.distributions.FloatDistribution(parameter.low, parameter.high, log=parameter.log)


def trials_of(result: quadlink.Result, distributions: dict[str, Any]) -> list[dict[str, Any]]:
    readers = {optuna.distributions.IntDistribution: int, optuna.distributions.FloatDistribution: float}
    with tempfile.NamedTemporaryFile("r") as table:
        result.to_csv(table.name)
        return [{key: readers.get(type(each), str)(row[key]) for key, each in distributions.items()}
                for row in csv.DictReader(table)]


def estimates(name: str, seed: int, count: int, alone: bool) -> dict[str, Shares]:
    function, space = FUNCTIONS[name]
    result = quadlink.minimize(function, space, evaluations=count, seed=seed, workers=1, progress=False)
    found = {"Quadlink": result.importance}
    if alone:
        return found
    distributions = {key: distribution_of(each) for key, each in space.items()}
    own, ours = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)), optuna.create_study()
    for _ in range(count):
        trial = own.ask(distributions)
        own.tell(trial, float(function(trial.params)))
    for params in trials_of(result, distributions):
        ours.add_trial(optuna.trial.create_trial(params=params, distributions=distributions,
                                                 value=float(function(params))))
    for trials, study in ("TPE", own), ("auto", ours):
        for label, evaluator in (("fANOVA", optuna.importance.FanovaImportanceEvaluator(seed=seed)),
                                 ("PED-ANOVA", optuna.importance.PedAnovaImportanceEvaluator())):
            found[f"{label}, {trials}"] = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave Optuna out")
    parser.add_argument("functions", nargs="*")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    names, seeds, count = (["mixed"], 1, 30) if options.quick else (options.functions or FUNCTIONS, options.seeds, 200)
    rights: dict[str, int] = {}
    print(f"Right rankings of {seeds}, and the mean error, after {count} trials:")
    for name in names:
        total, first = true_shares(name)
        runs = [estimates(name, seed, count, options.alone) for seed in range(1, seeds + 1)]
        if not rights:
            print(" " * 10 + "".join(f"{label:>17}" for label in runs[0]))
        row = f"{name:10}"
        for label in runs[0]:
            truths = [total] if label == "Quadlink" else [total, first]
            right = sum(any(is_right(run[label], truth) for truth in truths) for run in runs)
            mean = statistics.mean(min(error(run[label], truth) for truth in truths) for run in runs)
            rights[label] = rights.get(label, 0) + right
            row += f"{right:10} ({mean:.2f})"
        print(row, flush=True)
    print(f"{'In all':10}" + "".join(f"{right:10}       " for right in rights.values()))
    if not options.quick and rights["Quadlink"] < max(rights.values()):
        sys.exit("Optuna ranked the parameters rightly more often.")


if __name__ == "__main__":
    main()
