# Six charges on a sphere settle at the corners of an octahedron, with energy 9.9853. Build charges.c first.
parameters:
  height: {real: [-1, 1], count: 6}
  longitude: {real: [-7, 7], count: 6}
fitness:
  library: charges.so
  objectives: {energy: minimize}
search:
  seed: 1
stop:
  fitness: 9.99
  evaluations: 200000
