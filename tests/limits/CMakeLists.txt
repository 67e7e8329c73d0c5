add_executable(limits_probe probe.c)
target_link_libraries(limits_probe PRIVATE quadlink_cluster)

# A sanitizer reserves terabytes of address space, and so cannot run under a cap on it.
if(NOT QUADLINK_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME limits/quick COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/main.py ${PROJECT_BINARY_DIR} --quick)
  set_tests_properties(limits/quick PROPERTIES TIMEOUT 600)
endif()
