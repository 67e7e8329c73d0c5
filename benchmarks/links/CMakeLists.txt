add_executable(bench_links links.c)
target_link_libraries(bench_links PRIVATE quadlink_runtime)
