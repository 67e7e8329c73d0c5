quadlink_layer(topology USES base runtime)

# The program carries the shipped machines within it, so it needs no file beside it.
file(GLOB machines CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/machines/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${machines})
set(entries "")
foreach(machine ${machines})
  get_filename_component(name ${machine} NAME_WE)
  file(READ ${machine} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text ${bytes})
  string(APPEND entries "{\"${name}\", \"${text}\"},\n")
endforeach()
file(GENERATE OUTPUT shipped_machines.inc CONTENT "${entries}")
target_include_directories(quadlink_topology PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
