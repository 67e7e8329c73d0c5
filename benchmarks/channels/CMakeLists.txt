add_executable(bench_channels main.c talk.c load.c)
target_link_libraries(bench_channels PRIVATE quadlink_runtime)
