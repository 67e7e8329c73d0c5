find_package(OpenMP REQUIRED COMPONENTS C)
add_executable(bench_loops loops.c)
target_link_libraries(bench_loops PRIVATE quadlink_runtime PkgConfig::gsl OpenMP::OpenMP_C)
