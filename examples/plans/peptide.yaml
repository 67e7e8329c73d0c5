# Molecular dynamics on the mutants of a peptide. Would a larger cluster help?
#
#   quadlink plan peptide.yaml --vary steps.simulate.parallel=4,20 --vary processors=76,128
#
# It does not help while the long step uses 4 processors, since eight candidates then keep at most 32 busy.
population: 8
offspring: 80
processors: 76
steps:
  - {name: prepare,  time: {normal: [80m, 5m]},     parallel: 4}
  - {name: simulate, time: {normal: [180h, 15h]},   parallel: 4}
  - {name: analyse,  time: {lognormal: [30m, 10m]}, parallel: 1}
scheduler: fifo
repeats: 100
seed: 1
