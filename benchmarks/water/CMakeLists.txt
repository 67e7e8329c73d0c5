# Both are built alike, and so give the same bits.
pkg_check_modules(open_mpi REQUIRED IMPORTED_TARGET ompi-c)
add_compile_options(-O3 -march=native)
add_executable(bench_water grid.c)
target_link_libraries(bench_water PRIVATE quadlink_cluster)
add_executable(bench_water_mpi mpi.c)
target_link_libraries(bench_water_mpi PRIVATE PkgConfig::open_mpi)
