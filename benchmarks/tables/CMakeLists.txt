add_executable(bench_tables load.c)
target_link_libraries(bench_tables PRIVATE quadlink_learn)
