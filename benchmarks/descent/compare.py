"""compare.py BUILD_FOLDER WORK_FOLDER [--quick]: the measurements of `run`."""
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import numpy

Timing = tuple[float, float]

build, quick = sys.argv[1], "--quick" in sys.argv[3:]
peers = f"{build}/benchmarks/descent/bench_descent"
os.chdir(sys.argv[2])
ROWS, EPOCHS, ROUNDS = (20_000, 20, 1) if quick else (500_000, 300, 5)
# So small that the loss is still falling at the end, where the versions must agree.
RATE = 0.002
GROWTH_EPOCHS = 50


def generate(path: str, rows: int) -> Any:
    """Seven correlated inputs on different scales, and a noisy linear target."""
    random = numpy.random.default_rng(1)
    inputs = random.normal(size=(rows, 7)) + random.normal(size=(rows, 1)) * numpy.linspace(0, 2, 7)
    target = inputs @ [3, -2, 0.5, 1, 0, 4, -1] + 5 + random.normal(size=rows)
    table = numpy.column_stack([inputs * [1, 10, 100, 1, 0.5, 3, 20] + 40, target]).round(4)
    numpy.savetxt(path, table, "%.4f", ",", header="a,b,c,d,e,f,g,y", comments="")
    return table


def train(table: str, method: str, *flags: str, wrapper: Sequence[str] = ()) -> Any:
    shutil.rmtree("out", ignore_errors=True)
    return json.loads(subprocess.check_output(
        [*wrapper, f"{build}/quadlink", "train", table, "--target", "y", "--hidden", "0", "--method", method,
         "--seed", "1", "--out", "out", "--quiet", "--json", *flags]))


# Each version gives the seconds of an epoch, leaving out the first, and its last loss.


def ours(nodes: int, *flags: str) -> Timing:
    train("table.csv", "gd", "--topology", f"tree:{nodes}", "--set", f"stop.generations={EPOCHS}",
          "--set", f"search.rate={RATE}", "--set", "search.momentum=0", *flags)
    history: Any = numpy.genfromtxt("out/history.csv", delimiter=",", names=True)
    return (history["seconds"][-1] - history["seconds"][0]) / EPOCHS, history["mean"][-1]


def with_numpy(standard: Any, order: Any) -> Timing:
    inputs, target = numpy.array(standard[:, :7], order=order), standard[:, 7].copy()
    weights, bias, step = numpy.zeros(7, numpy.float32), numpy.float32(0), numpy.float32(2 * RATE / ROWS)
    for epoch in range(EPOCHS + 1):
        error = inputs @ weights
        error += bias
        error -= target
        loss = error @ error / ROWS
        weights -= step * (error @ inputs)
        bias -= step * error.sum()
        if epoch == 0:
            start = time.perf_counter()
    return (time.perf_counter() - start) / EPOCHS, float(loss)


def peer(*command: str) -> Timing:
    output = subprocess.check_output([*command, "table.f32", str(ROWS), str(EPOCHS), str(RATE)])
    seconds, loss = output.split()
    return float(seconds), float(loss)


def with_mpi(*flags: str) -> Timing:
    return peer("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", "--mca", "pml", "ob1", *flags,
                f"{peers}_mpi")


def compare_epochs(table: Any) -> None:
    standard = ((table - table.mean(0)) / table.std(0)).astype(numpy.float32)
    standard.tofile("table.f32")
    versions: dict[str, Callable[[], Timing]] = {
        "one thread": lambda: ours(1, "--threads", "1"),
        "numpy by rows": lambda: with_numpy(standard, "C"),
        "numpy by columns": lambda: with_numpy(standard, "F"),
        "two threads": lambda: ours(2, "--threads", "2"),
        "OpenMP": lambda: peer("env", "OMP_NUM_THREADS=2", f"{peers}_openmp"),
        "two hosts": lambda: ours(2, "--threads", "1", "--hosts", "2"),
        "Open MPI by memory": lambda: with_mpi("--mca", "btl", "^tcp,openib,ofi,uct"),
        "Open MPI by TCP": lambda: with_mpi("--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"),
    }
    seconds: dict[str, list[float]] = {name: [] for name in versions}
    losses = {}
    for _ in range(ROUNDS):
        for name, version in versions.items():
            lasted, losses[name] = version()
            seconds[name].append(lasted)
    if max(losses.values()) > 1.001 * min(losses.values()):
        sys.exit(f"The versions ended at different losses: {losses}")

    print(f"An epoch of gd on {ROWS:,} rows of 7 inputs; medians of {ROUNDS} rounds, all ending at one loss:")
    for we, they in [("one thread", "numpy by rows"), ("one thread", "numpy by columns"),
                     ("two threads", "OpenMP"),
                     ("two hosts", "Open MPI by memory"), ("two hosts", "Open MPI by TCP")]:
        ratios = sorted(b / a for a, b in zip(seconds[we], seconds[they]))
        print(f"  on {we}, {median(ratios):.2f} times as fast as {they} ({ratios[0]:.2f} to "
              f"{ratios[-1]:.2f}; {median(seconds[we]) * 1e3:.3f} ms against "
              f"{median(seconds[they]) * 1e3:.3f} ms)")


def compare_errors(table: Any) -> None:
    design = numpy.column_stack([table[:, :7], numpy.ones(ROWS)])
    exact = numpy.linalg.lstsq(design, table[:, 7], rcond=None)[1][0] / ROWS
    print("With defaults, the mean squared error over that of least squares:")
    for method in "gd", "sgd", "hogwild":
        result = train("table.csv", method)
        ratio = result["train"]["rmse"] ** 2 / exact
        print(f"  {method}: {ratio:.6f}, after {result['generations']} epochs and {result['seconds']:.2f} s")
        if ratio > 1.01:
            sys.exit(f"{method} did not come within 1%")


def whole_command(table: str) -> tuple[float, float]:
    start = time.perf_counter()
    train(table, "gd", "--set", f"stop.generations={GROWTH_EPOCHS}",
          wrapper=["time", "-f", "%M", "-o", "peak"])
    with open("peak") as peak:
        return time.perf_counter() - start, int(peak.read()) / 1024


def compare_sizes() -> None:
    generate("large.csv", 10 * ROWS)
    rounds = [[whole_command("table.csv"), whole_command("large.csv")] for _ in range(min(ROUNDS, 3))]
    small, large = numpy.median(rounds, axis=0)
    print(f"The whole train command with {GROWTH_EPOCHS} epochs, on {10 * ROWS:,} rows against {ROWS:,}:")
    print(f"  {large[0] / small[0]:.1f} times the time ({large[0]:.2f} s against {small[0]:.2f} s)")
    print(f"  {large[1] / small[1]:.1f} times the memory ({large[1]:.0f} MiB against {small[1]:.0f} MiB)")


generated = generate("table.csv", ROWS)
compare_epochs(generated)
compare_errors(generated)
compare_sizes()
