add_executable(bench_fortran scoring.c)
target_include_directories(bench_fortran PRIVATE ${PROJECT_SOURCE_DIR}/learn)
target_link_libraries(bench_fortran PRIVATE quadlink_learn ${CMAKE_DL_LIBS})
