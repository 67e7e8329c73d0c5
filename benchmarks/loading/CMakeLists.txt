add_executable(bench_loading load.c)
target_link_libraries(bench_loading PRIVATE quadlink_learn)
