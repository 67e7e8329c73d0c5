# Quick checks of what is installed, made in the build folder. scripts/check-install tries the installation itself.
add_test(NAME packaging/symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols_test.sh ${PROJECT_BINARY_DIR}/lib)
add_test(NAME packaging/help COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/help_test.sh $<TARGET_FILE:quadlink>
                                     ${PROJECT_BINARY_DIR}/packaging/quadlink.1)

# A user's script runs under a helper process, which each kind of library must carry.
foreach(kind shared static)
  add_executable(run_job_${kind} user/run_job.c)
  target_link_libraries(run_job_${kind} PRIVATE quadlink-ga-${kind})
  add_test(NAME packaging/${kind} COMMAND run_job_${kind} ${PROJECT_SOURCE_DIR}/examples/shell/beam.yaml
                                          stop.evaluations 20 search.population 10)
endforeach()

# Python loads the shared library, and a module of someone else's that has the static one inside it.
add_library(embedding_module MODULE user/module.c)
target_link_libraries(embedding_module PRIVATE quadlink-ga-static)
add_test(NAME packaging/dlopen
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/dlopen_test.py ${PROJECT_BINARY_DIR}
                 $<TARGET_FILE:embedding_module>)
set_tests_properties(packaging/dlopen PROPERTIES TIMEOUT 300)
