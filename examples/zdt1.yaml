# Two objectives that conflict. The run folder's front.csv holds the trade-off between them, f2 = 1 - sqrt(f1).
parameters:
  x: {real: [0, 1], count: 30}
fitness:
  builtin: zdt1
search:
  reference: {f1: 11, f2: 11}
  seed: 1
stop:
  evaluations: 15000
