# The job with every default filled in. Running it repeats the run.
network:
  data: /srv/example/inputs/fruit.csv
  ignore: [id]
  test: 0.25
  target: weight_g
  hidden: [2]
  split: random
  task: auto
  activation: sigmoid
  loss: auto
  encoding: real
  penalty: 8
search:
  seed: 1
  method: gd
  shards: 1
  shares: equal
  model: global
  local_generations: 0
  shipping: whole
  rate: auto
  momentum: 0.99
stop:
  generations: 3
topology: tree:2
format: 1
