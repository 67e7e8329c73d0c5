"""prepare.py SEQUENCE: prints the peptide as an ideal alpha helix, in PDB format.

The ends are capped, and the hydrogens are left out. The geometry is rough, with one common rotamer for each
side chain, and the simulation relaxes it before it starts."""
import math
import sys

from geometry import Point, cross, direction

PHI, PSI = -60, -45

# Each residue's name, and its side chain beyond CB. An atom is NAME:PARENT:LENGTH:ANGLE:TORSION, in
# angstroms and degrees. The angle and the torsion reach back through the parent's own parents.
GAMMA = "CG:CB:1.52:113:180 "
BENZENE = (GAMMA + "CD1:CG:1.4:120:80 CD2:CG:1.4:120:-100 CE1:CD1:1.4:120:180 CE2:CD2:1.4:120:180 "
           "CZ:CE1:1.4:120:0 ")
RESIDUES = {
    "A": "ALA",
    "C": "CYS SG:CB:1.81:113:-65",
    "D": "ASP CG:CB:1.52:113:-70 OD1:CG:1.25:118:-15 OD2:CG:1.25:118:165",
    "E": "GLU " + GAMMA + "CD:CG:1.52:113:180 OE1:CD:1.25:118:0 OE2:CD:1.25:118:180",
    "F": "PHE " + BENZENE,
    "G": "GLY",
    "H": "HIS " + GAMMA + "ND1:CG:1.38:123:80 CD2:CG:1.36:131:-100 CE1:ND1:1.32:109:180 "
         "NE2:CD2:1.37:107:180",
    "I": "ILE CG1:CB:1.53:110:-65 CG2:CB:1.53:110:172 CD1:CG1:1.52:114:170",
    "K": "LYS " + GAMMA + "CD:CG:1.52:112:180 CE:CD:1.52:112:180 NZ:CE:1.49:112:180",
    "L": "LEU CG:CB:1.53:116:-65 CD1:CG:1.52:111:175 CD2:CG:1.52:111:-62",
    "M": "MET " + GAMMA + "SD:CG:1.81:113:180 CE:SD:1.79:101:180",
    "N": "ASN CG:CB:1.52:113:-70 OD1:CG:1.23:121:-20 ND2:CG:1.33:116:160",
    "P": "PRO CG:CB:1.5:104:-25 CD:CG:1.5:104:36",
    "Q": "GLN " + GAMMA + "CD:CG:1.52:113:180 OE1:CD:1.23:121:0 NE2:CD:1.33:116:180",
    "R": "ARG " + GAMMA + "CD:CG:1.52:112:180 NE:CD:1.46:112:180 CZ:NE:1.33:124:180 "
         "NH1:CZ:1.33:120:0 NH2:CZ:1.33:120:180",
    "S": "SER OG:CB:1.42:111:-65",
    "T": "THR OG1:CB:1.43:110:-60 CG2:CB:1.53:111:180",
    "V": "VAL CG1:CB:1.53:110:172 CG2:CB:1.53:110:-65",
    "W": "TRP " + GAMMA + "CD1:CG:1.37:127:90 CD2:CG:1.43:127:-90 NE1:CD1:1.38:110:180 "
         "CE2:CD2:1.41:107:180 CE3:CD2:1.4:134:0 CZ2:CE2:1.4:122:180 CZ3:CE3:1.39:119:180 "
         "CH2:CZ2:1.37:118:0",
    "Y": "TYR " + BENZENE + "OH:CZ:1.38:120:180",
}


def extend(chain: list[Point], length: float, angle: float, torsion: float) -> list[Point]:
    """The chain of atoms with one more, whose place is given in relation to the last three."""
    first, second, third = chain[-3:]
    along = direction(second, third)
    normal = direction((0, 0, 0), cross(direction(first, second), along))
    angle, torsion = math.radians(angle), math.radians(torsion)
    ahead, aside = -length * math.cos(angle), length * math.sin(angle)
    return chain + [tuple(at + ahead * on + aside * (math.cos(torsion) * across + math.sin(torsion) * out)
                          for at, on, across, out in zip(third, along, cross(normal, along), normal))]


def build_helix(sequence: str) -> list[tuple[str, dict[str, Point]]]:
    """Each residue's name, with the places of its atoms."""
    backbone: list[Point] = [(0, 1, 0), (0, 0, 0), (1.52, 0, 0)]
    oxygen = extend(backbone, 1.23, 121, PSI + 180)[-1]
    residues = [("ACE", {"CH3": backbone[-2], "C": backbone[-1], "O": oxygen})]
    for letter in sequence:
        name, *side_chain = RESIDUES[letter].split()
        chains = {"N": extend(backbone, 1.33, 116, PSI)}
        chains["CA"] = extend(chains["N"], 1.46, 122, 180)
        chains["C"] = backbone = extend(chains["CA"], 1.52, 111, PHI)
        chains["O"] = extend(backbone, 1.23, 121, PSI + 180)
        if name != "GLY":
            chains["CB"] = extend(chains["CA"], 1.53, 103 if name == "PRO" else 110, PHI - 122)
        for entry in side_chain:
            atom, parent, *geometry = entry.split(":")
            chains[atom] = extend(chains[parent], *map(float, geometry))
        residues.append((name, {atom: chain[-1] for atom, chain in chains.items()}))
    backbone = extend(backbone, 1.33, 116, PSI)
    return residues + [("NME", {"N": backbone[-1], "C": extend(backbone, 1.46, 122, 180)[-1]})]


if __name__ == "__main__":
    serial = 0
    for number, (residue, atoms) in enumerate(build_helix(sys.argv[1]), 1):
        for label, (x, y, z) in atoms.items():
            serial += 1
            print(f"ATOM  {serial:5}  {label:3} {residue} A{number:4}    "
                  f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00{label[0]:>12}")
    print("END")
