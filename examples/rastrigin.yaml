# Rastrigin's function has a local minimum near every point of the integer grid, and its least value, 0, at
# the origin.
parameters:
  x: {real: [-5.12, 5.12], count: 20}
fitness:
  builtin: rastrigin
search:
  population: 256
  seed: 1
stop:
  fitness: 0.001
  generations: 2000
