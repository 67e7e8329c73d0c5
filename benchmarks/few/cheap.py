"""The rows with a quick fitness and a large budget, on problems of the benchmarks `methods` and `quality`.
They need no peer, and the fitness is compiled, so that the time is Quadlink's own."""
import json
import math
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Optional

from ours import Refused
from problem import Parameters, Unavailable

POPULATIONS = ["ga", "cmaes", "de"]
MOST_EVALUATIONS, MOST_TIME, MOST_TOUR_EXCESS = 1.5, 3, 2
TOWNS = 100


class Outcome(NamedTuple):
    # Infinite if the goal was not reached.
    evaluations: float
    best: float
    seconds: float


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def medians(build: Path, job: dict[str, Any], method: str, seeds: int,
            environment: Optional[dict[str, str]] = None) -> Outcome:
    outcomes = []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as name:
            path, out = Path(name, "job.yaml"), Path(name, "run")
            path.write_text(json.dumps({**job, "search": {"method": method, "seed": seed}}))
            before = processor_seconds()
            ended = subprocess.run([build / "quadlink", "run", path, "--topology", "tree:1", "--out", out,
                                    "--quiet"], capture_output=True, text=True, env=environment)
            if ended.returncode:
                raise Refused(ended.stderr.strip())
            result = json.loads((out / "result.json").read_text())
            count = result["evaluations"] if result["stopped_by"] == "fitness" else math.inf
            best = result["best"]["values"]["fitness"] if result["best"]["feasible"] else math.inf
            outcomes.append(Outcome(count, best, processor_seconds() - before))
    return Outcome(*(statistics.median(column) for column in zip(*outcomes)))


def jobs(folder: Path, divisor: int) -> dict[str, dict[str, Any]]:
    def job(parameters: Parameters, fitness: dict[str, Any], goal: float = 1e-8) -> dict[str, Any]:
        return {"parameters": parameters, "fitness": fitness,
                "stop": {"fitness": goal, "evaluations": 100000 // divisor}}

    def box(count: int, edge: float = 5) -> Parameters:
        return {"x": {"real": [-edge, edge], "count": count}}

    def library(function: str) -> dict[str, Any]:
        path, source = folder / f"{function}.so", Path(__file__).parents[1] / "methods/functions.c"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", f"-DFUNCTION={function}", str(source), "-lm",
                        "-o", str(path)], check=True)
        return {"library": str(path)}

    shift = [round(4 * math.sin(index * index), 4) for index in range(1, 101)]
    return {
        "rosenbrock": job(box(10), {"builtin": "rosenbrock"}),
        **{name: job(box(10), library(name)) for name in
           ("sphere", "ellipsoid", "rotated_ellipsoid", "rastrigin", "rotated_rastrigin", "corner")},
        "constrained": job(box(10), {**library("constrained"), "constraints": ["edge"]}),
        "mixed": job({"n": {"integer": [-5, 5], "count": 5}, **box(5)}, library("mixed")),
        "shifted sphere, 100": job(box(100, 5.12), {"builtin": "sphere", "shift": shift}, 0.001),
        "shifted rastrigin, 100": job(box(100, 5.12), {"builtin": "rastrigin", "shift": shift}, 5),
    }


def describe(outcome: Outcome) -> str:
    reach = f"{outcome.evaluations:.0f}" if outcome.evaluations < math.inf else f"ends at {outcome.best:.3g}"
    return f"{reach} in {outcome.seconds:.3f} s"


def functions(build: Path, method: str, seeds: int, divisor: int) -> bool:
    """Where no population method reaches the goal, the best value that one ends at must be reached."""
    print(f"\ncheap: median evaluations to the goal, and processor time, over {seeds} runs. Quadlink must be "
          f"within\n{MOST_EVALUATIONS} times the evaluations and {MOST_TIME} times the time of the best of "
          f"{', '.join(POPULATIONS)}")
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        for name, job in jobs(Path(folder), divisor).items():
            ours = medians(build, job, method, seeds)
            best, winner = min((medians(build, job, each, seeds), each) for each in POPULATIONS)
            met = (ours.evaluations <= MOST_EVALUATIONS * best.evaluations
                   and ours.best <= max(best.best, job["stop"]["fitness"])
                   and ours.seconds <= MOST_TIME * best.seconds)
            all_met &= met
            print(f"  {name:24}Quadlink {describe(ours):30}{winner:6}{describe(best):30}"
                  f"{'' if divisor > 1 else 'Met' if met else 'MISSED'}", flush=True)
    return all_met


def tours(build: Path, method: str, seeds: int, divisor: int) -> bool:
    print(f"\ntours: median % above long annealing, on {TOWNS} random towns, over {seeds} runs")
    folder, environment = build / "benchmarks/quality", {**os.environ, "ORDERING": "tour"}
    if not (folder / "bench_annealing").exists():
        raise Unavailable(f"{folder} is not built; scripts/bench builds it")
    annealing = [str(folder / "bench_annealing"), str(TOWNS), str(10 ** 7 // divisor)]
    least = float(subprocess.check_output(annealing, env=environment))
    job = {"parameters": {"x": {"permutation": TOWNS}}, "stop": {"evaluations": 100000 // divisor},
           "fitness": {"library": str(folder / "libbench_orderings.so")}}
    excess = 100 * (medians(build, job, method, seeds, environment).best / least - 1)
    met = excess <= MOST_TOUR_EXCESS
    print(f"  Quadlink {excess:.3g}, required {MOST_TOUR_EXCESS}  "
          f"{'' if divisor > 1 else 'Met' if met else 'MISSED'}")
    return met


ROWS = {"cheap": functions, "tours": tours}
