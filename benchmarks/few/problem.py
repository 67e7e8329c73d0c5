"""What every problem looks like to an optimiser, and the scores that several suites share."""
import math
import re
from dataclasses import dataclass, field
from typing import Any, Callable, Optional, Sequence

Params = dict[str, Any]
Parameters = dict[str, dict[str, Any]]

# COCO's targets, as distances above the optimum.
TARGETS = [10 ** (2 - step / 5) for step in range(51)]
# Solvers that approach an active constraint from outside end a rounding error beyond it.
FEASIBLE_WITHIN = 1e-6


class Unavailable(Exception):
    """A suite cannot run here, for the reason given."""


@dataclass(frozen=True)
class Trial:
    params: Params
    # The objectives and then the constraints, or None if the evaluation failed.
    values: Optional[list[float]]
    residuals: Optional[list[float]] = None


@dataclass(frozen=True)
class Problem:
    """Objectives are minimised, and constraints hold at or below 0."""
    name: str
    # In the notation of a job. Each parameter is one value, and a `when` is always NAME == "CHOICE".
    parameters: Parameters
    # Gives the values, or the residuals if `residuals` is set. None, or an arithmetic error, is a failure.
    function: Callable[[Params], Optional[Sequence[float]]]
    # From the trials in order, and the points that the optimiser returns. Only the noisy suite and the one
    # with many objectives read those points.
    score: Callable[[Sequence[Trial], Sequence[Params]], float]
    objectives: list[str] = field(default_factory=lambda: ["fitness"])
    constraints: list[str] = field(default_factory=list)
    start: Optional[Params] = None
    noisy: bool = False
    residuals: bool = False

    def evaluate(self, params: Params) -> Trial:
        try:
            given = self.function(params)
        except ArithmeticError:
            given = None
        if given is None:
            return Trial(params, None)
        numbers = [float(number) for number in given]
        values = [sum(number * number for number in numbers)] if self.residuals else numbers
        if not all(map(math.isfinite, values)):
            return Trial(params, None)
        return Trial(params, values, numbers if self.residuals else None)


def reals(bounds: Sequence[tuple[float, float]], prefix: str = "x") -> Parameters:
    """The parameters x1, x2 and so on."""
    return {f"{prefix}{index}": {"real": list(pair)} for index, pair in enumerate(bounds, 1)}


def vector(params: Params, prefix: str = "x") -> list[float]:
    return [params[f"{prefix}{index}"] for index in range(1, len(params) + 1)]


def applies(parameter: dict[str, Any], earlier: Params) -> bool:
    """Whether a parameter's `when` holds, given the active parameters before it."""
    if "when" not in parameter:
        return True
    name, choice = re.findall(r"\w+", parameter["when"])
    return bool(earlier.get(name) == choice)


def least(trials: Sequence[Trial]) -> float:
    """The least feasible value of a single objective, or infinity."""
    return min((trial.values[0] for trial in trials
                if trial.values and all(value <= FEASIBLE_WITHIN for value in trial.values[1:])),
               default=math.inf)


def share_of_targets(distance: float) -> float:
    return sum(distance <= target for target in TARGETS) / len(TARGETS)


def percent_above(optimum: float) -> Callable[[Sequence[Trial], Sequence[Params]], float]:
    return lambda trials, _: 100 * (least(trials) - optimum) / abs(optimum)
