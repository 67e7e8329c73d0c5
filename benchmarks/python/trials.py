"""trials.py [--quick]: random search of a trivial function of two reals. Each time is that of the whole call."""
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any, Callable

import optuna

import quadlink


def ours(folder: str, count: int) -> None:
    space = {"x": quadlink.Real(-5, 5), "y": quadlink.Real(-5, 5)}
    result = quadlink.minimize(lambda p: p["x"] ** 2 + p["y"] ** 2, space, evaluations=count, method="random", seed=1,
                               out=f"{folder}/run", progress=False)
    if (result.evaluations, result.failures) != (count, 0) or result.value > 1:
        sys.exit(f"The search went wrong: {result}")


def objective(trial: Any) -> Any:
    return trial.suggest_float("x", -5, 5) ** 2 + trial.suggest_float("y", -5, 5) ** 2


def in_memory(folder: str | None, count: int) -> None:
    optuna.create_study(sampler=optuna.samplers.RandomSampler(1)).optimize(objective, count)


def on_sqlite(folder: str, count: int) -> None:
    optuna.create_study(sampler=optuna.samplers.RandomSampler(1),
                        storage=f"sqlite:///{folder}/study.db").optimize(objective, count)


def rate(search: Callable[[str, int], None], count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        search(folder, count)
        return count / (time.perf_counter() - began)


def import_seconds() -> float:
    script = "import numpy, time; t = time.perf_counter(); import quadlink; print(time.perf_counter() - t)"
    return float(subprocess.check_output([sys.executable, "-c", script]))


def main() -> None:
    quick = "--quick" in sys.argv
    rounds, count, slow_count = (1, 500, 5) if quick else (3, 50000, 500)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rates = [(rate(ours, count), rate(in_memory, count), rate(on_sqlite, slow_count)) for _ in range(rounds)]
    our, memory, sqlite = (statistics.median(each[i] for each in rates) for i in range(3))
    imported = statistics.median(import_seconds() for _ in range(2 * rounds + 1))
    print(f"Trials a second, over {count} trials, or {slow_count} on SQLite; medians of {rounds}:")
    print(f"  Quadlink, with its journal {our:8.0f}")
    over_memory, over_sqlite = ([each[0] / each[i] for each in rates] for i in (1, 2))
    for name, theirs, ratios in ("in memory", memory, over_memory), ("on SQLite", sqlite, over_sqlite):
        print(f"  Optuna {name}           {theirs:8.0f}  Quadlink has {statistics.median(ratios):.1f} times as many "
              f"({min(ratios):.1f} to {max(ratios):.1f})")
    print(f"import quadlink takes {imported:.3f} s beyond numpy")
    if not quick and (statistics.median(over_memory) < 10 or statistics.median(over_sqlite) < 100 or imported > 0.1):
        sys.exit("The aims are 10 and 100 times as many, and 0.1 s.")


main()
