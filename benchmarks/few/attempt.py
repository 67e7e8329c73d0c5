"""One run of an optimiser on a problem: it counts the evaluations, and keeps what the scores need."""
import math
import time
from dataclasses import dataclass, field
from typing import Optional

from problem import Params, Problem, Trial


class Spent(Exception):
    """Ends an optimiser that asks for more than its budget."""


@dataclass
class Attempt:
    problem: Problem
    budget: int
    # How many trials are under way at once. None leaves that to the optimiser.
    parallel: Optional[int]
    seed: int
    trials: list[Trial] = field(default_factory=list)
    # The processor time that the optimiser took before each trial.
    proposal_seconds: list[float] = field(default_factory=list)
    # What the optimiser would return, by the number of trials that it had then made.
    answers: dict[int, list[Params]] = field(default_factory=dict)
    # The share of the slots that had work, where the driver simulates them.
    busy: float = math.nan
    resumed: float = field(default_factory=time.process_time)

    def evaluate(self, params: Params) -> Trial:
        if len(self.trials) == self.budget:
            raise Spent
        self.proposal_seconds.append(time.process_time() - self.resumed)
        self.trials.append(self.problem.evaluate(params))
        self.resumed = time.process_time()
        return self.trials[-1]

    def answer(self, points: list[Params]) -> None:
        self.answers[len(self.trials)] = points

    def score(self, budget: int) -> float:
        """The score of the first `budget` trials. An optimiser that gave no answer returns its best trial."""
        trials = self.trials[:budget]
        counts = [count for count in self.answers if count <= budget]
        best = min(trials, key=lambda trial: trial.values[0] if trial.values else math.inf)
        return self.problem.score(trials, self.answers[max(counts)] if counts else [best.params])

    def proposal_ms(self, budget: int) -> float:
        """The mean over the last tenth of the budget, since a method may refit its model only at times."""
        seconds = self.proposal_seconds[budget * 9 // 10:budget]
        return 1000 * sum(seconds) / len(seconds) if seconds else math.nan
