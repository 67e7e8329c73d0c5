# The transputer experiment of B. Ömer (1995). It trains an encoder/decoder whose weights are stored as Gray-coded
# bits, gives every node an equal part of each generation, and runs for a fixed number of generations.
#
#     quadlink ratio examples/encdec-t800.yaml --machine t800 --nodes 1,4,8,12,16
network:
  data: encdec:16
  hidden: [4]
  encoding: gray:12
search:
  method: ga
  population: 1000
  shares: equal
  seed: 1
stop:
  generations: 10
  solved: false
topology: tree:16
