# The lightest beam that bears its load, scored by a shell script. The best possible weighs 13.6 kg.
parameters:
  width: {real: [0.01, 0.1]}
  height: {real: [0.05, 0.3]}
  material: {choice: [steel, aluminium]}
fitness:
  command: ./beam.sh
  objectives: {mass: minimize}
  constraints: [overload]
  timeout: 1m
search:
  seed: 1
stop:
  evaluations: 100
