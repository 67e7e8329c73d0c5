# The job that scripts/demo runs. It trains an encoder/decoder (an autoencoder) to reproduce 64 unit vectors through
# three hidden units. That keeps sixteen nodes busy for a few seconds, each with an equal part of every generation.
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
