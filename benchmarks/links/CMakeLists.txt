add_executable(bench_links links.c)
target_link_libraries(bench_links PRIVATE quadlink_runtime)

pkg_check_modules(open_mpi REQUIRED IMPORTED_TARGET ompi-c)
add_executable(bench_links_mpi mpi.c)
target_link_libraries(bench_links_mpi PRIVATE PkgConfig::open_mpi)
