"""simulators.py QUADLINK: runs the bracket and peptide examples briefly, and checks them against physics."""
import csv
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PARENT = "GIGKFLHS"

Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    with path.open() as lines:
        return list(csv.DictReader(lines))


def run(example: str, out: Path, *settings: str) -> list[Row]:
    """Runs an example on two hosts, and returns its evaluations, none of which may fail."""
    subprocess.run([sys.argv[1], "run", EXAMPLES / example / "job.yaml", "--out", out, "--quiet",
                    "--hosts", "2", "--cores", "1", *(f"--set={each}" for each in settings)],
                   check=True, timeout=300, stdout=subprocess.DEVNULL)
    rows = read_table(out / "evaluations.csv")
    assert all(row["status"] == "ok" for row in rows), [log.read_text() for log in out.glob("failures/*")]
    return rows


def beam_theory(row: Row) -> dict[str, float]:
    """A tapered cantilever's mass, its deflection by bending and shear, and its greatest bending stress."""
    root, middle, tip, thickness = (float(row[name]) for name in ("root", "middle", "tip", "thickness"))
    force, young, poisson, density = 2000, 210000, 0.3, 7.85e-6
    mass = deflection = stress = 0.0
    for arm in (millimetre + 0.5 for millimetre in range(200)):
        depth = middle + ((tip if arm < 100 else root) - middle) * abs(arm - 100) / 100
        area = thickness * depth
        mass += density * area
        deflection += force / (young * area) * (12 * (arm / depth) ** 2 + 1.2 * 2 * (1 + poisson))
        stress = max(stress, 6 * force * arm / (area * depth))
    return {"mass": mass, "deflection": deflection, "stress": stress}


def assert_near_theory(row: Row, **tolerances: float) -> None:
    theory = beam_theory(row)
    for name, tolerance in tolerances.items():
        assert abs(float(row[name]) / theory[name] - 1) < tolerance, (name, row, theory)


def check_bracket(out: Path) -> None:
    rows = run("bracket", out, "stop.evaluations=24",
               "search.start=[{root: 40, middle: 40, tip: 40, thickness: 10}]")
    assert len(rows) == 24
    assert_near_theory(min(rows, key=lambda row: int(row["id"])), deflection=0.02, stress=0.04)
    for row in rows:
        assert_near_theory(row, mass=1e-5, deflection=0.2)  # beam theory is rough for a steep taper
    front = read_table(out / "front.csv")
    assert len(front) >= 3 and all(float(row["stress"]) <= 160 for row in front), front
    assert float(front[0]["mass"]) < 0.6, "no lighter bracket than the uniform one bears the load"
    assert list(out.glob("evaluations/*/bracket.frd"))


def check_helix_stability(out: Path) -> None:
    """Glycine breaks helices. The helicities are about 0.55 and 0.25, and single runs scatter by 0.1."""
    rows = run("peptide", out, "search={method: grid, seed: 1}", "stop.evaluations=10",
               "parameters={peptide: {choice: [AAAAAAAA, GGGGGGGG]}, repeat: {integer: [1, 5]}}")
    alanine, glycine = ([float(row["helicity"]) for row in rows if row["peptide"][0] == letter]
                        for letter in "AG")
    assert len(set(alanine)) > 1, "each evaluation has its own seed"
    assert statistics.mean(alanine) > statistics.mean(glycine) + 0.05, (alanine, glycine)


def check_peptide_search(out: Path, model: str) -> float:
    """Returns the parent's helicity."""
    rows = run("peptide", out, f"search.model={model}", "search.population=4", "stop.evaluations=6")
    assert len(rows) == 6 and any(row["parents"] for row in rows), rows
    assert all(int(row["length"]) == len(row["peptide"]) for row in rows), rows
    parent, = (row for row in read_table(out / "front.csv") if row["peptide"] == PARENT)
    assert float(parent["likeness"]) == 1 and 0 < float(parent["helicity"]) <= 1, parent
    assert list(out.glob("evaluations/*/trajectory.pdb"))
    return float(parent["helicity"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check_bracket(Path(folder, "bracket"))
        check_helix_stability(Path(folder, "stability"))
        first, second = (check_peptide_search(Path(folder, each), each)
                         for each in ("global", "steady-state"))
        assert first == second, "the same seed repeats a simulation"
    print("The bracket and the peptide behave as they should.")
