"""Our loading also works out the layout, checks the encoding and standardises the columns. numpy is
told the layout, and only parses."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy

BUILD = Path(sys.argv[1])
ROUNDS, DIVISOR = (1, 50) if sys.argv[2] == "--quick" else (5, 1)

# name, rows, columns, a cell's format, separator, line end
SHAPES = [
    ("500,000 by 8, six decimals", 500_000, 8, "%.6f", ",", "\n"),
    ("100,000 by 8, as savetxt writes", 100_000, 8, "%.18e", " ", "\n"),
    ("100,000 by 8, 17 digits", 100_000, 8, "%.17g", ",", "\n"),
    ("30,000 by 65, small integers", 30_000, 65, "%d", ",", "\n"),
    ("500 by 2,000, tabs", 500, 2_000, "%.4f", "\t", "\n"),
    ("500,000 by 2, CRLF", 500_000, 2, "%.3f", ";", "\r\n"),
    ("100,000 by 8, all quoted", 100_000, 8, '"%.5f"', ",", "\n"),
]


def run(*words: object) -> bytes:
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE).stdout


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def write_table(path: Path, rows: int, columns: int, cell: str, separator: str, ending: str) -> None:
    values = numpy.random.default_rng(1).normal(size=(rows, columns))
    if cell == "%d":
        values = abs(values) * 6.0
    header = separator.join(f"c{i}" for i in range(columns)) + ending
    body = (separator.join([cell] * columns) + ending) * rows % tuple(values.ravel().tolist())
    path.write_bytes((header + body).encode())


def report(name: str, ours: list[float], theirs: list[float]) -> None:
    ratios = sorted(other / own for own, other in zip(ours, theirs))
    print(f"  {name:32} {1000 * median(ours):6.1f} ms against {1000 * median(theirs):6.1f} ms: "
          f"{median(ratios):.2f} times as fast ({ratios[0]:.2f} to {ratios[-1]:.2f})", flush=True)


def compare_loading(name: str, table: Path, columns: int, cell: str, separator: str) -> None:
    command = [BUILD / "benchmarks/loading/bench_loading", table, f"target: {columns}"]
    quote = '"' if '"' in cell else None
    layout: dict[str, Any] = {"delimiter": separator, "skiprows": 1, "quotechar": quote}
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(float(run(*command)))
        theirs.append(timed(lambda: numpy.loadtxt(table, **layout)))
    run(*command, table.with_suffix(".floats"))
    inputs = numpy.loadtxt(table, **layout)[:, :-1]
    loaded = numpy.fromfile(table.with_suffix(".floats"), numpy.float32).reshape(inputs.shape)
    if not numpy.allclose(loaded, (inputs - inputs.mean(0)) / inputs.std(0), rtol=1e-6, atol=1e-6):
        sys.exit(f"{name}: the two read different numbers")
    report(name, ours, theirs)


def compare_predicting(name: str, table: Path, folder: Path) -> None:
    run(BUILD / "quadlink", "train", table, "--target", 8, "--hidden", 32, "--set", "network.rows=200",
        "--set", "stop.generations=1", "--seed", 1, "--out", folder, "--quiet")
    command: list[Path | str] = [BUILD / "quadlink", "predict", folder / "model.json", table]
    every: list[float] = []
    one: list[float] = []
    for _ in range(ROUNDS):
        for times, flags in (every, list[str]()), (one, ["--threads", "1"]):
            with open(folder / f"answers{len(flags)}.csv", "wb") as answers:
                times.append(timed(lambda: subprocess.run([*command, *flags], check=True, stdout=answers)))
        if (folder / "answers0.csv").read_bytes() != (folder / "answers2.csv").read_bytes():
            sys.exit("the answers depend on the threads")
    report(name, every, one)


with tempfile.TemporaryDirectory() as work:
    print(f"Loading on one thread against numpy {numpy.__version__}'s loadtxt:")
    for number, (name, rows, columns, cell, separator, ending) in enumerate(SHAPES):
        table = Path(work, f"{number}.csv")
        write_table(table, rows // DIVISOR, columns, cell, separator, ending)
        compare_loading(name, table, columns, cell, separator)
    print("The whole `predict` command with a 7-32-1 network, on every core against one:")
    compare_predicting(SHAPES[0][0], Path(work, "0.csv"), Path(work, "run"))
