"""A problem as the solvers for real vectors like it: in the unit box, and with a number for every point."""
import math
from typing import Any, Iterable, Iterator

import numpy as np

from attempt import Attempt
from problem import Parameters, Params, Trial


def place(parameter: dict[str, Any], share: float) -> Any:
    """The value at that share of a real's or an integer's range."""
    low, high = parameter.get("real") or parameter["integer"]
    if "integer" in parameter:
        return round(low + share * (high - low))
    value = low * (high / low) ** share if parameter.get("scale") == "log" else low + share * (high - low)
    return min(max(value, low), high)


def centre(parameters: Parameters) -> Params:
    """Leaves out the parameters that have no middle."""
    return {name: place(parameter, 0.5) for name, parameter in parameters.items()
            if ("real" in parameter or "integer" in parameter) and "step" not in parameter}


class UnitBox:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.parameters = attempt, attempt.problem.parameters
        self.size = len(self.parameters)
        self.known: dict[tuple[float, ...], Trial] = {}
        self.worst: list[float] = []

    def params(self, x: Iterable[float]) -> Params:
        return {name: place(parameter, min(max(float(share), 0), 1))
                for (name, parameter), share in zip(self.parameters.items(), x)}

    def trial(self, x: Iterable[float]) -> Trial:
        """A point costs one evaluation however often it is asked for, as it does in Quadlink."""
        params = self.params(x)
        key = tuple(params.values())
        if key not in self.known or self.attempt.problem.noisy:
            values = self.known.setdefault(key, trial := self.attempt.evaluate(params)).values
            if values:
                self.worst = [max(pair) for pair in zip(self.worst or values, values)]
            return trial
        return self.known[key]

    def values(self, x: Iterable[float]) -> list[float]:
        """A failure gets the worst values so far. NaN, or a huge number, would wreck a solver's model."""
        count = 1 + len(self.attempt.problem.constraints)
        return self.trial(x).values or self.worst or [math.inf] * count

    def objective(self, x: Iterable[float]) -> float:
        return self.values(x)[0]

    def constraints(self, x: Iterable[float]) -> list[float]:
        return self.values(x)[1:]

    def starts(self) -> Iterator[Any]:
        """The centre and then random points, without those that fail."""
        draw, x = np.random.RandomState(self.attempt.seed), np.full(self.size, 0.5)
        while True:
            if self.trial(x).values:
                yield x
            x = draw.uniform(0.1, 0.9, self.size)
