# Whole runs of jobs under faults. The linker sends the product's calls of the wrapped functions to stand-ins.
add_custom_target(faults_tests)

function(fault_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;WRAPS" ${ARGN})
  set(target faults_${name}_test)
  add_executable(${target} ${name}_test.c disk.c fitness.c outcome.c ${TEST_SOURCES})
  target_link_libraries(${target} PRIVATE test_support quadlink_job)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/job)
  foreach(wrapped close fclose fdatasync fopen fsync ftruncate mkdir open pwrite rename rmdir unlink write # disk.c
                  ${TEST_WRAPS})
    target_link_options(${target} PRIVATE LINKER:--wrap=${wrapped})
  endforeach()
  add_dependencies(faults_tests ${target})
  add_test(NAME faults/${name} COMMAND ${target})
  set_tests_properties(faults/${name} PROPERTIES TIMEOUT 600 COST 100) # they are long, so they start first
endfunction()

fault_test(schedules SOURCES hosts.c jobs.c surroundings.c
           WRAPS ql_job_decode ql_job_lead_hosts ql_problem_evaluate ql_real_now ql_scorer_new ql_study_tell)
fault_test(departures WRAPS ql_job_lead_hosts ql_problem_evaluate)
fault_test(every_call SOURCES memory.c
           WRAPS aligned_alloc asprintf calloc malloc mmap ql_problem_evaluate realloc reallocarray strdup strndup vasprintf)

# Its roots share one runtime, so it has a disk of its own, on which they take virtual time and can be frozen.
add_executable(faults_standbys_test standbys_test.c shared_disk.c fitness.c jobs.c outcome.c)
target_link_libraries(faults_standbys_test PRIVATE test_support quadlink_job)
target_include_directories(faults_standbys_test PRIVATE ${PROJECT_SOURCE_DIR}/job)
foreach(wrapped fdatasync fopen fsync ftruncate futimens mkdir nanosleep open pthread_cond_timedwait pthread_create
                pthread_join pwrite ql_blocking ql_compute_on_own_thread ql_farm_held_tasks ql_job_lead_hosts
                ql_job_load_run ql_real_now rename rmdir unlink)
  target_link_options(faults_standbys_test PRIVATE LINKER:--wrap=${wrapped})
endforeach()
add_dependencies(faults_tests faults_standbys_test)
add_test(NAME faults/standbys COMMAND faults_standbys_test)
set_tests_properties(faults/standbys PROPERTIES TIMEOUT 600 COST 100)
