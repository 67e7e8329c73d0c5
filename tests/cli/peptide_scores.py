"""peptide_scores.py PARENT: a worker that scores peptides by helix propensity, likeness to PARENT and length.

The scores are quick and exact, so that peptide_test.c can work out the true front."""
import json
import sys

# What each residue costs a helix, against alanine, in hundredths of a kcal/mol (Pace and Scholtz, Biophysical
# Journal 75, 1998). Proline breaks helices, and simply gets a large cost. Whole numbers make equal sums
# exactly equal.
HELIX_COST = {
    "A": 0, "L": 21, "R": 21, "M": 24, "K": 26, "Q": 39, "E": 40, "I": 41, "W": 49, "S": 50,
    "Y": 53, "F": 54, "V": 61, "H": 61, "N": 65, "T": 66, "C": 68, "D": 69, "G": 100, "P": 300,
}


def edit_distance(one: str, other: str) -> int:
    """The fewest substitutions, insertions and deletions that turn one sequence into the other."""
    above = list(range(len(other) + 1))
    for i, letter in enumerate(one, 1):
        row = [i]
        for j, theirs in enumerate(other, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (letter != theirs)))
        above = row
    return above[-1]


def score(peptide: str, parent: str) -> dict[str, float]:
    return {
        "helix_cost": sum(HELIX_COST[residue] for residue in peptide) / (100 * len(peptide)),
        "likeness": 1 - edit_distance(peptide, parent) / max(len(peptide), len(parent)),
        "length": len(peptide),
    }


if __name__ == "__main__":
    for line in sys.stdin:
        values = score(json.loads(line)["params"]["peptide"], sys.argv[1])
        print("RESULT", *(f"{name}={value!r}" for name, value in values.items()), flush=True)
