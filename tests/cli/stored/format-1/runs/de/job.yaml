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
  method: de
  model: global
  local_generations: 0
  shares: balanced
  shipping: whole
  leaders: 0.15
stop:
  generations: 3
topology: tree:2
format: 1
