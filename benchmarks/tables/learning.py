"""learning.py QUADLINK DATA_FOLDER [--quick]: how well and how fast `train` learns with its defaults, beside
scikit-learn's MLP with its own. Every fourth row of each table is held out."""
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

QUADLINK, DATA, QUICK = sys.argv[1], Path(sys.argv[2]), "--quick" in sys.argv[3:]
SEEDS = range(1, 2 if QUICK else 6)
ALLOWANCE = {"accuracy": 0.01, "r2": 0.03}
LEAST_SPEED_UP = 5
DIGITS = ["--target", "65", "--task", "classify"]

# The file, its lines of header, our flags, and the median score of scikit-learn 1.2.1's default MLP.
PUBLIC = [
    ("wdbc.data", 0, ["--target", "2", "--ignore", "1"], "accuracy", 0.965),
    ("digits.csv", 0, DIGITS, "accuracy", 0.967),
    ("concrete.csv", 1, ["--target", "9"], "r2", 0.892),
    ("winequality-red.csv", 1, ["--target", "12"], "r2", 0.369),
    ("abalone.csv", 0, ["--target", "9"], "r2", 0.576),
]


def write_split(work: Path, header: list[str], rows: list[str]) -> None:
    (work / "train.csv").write_text("\n".join(header + [r for i, r in enumerate(rows) if i % 4 != 3]) + "\n")
    (work / "test.csv").write_text("\n".join(header + rows[3::4]) + "\n")


def split_public(work: Path, name: str, header_lines: int) -> None:
    lines = [line for line in (DATA / name).read_text().splitlines() if line.strip()]
    write_split(work, lines[:header_lines], lines[header_lines:])


def train(work: Path, flags: list[str], seed: int) -> tuple[dict[str, float], float]:
    """The held-out scores, and the whole command's seconds."""
    command = [QUADLINK, "train", f"{work}/train.csv", "--test", f"{work}/test.csv", *flags,
               "--seed", str(seed)]
    with tempfile.TemporaryDirectory(dir=work) as folder:
        start = time.perf_counter()
        done = subprocess.run([*command, "--out", f"{folder}/run", "--json", "--quiet"],
                              stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)["test"], time.perf_counter() - start


def train_peer(work: Path, measure: str, seed: int, precision: type = np.float64) -> tuple[float, float]:
    """The held-out score, and the seconds of `fit` alone."""
    known: Any
    unseen: Any
    known, unseen = (np.loadtxt(work / name, delimiter=",", dtype=precision)
                     for name in ("train.csv", "test.csv"))
    scaler = StandardScaler().fit(known)
    x, test_x = scaler.transform(known)[:, :-1], scaler.transform(unseen)[:, :-1]
    if measure == "r2":
        model, y, test_y = MLPRegressor, scaler.transform(known)[:, -1], scaler.transform(unseen)[:, -1]
    else:
        model, y, test_y = MLPClassifier, known[:, -1], unseen[:, -1]
    start = time.perf_counter()
    fitted = model(random_state=seed).fit(x, y)
    seconds = time.perf_counter() - start
    return fitted.score(test_x, test_y), seconds


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def report_score(work: Path, name: str, flags: list[str], measure: str, theirs: float,
                 judged: bool = True) -> bool:
    ours = [train(work, flags, seed)[0][measure] for seed in SEEDS]
    met = median(ours) >= theirs - ALLOWANCE[measure]
    print(f"  {name:22} {measure:8} {median(ours):.3f} ({min(ours):.3f} to {max(ours):.3f}), "
          f"MLP {theirs:.3f}", end="")
    print(f": {verdict(met)}" if judged else "")
    return met


def public_scores(work: Path) -> bool:
    print("Public tables, against the MLP's recorded scores")
    met = True
    for name, header_lines, flags, measure, theirs in PUBLIC:
        split_public(work, name, header_lines)
        met &= report_score(work, name, flags, measure, theirs)
    return met


def generated_tables() -> Iterator[tuple[str, str, Any, Any]]:
    random = np.random.default_rng(1)
    x = random.uniform(size=(1200, 10))
    smooth = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    yield "Friedman's first", "r2", x, smooth + random.normal(size=1200)
    x = random.normal(size=(800, 20))
    yield "a noisy plane", "r2", x, x[:, 0] + x[:, 1] + random.normal(size=800)
    x = random.normal(size=(2000, 6))
    yield "products and a kink", "r2", x, x[:, 0] * x[:, 1] + abs(x[:, 2]) + 0.3 * random.normal(size=2000)
    x = random.normal(size=(2000, 5))
    yield "three shells", "accuracy", x, np.digitize((x[:, :3] ** 2).sum(axis=1), [1.5, 3.4])
    y = random.integers(8, size=2400)
    centres = 0.6 * random.normal(size=(8, 3, 30))
    x = centres[y, random.integers(3, size=2400)] + random.normal(size=(2400, 30))
    yield "overlapping clusters", "accuracy", x, y


def generated_scores(work: Path) -> None:
    print("Generated tables, beside the MLP in this run, with no target")
    for name, measure, x, y in generated_tables():
        write_split(work, [], [",".join(f"{value:.6g}" for value in row) for row in np.column_stack([x, y])])
        flags = ["--target", str(x.shape[1] + 1), "--task", "regress" if measure == "r2" else "classify"]
        with threadpool_limits(1):
            theirs = median(train_peer(work, measure, seed, np.float32)[0] for seed in SEEDS)
        report_score(work, name, flags, measure, theirs, judged=False)
        if QUICK:
            break


def digits_speed(work: Path) -> bool:
    split_public(work, "digits.csv", 0)
    cores = len(os.sched_getaffinity(0))
    settings = [(threads, precision) for threads in sorted({1, cores})
                for precision in (np.float32, np.float64)]
    theirs: dict[tuple[int, type], list[float]] = {each: [] for each in settings[: 1 if QUICK else None]}
    ours, alone = [], []
    for seed in SEEDS:
        ours.append(train(work, DIGITS, seed)[1])
        alone.append(train(work, [*DIGITS, "--threads", "1"], seed)[1])
        for (threads, precision), times in theirs.items():
            with threadpool_limits(threads):
                times.append(train_peer(work, "accuracy", seed, precision)[1])

    blas = ", ".join(pool["internal_api"] for pool in threadpool_info() if pool["user_api"] == "blas")
    print(f"digits.csv: our whole command, against `fit` alone in scikit-learn {sklearn.__version__} "
          f"with {blas or 'plain BLAS'}")
    for (threads, precision), times in theirs.items():
        print(f"  scikit-learn, threads {threads}, {precision.__name__}: {median(times):.3f} s")
    best = min(median(times) for times in theirs.values())
    met = best / median(ours) >= LEAST_SPEED_UP
    print(f"  quadlink, threads 1: {median(alone):.3f} s, "
          f"{best / median(alone):.1f} times as fast as the best of those")
    print(f"  quadlink, threads {cores}: {median(ours):.3f} s, {best / median(ours):.1f} times; "
          f"target {LEAST_SPEED_UP}: {verdict(met)}")
    return met


def main() -> int:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(f"Medians of {len(SEEDS)} seed(s). A score may be below the MLP's by "
          f"{ALLOWANCE['accuracy']} in accuracy, or {ALLOWANCE['r2']} in R2")
    with tempfile.TemporaryDirectory() as folder:
        generated_scores(Path(folder))
        met = []
        if all((DATA / name).exists() for name, *_ in PUBLIC):
            met = [public_scores(Path(folder)), digits_speed(Path(folder))]
        else:
            print(f"The public tables are skipped: they are not in {DATA}")
    return 0 if QUICK or all(met) else 1


sys.exit(main())
