# `run` compiles these for each problem. They are here so that they meet the same warnings and linters as the rest.
add_library(bench_functions OBJECT functions.c nist.c)
