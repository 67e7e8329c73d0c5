# The job with every default filled in. Running it repeats the run.
parameters:
  x:
    real: [0, 1]
    count: 3
    scale: linear
    encoding: real
fitness:
  builtin: zdt1
search:
  seed: 1
  population: 6
  method: nsga2
  front_size: 1000
  tournament_size: 2
  crossover: sbx
  mutation: polynomial
  crossover_rate: 1
  mutation_rate: 0.333
  mutation_scale: 1
  model: global
  local_generations: 0
  shares: balanced
  shipping: whole
stop:
  generations: 3
topology: tree:2
format: 1
