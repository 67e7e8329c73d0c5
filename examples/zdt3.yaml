# Two objectives that conflict, with a Pareto front in five pieces. The run folder's front.csv holds it.
parameters:
  x: {real: [0, 1], count: 30}
fitness:
  builtin: zdt3
search:
  reference: {f1: 11, f2: 11}
  seed: 1
stop:
  evaluations: 15000
