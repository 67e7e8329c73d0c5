"""table.py BUILD_FOLDER [--quick] [PROBLEM]...: the epochs that pruning needs to reach an unpruned search's score.

The target is the median of the unpruned searches' scores. A search that has not reached it within their epochs
counts as never reaching it. Every search has one trial under way at a time."""
import csv
import json
import math
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path
from statistics import median

import optuna

from problems import EPOCHS, PROBLEMS

# Each trial's epochs, and its loss, which is infinite unless it finished.
Trials = list[tuple[int, float]]


def ours(build: str, name: str, seed: int, prune: bool, stop: dict[str, float]) -> Trials:
    job = {'parameters': {'x': {'real': [0, 1], 'count': PROBLEMS[name].size}},
           'fitness': {'worker': f'"{sys.executable}" -B worker.py {name}', 'prune': prune,
                       'folder': str(Path(__file__).resolve().parent), 'in_place': True},
           'search': {'seed': seed, 'parallel': 1}, 'stop': stop, 'topology': 'tree:1'}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, 'job.yaml').write_text(json.dumps(job))
        run = subprocess.run([f'{build}/quadlink', 'run', 'job.yaml', '--out', 'out'], cwd=folder, text=True,
                             capture_output=True, check=False)
        if run.returncode != 0:
            sys.exit(run.stderr)
        with open(Path(folder, 'out/evaluations.csv'), encoding='utf-8') as table:
            return [(int(row.get('pruned_at') or EPOCHS), float(row['fitness'] or math.inf))
                    for row in csv.DictReader(table)]


def optunas(name: str, seed: int, target: float, budget: int) -> Trials:
    problem, trials = PROBLEMS[name], []

    def objective(trial: optuna.Trial) -> float:
        x = [trial.suggest_float(f'x{k}', 0, 1) for k in range(problem.size)]
        for epoch, loss in enumerate(problem.curve(x, 10000 * seed + trial.number), 1):
            trial.report(loss, epoch)
            if epoch < EPOCHS and trial.should_prune():
                trials.append((epoch, math.inf))
                raise optuna.TrialPruned
        trials.append((EPOCHS, loss))
        return loss

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    while sum(epochs for epochs, _ in trials) < budget and not any(loss <= target for _, loss in trials[-1:]):
        study.optimize(objective, n_trials=1)
    return trials


def epochs_to(target: float, budget: int, trials: Trials) -> float:
    spent = 0
    for epochs, loss in trials:
        spent += epochs
        if loss <= target and spent <= budget:
            return spent
    return math.inf


def best_within(budget: int, trials: Trials) -> float:
    return min(loss for spent, (_, loss) in zip(accumulate(epochs for epochs, _ in trials), trials) if spent <= budget)


def main() -> None:
    build, quick = sys.argv[1], '--quick' in sys.argv
    names = [word for word in sys.argv[2:] if word != '--quick'] or list(PROBLEMS)
    seeds, count = (range(1, 2), 8) if quick else (range(1, 11), 60)
    budget, short = count * EPOCHS, False
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(f'{"Medians":23} {"Epochs to the target":^17}  Loss after a third of {budget} epochs')
    print(f'{"Problem":14} {"Target":>8} {"Pruned":>8} {"Optuna":>8} {"Unpruned":>9} {"Pruned":>9} {"Optuna":>9}')
    for name in names:
        whole = [ours(build, name, seed, False, {'evaluations': count}) for seed in seeds]
        target = median(best_within(budget, trials) for trials in whole)
        cut = [ours(build, name, seed, True, {'evaluations': 5 * count, 'fitness': target}) for seed in seeds]
        theirs = [optunas(name, seed, target, budget) for seed in seeds]
        pruned, peer = (median(epochs_to(target, budget, trials) for trials in runs) for runs in (cut, theirs))
        losses = (median(best_within(budget // 3, trials) for trials in runs) for runs in (whole, cut, theirs))
        print(f'{name:14} {target:8.4f} {pruned:8.0f} {peer:8.0f}', *(f'{loss:9.4f}' for loss in losses), flush=True)
        short |= name == 'scikit-learn' and not quick and pruned > min(budget / 3, peer)
    if short:
        sys.exit("Pruning needs more than a third of the epochs, or more than Optuna's pruner does.")


main()
