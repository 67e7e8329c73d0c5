# Everything but main.c is a library, so that tests can link it.
quadlink_layer(cli USES tools PACKAGES popt libutf8proc)
get_target_property(sources quadlink_cli SOURCES)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
set_target_properties(quadlink_cli PROPERTIES SOURCES "${sources}")

add_executable(quadlink main.c)
target_link_libraries(quadlink PRIVATE quadlink_cli)
set_target_properties(quadlink PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
