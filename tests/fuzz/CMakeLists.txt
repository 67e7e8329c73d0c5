# The fuzz targets, in two programs: `fuzzer` for libFuzzer, and `fuzz_replay` for any compiler.
file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets OBJECT guards.c harness.c jobs.c seals.c stand_ins.c ${targets})
target_link_libraries(fuzz_targets PUBLIC quadlink_tools)
target_include_directories(fuzz_targets PUBLIC .)
foreach(layer runtime topology cluster ga evaluate learn store job tools)
  target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/${layer})
endforeach()

# The linker sends the product's calls of these to their stand-ins; see harness.h.
foreach(name fopen fork mkdir open posix_spawn rename socket unlink zmq_ctx_new # guards.c
             fdatasync fsync ql_local_nodes_start ql_library_evaluate ql_library_load ql_lines_evaluate
             ql_lines_evaluate_some ql_memory_check ql_warden_open # stand_ins.c
             ql_stream_deliver) # targets/cluster.c
  target_link_options(fuzz_targets INTERFACE LINKER:--wrap=${name})
endforeach()

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME fuzz/${name} COMMAND fuzz_replay ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 600)
endforeach()

# Compiled in every build, so that it meets the same warnings and linters as the rest.
add_library(fuzz_engine OBJECT libfuzzer.c)
target_link_libraries(fuzz_engine PRIVATE quadlink_base)
if(QUADLINK_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_engine fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  add_custom_target(fuzz_programs DEPENDS fuzzer fuzz_replay)
endif()
