# quadlink_library(NAME LAYERS layers... [USES library] [SERVES layers...])
#
# Joins the layers' objects into libNAME.so and libNAME.a, the targets NAME-shared and NAME-static. The shared one
# exports what the layers' public headers declare and, under a private version, what the SERVES layers call.
function(quadlink_library name)
  cmake_parse_arguments(LIBRARY "" "USES" "LAYERS;SERVES" ${ARGN})
  foreach(list objects archives folders headers files flags clients)
    set(${list} "") # a project that fetches us may have variables of these names
  endforeach()
  foreach(layer ${LIBRARY_LAYERS})
    list(APPEND objects $<TARGET_OBJECTS:quadlink_${layer}>)
    list(APPEND archives $<TARGET_FILE:quadlink_${layer}>)
    list(APPEND folders $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
    file(GLOB found CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${layer}/include/quadlink/*.h)
    list(APPEND headers ${found})
    get_target_property(found quadlink_${layer} QUADLINK_LINK_FILES)
    list(APPEND files ${found})
    get_target_property(found quadlink_${layer} QUADLINK_LINK_FLAGS)
    list(APPEND flags ${found})
  endforeach()
  list(REMOVE_DUPLICATES files)
  list(REMOVE_DUPLICATES flags)
  foreach(layer ${LIBRARY_SERVES})
    list(APPEND clients $<TARGET_FILE:quadlink_${layer}>)
  endforeach()

  list(TRANSFORM LIBRARY_LAYERS PREPEND quadlink_)
  foreach(kind shared static)
    string(TOUPPER ${kind} type)
    add_library(${name}-${kind} ${type} EXCLUDE_FROM_ALL ${objects})
    add_dependencies(${name}-${kind} ${LIBRARY_LAYERS})
    target_include_directories(${name}-${kind} INTERFACE ${folders})
    if(LIBRARY_USES)
      target_link_libraries(${name}-${kind} PUBLIC ${LIBRARY_USES}-${kind})
    endif()
    target_link_libraries(${name}-${kind} PRIVATE ${files})
    set_target_properties(${name}-${kind} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                          ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  endforeach()

  set(script ${PROJECT_BINARY_DIR}/${name}.map)
  set(writer ${PROJECT_SOURCE_DIR}/cmake/VersionScript.cmake)
  add_custom_command(OUTPUT ${script} DEPENDS ${writer} ${headers} ${archives} ${clients} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DARCHIVES=${archives}" "-DHEADERS=${headers}"
                             "-DCLIENTS=${clients}" -DPUBLIC_VERSION=QUADLINK_${PROJECT_VERSION_MAJOR}
                             -DPRIVATE_VERSION=QUADLINK_PRIVATE_${PROJECT_VERSION} -DOUTPUT=${script} -P ${writer})
  target_sources(${name}-shared PRIVATE ${script})
  # Our calls to ourselves are direct. The rest are bound at once, since the lazy resolver would run on a process's
  # small stack. The library leaves handlers with the threads, so it may never be unloaded.
  target_link_options(${name}-shared PRIVATE LINKER:--version-script=${script} LINKER:-Bsymbolic-functions
                      LINKER:-z,now,-z,nodelete LINKER:--no-undefined,--as-needed)
  set_target_properties(${name}-shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                        LINK_DEPENDS ${script} EXPORT_NAME ${name} PUBLIC_HEADER "${headers}"
                        QUADLINK_LINK_FLAGS "${flags}")

  # The names that find_package gives. A project that fetches us installs nothing of ours, so it links statically
  # unless it asks otherwise.
  add_library(Quadlink::${name}-static ALIAS ${name}-static)
  if(BUILD_SHARED_LIBS)
    add_library(Quadlink::${name} ALIAS ${name}-shared)
  else()
    add_library(Quadlink::${name} ALIAS ${name}-static)
  endif()
endfunction()
