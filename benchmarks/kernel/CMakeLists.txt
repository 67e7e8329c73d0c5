add_library(bench_workload STATIC workload.c)
target_include_directories(bench_workload PUBLIC . ${PROJECT_SOURCE_DIR}/learn)
target_link_libraries(bench_workload PUBLIC quadlink_learn)

# The peers are built for this processor. Relaxed arithmetic is what lets gcc call libmvec's expf.
set(peer_options -O3 -march=native -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND peer_options -mprefer-vector-width=512)
endif()
set_source_files_properties(openblas.c PROPERTIES COMPILE_OPTIONS "${peer_options};-ffast-math")
set_source_files_properties(peak.c PROPERTIES COMPILE_OPTIONS "${peer_options}")

add_executable(bench_kernel main.c openblas.c fann.c peak.c)
target_link_libraries(bench_kernel PRIVATE bench_workload floatfann m ${CMAKE_DL_LIBS})
