# The peers are built for this processor, and may reorder their sums.
pkg_check_modules(open_mpi REQUIRED IMPORTED_TARGET ompi-c)
add_compile_options(-O3 -march=native -ffast-math -ffp-contract=fast)
add_executable(bench_descent_openmp openmp.c rows.c)
target_compile_options(bench_descent_openmp PRIVATE -fopenmp)
target_link_options(bench_descent_openmp PRIVATE -fopenmp)
add_executable(bench_descent_mpi mpi.c rows.c)
target_link_libraries(bench_descent_mpi PRIVATE PkgConfig::open_mpi)
