# Is the number of set inputs odd? Gradient descent alone tends to get stuck here. The default method,
# memetic, keeps a population and improves each child with a few gradient steps.
network:
  data: parity:4
  hidden: [4]
search:
  seed: 1
