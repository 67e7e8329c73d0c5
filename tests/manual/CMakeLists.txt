set(docs ${PROJECT_SOURCE_DIR}/docs)

add_executable(write_reference reference.c)
target_link_libraries(write_reference PRIVATE job_testing m)
add_custom_target(reference COMMAND write_reference ${docs}/reference.md VERBATIM)
add_test(NAME manual/reference
         COMMAND sh -c [["$0" fresh.md && diff "$1" fresh.md || ! echo "To mend it: cmake --build $2 -t reference"]]
                 $<TARGET_FILE:write_reference> ${docs}/reference.md ${PROJECT_BINARY_DIR})

set(python python3 -B)
add_test(NAME manual/links COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/links.py ${PROJECT_SOURCE_DIR})
set(follow ${python} ${CMAKE_CURRENT_SOURCE_DIR}/follow.py ${PROJECT_SOURCE_DIR} $<TARGET_FILE:quadlink>)
add_test(NAME manual/readme COMMAND ${follow} ${PROJECT_SOURCE_DIR}/README.md --all)
add_test(NAME manual/tutorial COMMAND ${follow} ${docs}/tutorial.md --all)
add_test(NAME manual/transcripts COMMAND ${follow} ${docs}/ratio.md ${docs}/topologies.md)
set_tests_properties(manual/readme manual/tutorial manual/transcripts PROPERTIES TIMEOUT 600)
