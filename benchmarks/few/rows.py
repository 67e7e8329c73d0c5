"""The rows of the table: the work, the peers that do it too, and the figure that Quadlink must reach."""
import statistics
from dataclasses import dataclass, field, replace
from typing import Any, Callable, NamedTuple, Optional, Sequence

import designs
import fits
import fronts
from attempt import Attempt
from problem import TARGETS
from problems import SUITES

OPTUNA = ["TPE", "GPSampler"]
CMA = ["pycma", "lq-CMA-ES"]
LOCAL = ["COBYQA", "COBYLA"]
LEAST_SQUARES = ["least_squares", "least_squares-scaled", "least_squares-lm"]


class Case(NamedTuple):
    suite: str
    place: int
    seed: int


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    cases: list[Case]
    budgets: list[int]
    peers: list[str]
    # The figure to reach at each budget, if there is one.
    required: Sequence[float] = ()
    # Quadlink must also reach `factor` times the figure of each of these peers, or pass it if `strictly`.
    rivals: Sequence[str] = ()
    factor: float = 1
    strictly: bool = False
    # Or it must stay within `factor` times its own figure in the row of this name.
    own_row: Optional[str] = None
    more_is_better: bool = False
    summary: Callable[[Sequence[float]], float] = field(default=statistics.median)
    measure: Callable[[Attempt, int], float] = field(default=Attempt.score)
    # Scores are stored as multiples of this, which makes a share of the targets a small whole number.
    grain: float = 1
    parallel: Optional[int] = 1
    # The row whose peers' results stand for this one's.
    peers_of: Optional[str] = None
    expensive: bool = True
    steady: bool = False
    # The sigma of the trials' log-normal times.
    spread: float = 0


def targets(name: str, suite: str, budgets: list[int], peers: list[str], **more: Any) -> Row:
    """One run on each problem of a suite."""
    more.setdefault("rivals", peers)
    return Row(name, "mean share of the targets", [Case(suite, i, i + 1) for i in range(len(SUITES[suite]))],
               budgets, peers, more_is_better=True, summary=statistics.fmean, grain=1 / len(TARGETS), **more)


def seeds(suite: str, place: int, count: int) -> list[Case]:
    return [Case(suite, place, seed) for seed in range(1, count + 1)]


def unconstrained() -> list[Row]:
    everyone, five, ten = CMA + LOCAL + OPTUNA, [50, 100, 250], [100, 200, 500, 2000]
    # GPSampler takes seconds for each proposal past a thousand trials.
    quick = CMA + LOCAL + ["TPE"]
    plain = [targets("bbob-5", "bbob-5", five, everyone, required=[0.19, 0.24, 0.40]),
             targets("bbob-10", "bbob-10", ten[:2], everyone, required=[0.15, 0.20], rivals=()),
             targets("bbob-10-long", "bbob-10", ten[2:], quick, required=[0.33, 0.50], rivals=())]
    return [
        *plain,
        targets("parallel-16", "bbob-10", [320], CMA + OPTUNA, parallel=16, factor=2),
        targets("parallel-64", "bbob-10", [1280], CMA + ["TPE"], parallel=64, factor=2),
        *(replace(row, name=row.name.replace("bbob", "default-parallel"), parallel=None, required=(),
                  peers=["lq-CMA-ES"], rivals=["lq-CMA-ES"], peers_of=row.name) for row in plain),
        targets("moved-5", "moved-5", five, everyone),
        targets("moved-10", "moved-10", ten[:3], quick),
        targets("rounded", "rounded-5", five, everyone, strictly=True),
        targets("failing", "failing-5", five, everyone, strictly=True),
        targets("noisy", "noisy-5", [100, 300], CMA + OPTUNA, rivals=OPTUNA, strictly=True),
        targets("mixed", "mixed", [100, 300], OPTUNA, strictly=True),
    ]


def engineering() -> list[Row]:
    peers, excess = ["pycma"] + LOCAL + OPTUNA, "median % above the optimum"
    starts = [f"{name}-{start}" for name in fits.NIST for start in (1, 2)]
    return [
        *(Row(f"design/{name}", excess, seeds("designs", place, 10), [200], peers, required=[1])
          for place, name in enumerate(designs.DESIGNS)),
        Row("opamp", "median mW", seeds("opamp", 0, 10), [300], peers, required=[0.075]),
        *(Row(f"{suite}/{name}", "median calls to 6 digits", seeds(suite, place, 3), [1000], LEAST_SQUARES,
              rivals=["least_squares"])
          for suite in ("nist-sum", "nist-parameters") for place, name in enumerate(starts)),
        Row("case/fit", "median sum of squares", seeds("fit", 0, 5), [1000], CMA + ["COBYQA"], [1e-10]),
        Row("case/fit-residuals", "median sum of squares", seeds("fit-residuals", 0, 5), [200], LEAST_SQUARES,
            [1e-10]),
        Row("case/equality", excess, seeds("equality", 0, 5), [1000], ["pycma"] + LOCAL, [1]),
    ]


def objectives() -> list[Row]:
    return [
        *(Row(f"front/{name}", "median hypervolume", seeds("fronts", place, 5), [200], ["pymoo"] + OPTUNA,
              rivals=OPTUNA, more_is_better=True) for place, name in enumerate(fronts.FEW)),
        *(Row(f"many/{name}", "median hypervolume", seeds("many", place, 3), [50000], ["pymoo"],
              rivals=["pymoo"], more_is_better=True, parallel=None, expensive=False)
          for place, name in enumerate(fronts.MANY)),
    ]


def costs() -> list[Row]:
    # Rosenbrock's valley, Rastrigin's ripples and Gallagher's peaks.
    cases = [Case("bbob-10", number - 1, 1) for number in (8, 15, 21)]
    cost = Row("cost/200", "mean ms of processor time for a proposal", cases, [200], OPTUNA,
               rivals=["GPSampler"], factor=0.1, summary=statistics.fmean, measure=Attempt.proposal_ms)
    busy = Row("busy/repeatable", "mean share of 64 slots that are busy", cases, [1280], [], [0.70],
               more_is_better=True, summary=statistics.fmean, measure=lambda attempt, _: attempt.busy,
               parallel=64, spread=0.5)
    return [cost, replace(cost, name="cost/5000", budgets=[5000], peers=[], rivals=(), factor=3,
                          own_row=cost.name),
            busy, replace(busy, name="busy/steady-state", required=[0.95], steady=True)]


ROWS = unconstrained() + engineering() + objectives() + costs()


def chosen(names: Sequence[str], others: Sequence[str] = ()) -> list[Row]:
    """The rows with those names, where `design` stands for each `design/...`. No names stand for all.
    The names in `others` are allowed too, and left to the caller."""
    for name in names:
        if name not in others and not any(name in (row.name, row.name.split("/")[0]) for row in ROWS):
            groups = dict.fromkeys(row.name.split("/")[0] for row in ROWS)
            raise SystemExit(f"There is no row {name}. The rows are: {' '.join([*groups, *others])}")
    return [row for row in ROWS if not names or row.name in names or row.name.split("/")[0] in names]
