# The shortest round trip through 24 made-up towns, which is 4,520 km long.
parameters:
  tour: {permutation: 24}
fitness:
  worker: python3 length.py towns.csv
search:
  seed: 1
stop:
  evaluations: 8000
