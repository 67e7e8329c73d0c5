# The job with every default filled in. Running it repeats the run.
network:
  data: /srv/example/inputs/fruit.csv
  ignore: [id]
  test: 0.25
  target: fruit
  hidden: [3]
  split: random
  task: auto
  activation: sigmoid
  loss: auto
  encoding: real
  penalty: 0.3
search:
  seed: 1
  method: memetic
  population: 4
  selection: tournament
  tournament_size: 2
  replacement: generational
  elites: 1
  steps: 200
  rate: 0.100000
  validation: 0
  model: global
  local_generations: 0
  shares: balanced
  shipping: whole
  mutation_rate: 0.5
stop:
  generations: 3
topology: tree:2
format: 1
