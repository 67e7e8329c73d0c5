# Tell four kinds of fruit apart by size, weight and sweetness. The table is invented: its rows are random
# draws around a typical fruit of each kind. This command does the same without a job file:
#
#     quadlink train examples/fruit.csv --target fruit --ignore id --hidden 8 --test 0.25 --seed 1
network:
  data: fruit.csv
  target: fruit
  ignore: [id]
  hidden: [8]
  test: 0.25
search:
  seed: 1
