# Set every bit of a string, on five nodes that are wired by hand.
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
