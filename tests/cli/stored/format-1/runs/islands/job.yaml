# The job with every default filled in. Running it repeats the run.
parameters:
  x:
    real: [-5, 5]
    count: 3
    scale: linear
    encoding: real
fitness:
  builtin: sphere
search:
  seed: 1
  population: 6
  model: islands
  migration_interval: 2
  method: ga
  migrants: 1
  replacement: best
  selection: tournament
  tournament_size: 4
  crossover: hybrid
  mutation: log-uniform
  crossover_rate: 1
  mutation_rate: 0.333
  mutation_scale: 0.25
  mutation_octaves: 14
  local_generations: 0
  shares: balanced
  shipping: whole
stop:
  generations: 3
topology: tree:2
format: 1
