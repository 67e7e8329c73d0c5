"""Draws the README's chart: Quadlink beside the stored peers, on the runs that all of them have."""
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import rows
import stored
from ours import Quadlink
from table import figures, run_ours

PANELS = {"bbob-5": "5 parameters, one evaluation at a time", "parallel-16": "10 parameters, 16 at once"}
NAMES = {"TPE": "Optuna TPE", "GPSampler": "Optuna GPSampler", "COBYQA": "SciPy COBYQA",
         "COBYLA": "SciPy COBYLA", "pycma": "CMA-ES"}


def measure(quadlink: Quadlink, row: rows.Row) -> dict[str, float]:
    """Each optimiser's figure at the row's largest budget."""
    theirs = {peer: scores for peer in row.peers if (scores := stored.load(row, peer)[1])}
    count = min(map(len, theirs.values()))
    ours = run_ours(quadlink, replace(row, cases=row.cases[:count], budgets=row.budgets[-1:]), False)
    return {"Quadlink": figures(row, ours)[-1],
            **{NAMES.get(peer, peer): figures(row, scores[:count])[-1] for peer, scores in theirs.items()}}


def draw(axes: Any, title: str, shares: dict[str, float], places: int) -> None:
    names = sorted(shares, key=lambda name: -shares[name])
    bars = axes.barh(names, [100 * shares[name] for name in names],
                     color=["#1f6fb5" if name == "Quadlink" else "#a9b1ba" for name in names])
    axes.bar_label(bars, fmt="%.0f%%", padding=3)
    axes.set(ylim=(places - 0.5, -0.5), xticks=[], xlim=(0, 115 * shares[names[0]]))
    axes.set_title(title, loc="left", fontsize=10)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def main() -> None:
    from matplotlib.figure import Figure
    warnings.simplefilter("ignore")
    quadlink = Quadlink(Path(sys.argv[1]), "auto")
    panels = {f"{PANELS[row.name]}: {row.budgets[-1]} evaluations": measure(quadlink, row)
              for row in rows.chosen(list(PANELS))}
    figure = Figure(figsize=(10, 2.9), layout="constrained")
    figure.suptitle("Share of the precision targets reached on the 24 BBOB functions", weight="bold")
    for axes, (title, shares) in zip(figure.subplots(1, len(panels)), panels.items()):
        draw(axes, title, shares, max(map(len, panels.values())))
    figure.savefig(sys.argv[2], dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()
