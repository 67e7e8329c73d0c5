# Evolves a peptide, the first eight residues of magainin 2, towards a shorter one whose helix better withstands heat
# and that still resembles it. The three aims conflict, so the answer is a Pareto front, in the run folder's front.csv.
# The molecular simulation is real but very crude, and the front holds its luckiest runs: see simulate.py.
#
#   apt install python3-simtk libopenmm-plugins               # OpenMM, for /usr/bin/python3
#   quadlink run job.yaml                                     # selects a generation at a time
#   quadlink run job.yaml --set search.model=steady-state     # selects after each result
parameters:
  peptide: {sequence: amino-acids, length: [6, 8]}
fitness:
  steps:
    - {name: prepare, command: /usr/bin/python3 prepare.py "$QL_PARAM_peptide" > helix.pdb}
    - {name: simulate, command: /usr/bin/python3 simulate.py, cores: 1}   # a larger molecule gains from more
    - {name: analyse, command: /usr/bin/python3 analyse.py "$QL_PARAM_peptide" GIGKFLHS}
  objectives: {helicity: maximize, likeness: maximize, length: minimize}
  keep: [trajectory.pdb]
  keep_best: 5   # with several objectives, the whole front keeps its files
search:
  start: [{peptide: GIGKFLHS}]
  population: 12
  seed: 1
stop:
  evaluations: 96
