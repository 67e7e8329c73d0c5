# Finds the string of 100 bits that are all 1, on five nodes whose links are listed in a topology file.
parameters:
  mask: {bits: 100}
fitness:
  builtin: onemax
search:
  population: 64
  seed: 1
stop:
  fitness: 100
  generations: 1000
topology: topologies/bowtie.yaml
