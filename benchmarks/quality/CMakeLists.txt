add_library(bench_orderings SHARED orderings.c)
target_link_libraries(bench_orderings PRIVATE m)
add_executable(bench_annealing annealing.c)
target_link_libraries(bench_annealing PRIVATE bench_orderings m)
