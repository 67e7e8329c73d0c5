"""Fits a damped wave to measurements, as a Quadlink worker.

A worker is started once on each node, so it imports its modules and loads its data only once.
Copy `serve` as it stands, and write your own `objective`.
"""

import json
import math
import random
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any

Params = dict[str, Any]
# A score is one number, or each objective and constraint by name. Any other name is recorded too, in a
# column of its own in evaluations.csv.
Score = float | Mapping[str, float | str]


def serve(objective: Callable[[Params], Score]) -> None:
    """Answers each line of stdin with exactly one RESULT or FAIL line, until the run ends."""
    for line in sys.stdin:
        candidate = json.loads(line)  # {"id": ..., "seed": ..., "parents": [...], "params": {...}}
        # With its own seed, a candidate scores the same on any node and in any order. Seed NumPy here too.
        random.seed(candidate["seed"])
        try:
            score = objective(candidate["params"])
            if isinstance(score, Mapping):
                answer = "RESULT " + " ".join(f'{name}="{value}"' for name, value in score.items())
            else:
                answer = f"RESULT {float(score)}"
        except Exception as error:
            traceback.print_exc()  # stderr is kept in failures/ID.log
            answer = f"FAIL {type(error).__name__}: {error}"
        # The leading newline ends any unfinished line that the objective printed.
        print("\n" + " ".join(answer.splitlines()), flush=True)


def wave(time: float, amplitude: float, damping: float, frequency: float) -> float:
    return amplitude * math.exp(-damping * time) * math.cos(frequency * time)


MEASUREMENTS = [(step / 10, wave(step / 10, 2.5, 0.4, 3.0)) for step in range(50)]


def objective(params: Params) -> Score:
    errors = [abs(wave(time, **params) - measured) for time, measured in MEASUREMENTS]
    return {"rms": math.sqrt(sum(error**2 for error in errors) / len(errors)), "worst": max(errors)}


if __name__ == "__main__":
    serve(objective)
