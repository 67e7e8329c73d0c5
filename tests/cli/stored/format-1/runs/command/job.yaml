# The job with every default filled in. Running it repeats the run.
parameters:
  span:
    real: [0.5, 3]
    scale: log
    encoding: real
  ribs:
    integer: [2, 9]
    scale: linear
  solver:
    choice: [cg, gmres]
  mask:
    bits: 5
  tour:
    permutation: 4
  word:
    sequence: ACGT
    length: [2, 6]
    indels: 0.3
fitness:
  command: ./score.sh
  objectives:
    cost: minimize
  constraints: [excess]
  retries: 0
  noisy: false
  folder: /srv/example/inputs/
  cores: 1
search:
  seed: 1
  population: 6
  method: ga
  replacement: best
  selection: tournament
  tournament_size: 4
  crossover: [mixed, hybrid, uniform]
  mutation: [bit-flip, mixed, edit, log-uniform, reset]
  crossover_rate: 1
  mutation_rate: 0.0556
  mutation_scale: 0.25
  mutation_octaves: 14
  model: global
  local_generations: 0
  shares: balanced
  shipping: whole
stop:
  evaluations: 21
topology: tree:2
format: 1
