# The classic encoder/decoder: a network must pass each of eight unit vectors through three hidden units and
# reproduce it. A pure genetic algorithm, with no gradient, finds the weights on a tree of sixteen nodes.
network:
  data: encdec:8
  hidden: [3]
search:
  method: ga
  seed: 1
stop:
  solved: true
  evaluations: 200000
topology: tree:16
