# Each C example checks its own answer, so running it is its test.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE quadlink_job)
  add_test(NAME examples/${name} COMMAND ${name})
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
  set(compare ${PROJECT_SOURCE_DIR}/tests/examples/any_topology.sh $<TARGET_FILE:quadlink>)
  add_test(NAME examples/shallow_water_anywhere
           COMMAND ${compare} $<TARGET_FILE:shallow_water> torus:2x2 mesh:3x2 chain:3 tree:5 "ring:2 --hosts 2")
  add_test(NAME examples/skin_effect_anywhere COMMAND ${compare} $<TARGET_FILE:skin_effect> mesh:2x2 ring:3)
endif()

# The tests compile charges.c with the command in its opening comment. It is also built here, so that it is
# checked with the same compiler warnings as the other examples.
add_library(charges MODULE library/charges.c)
target_link_libraries(charges PRIVATE m)

# Linked statically, so that a test or a benchmark can copy it anywhere.
add_library(poles MODULE poles/poles.c)
target_link_libraries(poles PRIVATE quadlink_learn)
target_link_options(poles PRIVATE LINKER:--as-needed)
set_target_properties(poles PROPERTIES PREFIX "")
add_dependencies(cli_evolved_test poles)
