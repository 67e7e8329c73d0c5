"""How well and how fast `train` learns with its defaults, beside scikit-learn's MLP and its logistic or
linear model with theirs, on the same five folds of each table."""
import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from tables import Table, generated_tables, public_tables, rare_table
from threadpoolctl import threadpool_limits

FOLDS = 5
LEAST_SPEED_UP = 5
MEASURES = {"r2": metrics.r2_score, "accuracy": metrics.accuracy_score,
            "balanced": metrics.balanced_accuracy_score}
Results = dict[str, list[float]]  # each measure, and "seconds", for every fold


def folds(table: Table) -> Iterator[tuple[int, Any, Any]]:
    rows = np.array(table.rows)
    splitter = (KFold if table.measure == "r2" else StratifiedKFold)(FOLDS, shuffle=True, random_state=0)
    for seed, (known, unseen) in enumerate(splitter.split(rows, rows[:, -1]), 1):
        yield seed, rows[known], rows[unseen]


def record(results: Results, table: Table, truth: Any, answers: Any, chances: Any, seconds: float) -> None:
    """`chances` are those of the last class."""
    if table.measure == "r2":
        truth, answers = truth.astype(float), answers.astype(float)
    found = {table.measure: MEASURES[table.measure](truth, answers), "seconds": seconds}
    if table.measure == "balanced":
        found["AUC"] = metrics.roc_auc_score(truth, chances.astype(float))
    for key, value in found.items():
        results.setdefault(key, []).append(float(value))


def encode(known: Any, unseen: Any) -> tuple[Any, Any]:
    """Standardises numbers, with the mean for a missing one, and gives each label a column."""
    columns, count = [], len(known)
    for cells in np.vstack([known, unseen]).T[:-1]:
        try:
            numbers = np.array([float(cell or "nan") for cell in cells])
            mean, spread = np.nanmean(numbers[:count]), np.nanstd(numbers[:count])
            columns.append(np.nan_to_num((numbers - mean) / (spread or 1)))
        except ValueError:
            columns += [(cells == label).astype(float) for label in np.unique(cells[:count])]
    inputs = np.column_stack(columns)
    return inputs[:count], inputs[count:]


def run_peers(table: Table) -> dict[str, Results]:
    """The seconds are those of `fit` alone."""
    results: dict[str, Results] = {"MLP": {}, "linear": {}}
    for seed, known, unseen in folds(table):
        x, test_x = encode(known, unseen)
        regression, y = table.measure == "r2", known[:, -1]
        if regression:
            mean, spread = y.astype(float).mean(), y.astype(float).std()
            y = (y.astype(float) - mean) / spread
        for name, model in (("MLP", (MLPRegressor if regression else MLPClassifier)(random_state=seed)),
                            ("linear", LinearRegression() if regression else LogisticRegression())):
            start = time.process_time()
            model.fit(x, y)
            seconds = time.process_time() - start
            answers = mean + spread * model.predict(test_x) if regression else model.predict(test_x)
            chances = None if regression else model.predict_proba(test_x)[:, -1]
            record(results[name], table, unseen[:, -1], answers, chances, seconds)
    return results


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def write(path: Path, rows: Any) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([[f"x{i}" for i in range(rows.shape[1] - 1)] + ["y"], *rows.tolist()])
    return path


def train(quadlink: str, table: Table, data: Path, seed: int, *flags: str | Path) -> float:
    """Leaves a run folder beside the data, and gives the whole command's processor seconds."""
    start = children_seconds()
    subprocess.run([quadlink, "train", data, "--target", "y", "--seed", str(seed), "--threads", "1",
                    "--task", "regress" if table.measure == "r2" else "classify", "--quiet",
                    "--out", data.with_suffix(""), *flags], capture_output=True, check=True)
    return children_seconds() - start


def run_ours(quadlink: str, table: Table) -> Results:
    results: Results = {}
    for seed, known, unseen in folds(table):
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            test = write(work / "test.csv", unseen)
            seconds = train(quadlink, table, write(work / "fold.csv", known), seed, "--test", test)
            printed = subprocess.run([quadlink, "predict", work / "fold/model.json", test],
                                     capture_output=True, text=True, check=True).stdout
            answers = np.array(list(csv.reader(printed.splitlines()))[1:])
            record(results, table, unseen[:, -1], answers[:, 0], answers[:, -1], seconds)
            if seed == 1:
                results["plain"] = [train(quadlink, table, write(work / "plain.csv", known), seed)]
    return results


def report(table: Table, ours: Results, peers: dict[str, Results]) -> bool:
    """Whether ours is no more than the standard error of a peer's mean below that mean, for each peer."""
    all_met = True
    for measure in [table.measure] + ["AUC"] * ("AUC" in ours):
        line, met = f"{table.name:21} {measure:8} {np.mean(ours[measure]):7.3f}", True
        for peer in peers.values():
            mean, error = np.mean(peer[measure]), np.std(peer[measure], ddof=1) / np.sqrt(FOLDS)
            met &= bool(np.mean(ours[measure]) >= mean - error)
            line += f"  {mean:6.3f} ± {error:.3f}" if mean > -9 else f"  {'below -9':>14}"
        mine, theirs = np.mean(ours["seconds"]), np.mean(peers["MLP"]["seconds"])
        print(f"{line} {1000 * mine:6.0f} {1000 * theirs:6.0f} {theirs / mine:5.1f}  {verdict(met)}",
              flush=True)
        all_met &= met
    return all_met


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def compare(quadlink: str, tables: list[Table], kept: dict[str, dict[str, Results]]) -> bool:
    print(f"{'':30} {'ours':>7}  {'MLP':>14}  {'linear':>14} {'ms':>6} {'MLP ms':>6} {'ratio':>5}")
    met, leads, seconds = True, [], np.zeros(3)
    for table in tables:
        if table.name not in kept:
            kept[table.name] = run_peers(table)
        ours, mlp = run_ours(quadlink, table), kept[table.name]["MLP"]
        met &= report(table, ours, kept[table.name])
        leads.append(np.mean(ours[table.measure]) - np.mean(mlp[table.measure]))
        seconds += np.array([np.mean(mlp["seconds"]), np.mean(ours["seconds"]), ours["plain"][0]])
    ahead, quick = bool(np.mean(leads) > 0), bool(seconds[0] / seconds[1] >= LEAST_SPEED_UP)
    print(f"Ahead of the MLP by {np.mean(leads):.4f} on average, and {np.median(leads):.4f} in the median: "
          f"{verdict(ahead)}")
    print(f"{seconds[0] / seconds[1]:.1f} times as fast in all; target {LEAST_SPEED_UP}: {verdict(quick)}")
    print(f"{seconds[0] / seconds[2]:.1f} times without --test, which scores and then learns again\n")
    return met and ahead and quick


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quadlink")
    parser.add_argument("data", type=Path, help="the folder of the public tables")
    parser.add_argument("--quick", action="store_true", help="one small table, and no verdict")
    parser.add_argument("--peers", type=Path, help="a file that keeps the peers' results for the next run")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    kept = json.loads(options.peers.read_text()) if options.peers and options.peers.exists() else {}
    print(f"Means of {FOLDS} folds. Processor time on one thread: our whole command, and `fit` alone in "
          f"scikit-learn {sklearn.__version__}")
    with threadpool_limits(1):
        if options.quick:
            rare = rare_table()
            compare(options.quadlink, [rare._replace(name="400 rows of it", rows=rare.rows[:400])], {})
            return 0
        met = compare(options.quadlink, [*public_tables(options.data), rare_table()], kept)
        print("Generated tables, with no target")
        compare(options.quadlink, list(generated_tables()), kept)
    if options.peers:
        options.peers.write_text(json.dumps(kept))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
