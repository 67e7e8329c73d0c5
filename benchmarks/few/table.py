"""Runs Quadlink on each row, and prints its figures beside those required and those stored for the peers."""
import argparse
import math
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

import cheap
import rows
import stored
from attempt import Attempt
from measure import run_peer
from ours import Quadlink, Refused
from problem import Unavailable
from problems import SUITES
from rows import Row

# By run, and then by budget.
Scores = list[list[float]]
QUICK_BUDGET, QUICK_DIVISOR = 20, 5000
QUICK_ROWS = ["bbob-5", "parallel-16", "default-parallel-5", "moved-5", "rounded", "failing", "noisy",
              "mixed", "design/spring", "opamp", "nist-sum/Rat43-2", "case", "front/dtlz7-3", "many/dtlz2-5",
              "cost", "busy", *cheap.ROWS]
QUICK_PEERS = ["bbob-5", "design/spring", "case/fit-residuals"]


def figures(row: Row, scores: Scores) -> list[float]:
    return [row.summary(column) for column in zip(*scores)]


def show(label: str, cells: Sequence[float], note: str = "") -> None:
    words = (f"{'none' if math.isinf(cell) else format(cell, '.3g' if cell < 1000 else '.0f'):>10}"
             for cell in cells)
    print(f"  {label:22}{''.join(words)}  {note}".rstrip(), flush=True)


def run_ours(quadlink: Quadlink, row: Row, each: bool) -> Scores:
    """Quadlink suits itself to the budget, so each budget has a run of its own."""
    scores: Scores = []
    for case in row.cases:
        scores.append([])
        for budget in row.budgets:
            attempt = Attempt(SUITES[case.suite][case.place](), budget, row.parallel, case.seed)
            quadlink.run(attempt, row, case)
            scores[-1].append(row.measure(attempt, budget))
        if each:
            theirs = [f"{peer} " + ",".join(f"{score:.3g}" for score in run) for peer in row.peers
                      for run in stored.load(row, peer)[1][len(scores) - 1:len(scores)]]
            show(f"{attempt.problem.name}, seed {case.seed}", scores[-1], "; ".join(theirs))
    return scores


def reaches(row: Row, ours: Sequence[float], bars: Sequence[float]) -> bool:
    sign = 1 if row.more_is_better else -1
    # Stored scores have five digits, so figures that agree to those are level.
    return all(math.isfinite(figure) and (not row.strictly if math.isclose(figure, bar, rel_tol=5e-5)
                                          else sign * figure > sign * bar) for figure, bar in zip(ours, bars))


def judge(row: Row, ours: Scores, earlier: dict[str, list[float]]) -> bool:
    """Prints the row. A peer with fewer runs is compared with Quadlink on those runs alone."""
    show("Quadlink", figures(row, ours))
    missed, incomplete = [], []
    bars = list(row.required) or [row.factor * figure for figure in earlier.get(row.own_row or "", [])]
    if bars:
        show("required", bars, f"{row.factor:g} times {row.own_row}" if row.own_row else "")
        if not reaches(row, figures(row, ours), bars):
            missed.append("the figure required")
    elif row.own_row:
        incomplete.append(row.own_row)
    for peer in row.peers:
        version, theirs = stored.load(row, peer)
        theirs = theirs[:len(ours)]
        if len(theirs) < len(ours) and peer in row.rivals:
            incomplete.append(peer)
        if not theirs:
            print(f"  {peer:22}not measured")
            continue
        same, notes = figures(row, ours[:len(theirs)]), [version]
        if peer in row.rivals:
            notes.append(f"must {'pass' if row.strictly else 'reach'} "
                         + ("this" if row.factor == 1 else f"{row.factor:g} times this"))
            if not reaches(row, same, [row.factor * figure for figure in figures(row, theirs)]):
                missed.append(peer)
        if len(theirs) < len(ours):
            notes.append(f"{len(theirs)} runs, on which Quadlink has " + " ".join(f"{x:.3g}" for x in same))
        show(peer, figures(row, theirs), "; ".join(notes))
    print(f"  MISSED against {', '.join(missed)}" if missed else
          f"  Undecided until these are measured in full: {', '.join(incomplete)}" if incomplete else "  Met")
    return not missed


def try_briefly(quadlink: Quadlink, row: Row) -> None:
    """Proves that Quadlink runs on the row, and on some rows that the peers do."""
    row = replace(row, cases=row.cases[:6 if row.name == "mixed" else 1], budgets=[QUICK_BUDGET])
    print(f"{row.name}: {row.unit} at {QUICK_BUDGET} evaluations")
    show("Quadlink", figures(row, run_ours(quadlink, row, False)))
    for peer in row.peers if row.name in QUICK_PEERS else []:
        if peer != "GPSampler":
            show(peer, run_peer(peer, row, row.cases[0]))


def passes(run: Callable[[], bool]) -> bool:
    try:
        return run()
    except Unavailable as reason:
        print(f"  Skipped: {reason}")
        return True
    except Refused as error:
        print(f"  Quadlink failed: {error}")
        return False


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/few/run", description=__doc__,
                                     epilog="`BUILD_FOLDER --measure --help` says how to measure the peers.")
    parser.add_argument("build", type=Path, metavar="BUILD_FOLDER")
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--quick", action="store_true", help="only prove that it runs")
    parser.add_argument("--method", default="auto", help="Quadlink's method")
    parser.add_argument("--runs", type=int, help="only this many runs of each row")
    parser.add_argument("--each", action="store_true", help="print every run")
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    quadlink = Quadlink(options.build, options.method)
    earlier: dict[str, list[float]] = {}

    def run_row(row: Row) -> bool:
        if options.quick:
            try_briefly(quadlink, row)
            return True
        row = replace(row, cases=row.cases[:options.runs])
        print(f"\n{row.name}: {row.unit}, over {len(row.cases)} runs")
        show("evaluations", row.budgets)
        ours = run_ours(quadlink, row, options.each)
        earlier[row.name] = figures(row, ours)
        return judge(row, ours, earlier)

    def run_cheap(name: str) -> bool:
        seeds, divisor = (1, QUICK_DIVISOR) if options.quick else (options.runs or 10, 1)
        return cheap.ROWS[name](options.build, options.method, seeds, divisor) or options.quick

    names = options.rows or QUICK_ROWS * options.quick
    work: dict[str, Callable[[], bool]] = {row.name: partial(run_row, row)
                                           for row in rows.chosen(names, list(cheap.ROWS))}
    work.update({name: partial(run_cheap, name) for name in cheap.ROWS if name in names or not names})
    failed = [name for name, run in work.items() if not passes(run)]
    if failed:
        print(f"\nThese rows fall short: {' '.join(failed)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
