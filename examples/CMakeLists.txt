# Each C example checks its own answer, so running it is its test.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE quadlink_job)
  add_test(NAME examples/${name} COMMAND ${name})
endforeach()

# The tests build this one as its comment says. It is here so that it meets the same warnings as the rest.
add_library(charges MODULE library/charges.c)
target_link_libraries(charges PRIVATE m)
