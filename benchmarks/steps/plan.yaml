# The benchmark's steps, with times that vary by a few percent.
population: 64
offspring: 128
window: auto
scheduler: run
hosts: [{cores: 16, count: 4}]
steps:
  - {name: mesh, time: {normal: [1s, 30ms]}}
  - {name: solve, time: {normal: [8s, 240ms]}, parallel: 8}
  - {name: measure, time: {normal: [1s, 30ms]}}
repeats: 10
seed: 1
