"""The peers' scores, in peers.tsv. A line holds one peer's runs on one row, in the order of the row's cases.
Runs are separated by spaces, and a run's scores at each budget by commas."""
import csv
from pathlib import Path

from rows import Row

PATH = Path(__file__).with_name("peers.tsv")
COLUMNS = ["row", "peer", "version", "runs", "budgets", "command", "scores"]


def lines() -> dict[tuple[str, str], dict[str, str]]:
    with PATH.open(newline="") as file:
        return {(line["row"], line["peer"]): line for line in csv.DictReader(file, delimiter="\t")}


def load(row: Row, peer: str) -> tuple[str, list[list[float]]]:
    """The peer's version, and its scores by run and then by budget. Those for other budgets are left out."""
    line = lines().get((row.peers_of or row.name, peer))
    if not line or line["budgets"] != ",".join(map(str, row.budgets)):
        return "", []
    return line["version"], [[float(word) * row.grain for word in run.split(",")]
                             for run in line["scores"].split()]


def save(row: Row, peer: str, version: str, scores: list[list[float]]) -> None:
    every = lines()
    every[row.name, peer] = dict(zip(COLUMNS, [
        row.name, peer, version, str(len(scores)), ",".join(map(str, row.budgets)),
        f"benchmarks/few/run build --measure --peer {peer} {row.name}",
        " ".join(",".join(f"{score / row.grain:.5g}" for score in run) for run in scores)]))
    # Renamed into place, so that a measurement may be stopped at any moment.
    draft = PATH.with_suffix(".new")
    with draft.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(line for _, line in sorted(every.items()))
    draft.replace(PATH)
