"""Every time is a whole command's, from start to exit.
Ours includes the run folder, its checkpoints and its report."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

BUILD = Path(sys.argv[1])
ROUNDS, DIVISOR = (1, 50) if sys.argv[2] == "--quick" else (7, 1)
EVALUATIONS = 10_240_000 // DIVISOR
JOB = """parameters: {x: {real: [-5.12, 5.12], count: %d}}
fitness: {builtin: sphere}
search: {method: ga, population: %d}
stop: {evaluations: %d}
"""


class Run(NamedTuple):
    seconds: float
    evaluations: int
    best: float
    kibibytes: int = 0

    def rate(self) -> float:
        return self.evaluations / self.seconds


def timed(*words: object) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE,
                            text=True).stdout
    return time.perf_counter() - start, output


def ours(evaluations: int, population: int = 256, genes: int = 100, nodes: int | None = 1,
         threads: int | None = 1, seed: int = 1) -> Run:
    """None stands for the default."""
    flags = (["--topology", f"tree:{nodes}"] if nodes else []) + (["--threads", str(threads)] if threads else [])
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "job.yaml").write_text(JOB % (genes, population, evaluations))
        seconds, output = timed("/usr/bin/time", "-f", "%M", "-o", work / "memory", BUILD / "quadlink", "run",
                                work / "job.yaml", "--out", work / "run", *flags,
                                "--seed", seed, "--quiet", "--json")
        result, kibibytes = json.loads(output), int((work / "memory").read_text())
    best = result["best"]["values"]["fitness"]
    squares = sum(value * value for value in result["best"]["params"]["x"])
    if result["evaluations"] != evaluations or abs(squares - best) > 1e-9 * best:
        sys.exit("the result is not that of the job")
    return Run(seconds, evaluations, best, kibibytes)


def peer(command: list[object], evaluations: int) -> Run:
    seconds, output = timed(*command, 100, 256, max(evaluations // 256, 20))
    done, best = output.split()
    if not 0 <= float(best) < 800:  # a random candidate scores about 870
        sys.exit(f"{command[-1]} did not improve its population")
    return Run(seconds, int(done), float(best))


def spread(ratios: list[float]) -> str:
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def millions(runs: list[Run]) -> str:
    return f"{median(run.rate() for run in runs) / 1e6:.3g}M"


def beside_peers() -> None:
    # Each gets a budget that lasts about a second.
    peers: dict[str, tuple[list[object], int]] = {
        "GAlib": ([BUILD / "benchmarks/search/galib"], EVALUATIONS // 10),
        "pagmo's de": ([BUILD / "benchmarks/search/pagmo"], EVALUATIONS // 5),
        "DEAP": ([sys.executable, Path(__file__).with_name("deap_sphere.py")], EVALUATIONS // 100),
    }
    own = []
    theirs: dict[str, list[Run]] = {name: [] for name in peers}
    for _ in range(ROUNDS):
        own.append(ours(EVALUATIONS))
        for name, settings in peers.items():
            theirs[name].append(peer(*settings))
    print(f"Sphere, 100 reals, population 256, one thread: {millions(own)} evaluations a second")
    for name, runs in theirs.items():
        ratios = [one.rate() / other.rate() for one, other in zip(own, runs)]
        print(f"  times the rate of {name}, at {millions(runs)}: {spread(ratios)}")
    bests = [ours(102_400, seed=seed).best for seed in range(1, ROUNDS + 1)]
    print(f"  the best after 102,400: {median(bests):.2g} "
          f"({min(bests):.2g} to {max(bests):.2g} over the seeds)")


def on_sixteen_nodes() -> None:
    print("tree:16 on two threads, as a multiple of the rate of tree:1 on one:")
    for population in 256, 2560:
        pairs = [(ours(EVALUATIONS, population, nodes=16, threads=2), ours(EVALUATIONS, population))
                 for _ in range(ROUNDS)]
        if len({run.best for pair in pairs for run in pair}) != 1:
            sys.exit("the answer depends on the topology")
        print(f"  population {population}: {spread([many.rate() / one.rate() for many, one in pairs])}; "
              f"{millions([many for many, _ in pairs])} against {millions([one for _, one in pairs])}")


def with_default_threads() -> None:
    print("With the default threads and topology, as a multiple of the rate with --threads 1:")
    for population, genes, fraction in (256, 100, 2), (16, 10, 4), (1024, 100, 2), (25_600, 2, 2), (32, 10_000, 100):
        evaluations = EVALUATIONS // fraction // population * population
        pairs = [(ours(evaluations, population, genes, None, None), ours(evaluations, population, genes, None))
                 for _ in range(ROUNDS)]
        if len({run.best for pair in pairs for run in pair}) != 1:
            sys.exit("the answer depends on the threads")
        print(f"  population {population} of {genes} reals: "
              f"{spread([many.rate() / one.rate() for many, one in pairs])}")


def ten_times_larger() -> None:
    generations = 2000 // DIVISOR
    print(f"Ten times the size, for {generations} generations, "
          "from population 256, 100 reals and tree:16 on two threads:")
    sizes = ("population", 2560, 100, 16), ("genes", 256, 1000, 16), ("nodes", 256, 100, 160)
    for name, population, genes, nodes in sizes:
        pairs = [(ours(generations * population, population, genes, nodes, 2),
                  ours(generations * 256, 256, 100, 16, 2))
                 for _ in range(ROUNDS)]
        print(f"  {name:10} time {spread([large.seconds / usual.seconds for large, usual in pairs])}, "
              f"memory {spread([large.kibibytes / usual.kibibytes for large, usual in pairs])}")


beside_peers()
with_default_threads()
on_sixteen_nodes()
ten_times_larger()
