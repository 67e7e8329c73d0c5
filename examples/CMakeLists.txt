# Each C example checks its own answer, so running it is its test.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE quadlink_runtime quadlink_topology quadlink_job)
  add_test(NAME examples/${name} COMMAND ${name})
endforeach()
