quadlink_layer(evaluate USES ga runtime PACKAGES libxxhash libpcre2-8 LIBRARIES Threads::Threads)

# helper/ is a program of its own, whose bytes the layer carries; see process/helper.h.
get_target_property(sources quadlink_evaluate SOURCES)
file(GLOB helper_sources CONFIGURE_DEPENDS helper/*.c)
list(REMOVE_ITEM sources ${helper_sources})
set_target_properties(quadlink_evaluate PROPERTIES SOURCES "${sources}")

add_executable(quadlink_helper ${helper_sources} files/tree.c)
target_include_directories(quadlink_helper PRIVATE . include)
set_target_properties(quadlink_helper PROPERTIES SKIP_BUILD_RPATH ON)
# It loads only the C library, so it starts quickly wherever we do. libm serves a user's library that was linked
# without -lm.
target_link_libraries(quadlink_helper PRIVATE quadlink_base ${CMAKE_DL_LIBS})
target_link_options(quadlink_helper PRIVATE LINKER:--no-as-needed,-lm,--as-needed $<$<CONFIG:Release,MinSizeRel>:-s>)

# A source can depend on a file, but not on a target.
set(image ${CMAKE_CURRENT_BINARY_DIR}/helper.image)
add_custom_command(OUTPUT ${image} DEPENDS quadlink_helper VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:quadlink_helper> ${image})
set_source_files_properties(process/helper.c PROPERTIES OBJECT_DEPENDS ${image}
                            COMPILE_DEFINITIONS "QL_HELPER_IMAGE=\"${image}\"")
