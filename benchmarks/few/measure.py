"""Measures the peers, and stores each run as it ends. It goes on from what is stored."""
import argparse
import contextlib
import importlib
import subprocess
import warnings

import rows
import stored
from attempt import Attempt, Spent
from peers import PEERS
from problem import Unavailable
from problems import SUITES


def run_peer(peer: str, row: rows.Row, case: rows.Case) -> list[float]:
    attempt = Attempt(SUITES[case.suite][case.place](), row.budgets[-1], row.parallel, case.seed)
    with contextlib.suppress(Spent):
        PEERS[peer].run(attempt)
    return [row.measure(attempt, budget) for budget in row.budgets]


def measure(peer: str, row: rows.Row, runs: int, again: bool) -> None:
    package = PEERS[peer].package
    version = f"{package} {importlib.import_module(package).__version__}"
    stored_version, scores = stored.load(row, peer)
    cases = row.cases[:runs]
    if len(scores) >= len(cases) and not again:
        return
    if again or stored_version != version:
        scores = []
    for case in cases[len(scores):]:
        scores.append(run_peer(peer, row, case))
        stored.save(row, peer, version, scores)
    figures = " ".join(f"{row.summary(column):.3g}" for column in zip(*scores))
    print(f"{row.name}: {peer} has {figures} in {len(scores)} runs", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/few/run BUILD_FOLDER --measure", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--peer", action="append", choices=list(PEERS), help="this peer; may be repeated")
    parser.add_argument("--runs", type=int, help="only this many runs of each row")
    parser.add_argument("--again", action="store_true", help="replace what is stored")
    parser.add_argument("--pymoo-python", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    for peer in options.peer or PEERS:
        work = [row for row in rows.chosen(options.rows) if peer in row.peers and not row.peers_of]
        if peer == "pymoo" and options.pymoo_python and work:
            subprocess.run([options.pymoo_python, __file__, "--peer", peer, *options.rows]
                           + ["--again"] * options.again + [f"--runs={options.runs}"] * bool(options.runs),
                           check=True)
            continue
        for row in work:
            try:
                measure(peer, row, options.runs, options.again)
            except Unavailable as reason:
                print(f"{row.name} is skipped: {reason}")


if __name__ == "__main__":
    main()
