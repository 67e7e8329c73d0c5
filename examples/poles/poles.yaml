# A network that balances two poles on one cart for 100,000 steps, over half an hour. Build poles.c first.
parameters:
  policy: {network: {inputs: 6, hidden: [8], outputs: 1}}
fitness:
  library: poles.so
  objectives: {steps: maximize}
search:
  seed: 1
stop:
  fitness: 100000
  evaluations: 100000
