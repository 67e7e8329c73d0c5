# A Python worker fits a damped wave, and finds amplitude 2.5, damping 0.4 and frequency 3.
parameters:
  amplitude: {real: [0, 10]}
  damping: {real: [0.01, 10], scale: log}
  frequency: {real: [1, 5]}
fitness:
  worker: python3 decay.py
  objectives: {rms: minimize}
  files: [decay.py]
search:
  seed: 1
stop:
  fitness: 0.005
  evaluations: 1000
