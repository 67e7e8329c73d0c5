# What scripts/demo runs: an encoder/decoder that must squeeze 64 unit vectors through three hidden units. That
# keeps sixteen nodes at work for a few seconds, each with an equal portion of every generation.
network:
  data: encdec:64
  hidden: [3]
search:
  population: 384
  shares: equal
  seed: 1
stop:
  solved: true
  generations: 40
topology: tree:16
