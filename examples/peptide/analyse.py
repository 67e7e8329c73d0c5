"""analyse.py SEQUENCE PARENT: scores a peptide by its helicity, its likeness to PARENT and its length.

The helicity is measured in trajectory.pdb. The scores know nothing of solubility or activity, so do not have
the winners synthesised."""
import math
import statistics
import sys

from geometry import Point, cross, direction, dot

Frame = dict[tuple[int, str], Point]

HYDROGEN_BOND_ANGSTROMS = 4.5  # from oxygen to nitrogen; generous, since the helix is hot


def read_frames(path: str) -> list[Frame]:
    """The place of each atom in each frame, by its residue's number and its name."""
    frames: list[Frame] = []
    with open(path) as lines:
        for line in lines:
            if line.startswith("MODEL"):
                frames.append({})
            elif line.startswith(("ATOM", "HETATM")):
                place = tuple(float(line[at:at + 8]) for at in (30, 38, 46))
                frames[-1][int(line[22:26]), line[12:16].strip()] = place
    return frames


def torsion(frame: Frame, *atoms: tuple[int, str]) -> float:
    """The angle in degrees about the middle bond of four atoms."""
    first, middle, last = (direction(frame[one], frame[other]) for one, other in zip(atoms, atoms[1:]))
    normal = cross(middle, last)
    return math.degrees(math.atan2(dot(first, normal), dot(cross(first, middle), normal)))


def is_helical(frame: Frame, residue: int) -> bool:
    """Whether a residue has an alpha helix's angles, and a hydrogen bond joins its second neighbours."""
    backbone = (residue - 1, "C"), (residue, "N"), (residue, "CA"), (residue, "C"), (residue + 1, "N")
    return (-100 < torsion(frame, *backbone[:4]) < -30 and -77 < torsion(frame, *backbone[1:]) < -7
            and (residue + 2, "H") in frame  # proline has none to give
            and math.dist(frame[residue - 2, "O"], frame[residue + 2, "N"]) < HYDROGEN_BOND_ANGSTROMS)


def helicity(frames: list[Frame], length: int) -> float:
    """The share of the inner residues that are helical, over all frames. Residue 1 is the cap."""
    inner = range(3, length + 1)
    return statistics.fmean(is_helical(frame, residue) for frame in frames for residue in inner)


def edit_distance(one: str, other: str) -> int:
    """The fewest substitutions, insertions and deletions that turn one sequence into the other."""
    above = list(range(len(other) + 1))
    for i, letter in enumerate(one, 1):
        row = [i]
        for j, theirs in enumerate(other, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (letter != theirs)))
        above = row
    return above[-1]


if __name__ == "__main__":
    peptide, parent = sys.argv[1:]
    likeness = 1 - edit_distance(peptide, parent) / max(len(peptide), len(parent))
    helical = helicity(read_frames("trajectory.pdb"), len(peptide))
    print(f"RESULT helicity={helical} likeness={likeness} length={len(peptide)}")
