# Evolves a parent peptide towards a shorter one that forms a helix more readily and still resembles it. The three
# aims conflict, so the answer is a Pareto front, in the run folder's front.csv.
# The scores are simple stand-ins for a molecular simulation: see score.py.
parameters:
  peptide: {sequence: amino-acids, length: [8, 23]}
fitness:
  worker: python3 score.py GIGKFLHSAKKFGKAFVGEIMNS
  files: [score.py]
  objectives: {helix_cost: minimize, likeness: maximize, length: minimize}
search:
  start: parent.csv
  population: 100
  seed: 1
stop:
  evaluations: 10000
