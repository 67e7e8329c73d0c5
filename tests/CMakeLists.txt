pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB common CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${common})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC PkgConfig::cmocka quadlink_base util)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(test_support PUBLIC EMULATOR="${emulator}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                               BUILD_FOLDER="${PROJECT_BINARY_DIR}")

# Nodes need a cluster to run on, and methods need a fitness to search.
set(borrowed_by_topology quadlink_cluster)
set(borrowed_by_cluster topology_testing)
set(borrowed_by_ga quadlink_evaluate quadlink_topology)
set(borrowed_by_evaluate ga_testing)

# LAYER/NAME_test.c is one program, which ctest calls LAYER/NAME. The folder's other sources serve them all.
foreach(layer base runtime topology cluster ga evaluate learn store report job tools cli machines)
  file(GLOB programs CONFIGURE_DEPENDS ${layer}/*_test.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${layer}/*.c)
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  if(NOT programs)
    continue()
  endif()

  if(helpers)
    add_library(${layer}_testing STATIC ${helpers})
    set(scope PUBLIC)
  else()
    add_library(${layer}_testing INTERFACE)
    set(scope INTERFACE)
  endif()
  if(layer STREQUAL "machines")
    # These are no layer's tests: they run the whole program, on machines that they make.
    target_link_libraries(machines_testing PUBLIC cli_testing)
  else()
    target_link_libraries(${layer}_testing ${scope} test_support quadlink_${layer} ${borrowed_by_${layer}})
    target_include_directories(${layer}_testing ${scope} ${PROJECT_SOURCE_DIR}/${layer})
  endif()

  add_custom_target(${layer}_tests)
  foreach(source ${programs})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${layer}_${name} ${source})
    target_link_libraries(${layer}_${name} PRIVATE ${layer}_testing)
    add_dependencies(${layer}_tests ${layer}_${name})
    string(REGEX REPLACE "_test$" "" subject ${name})
    add_test(NAME ${layer}/${subject} COMMAND ${layer}_${name})
    set_tests_properties(${layer}/${subject} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME runtime/exceptions
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runtime/exceptions_test.sh ${CMAKE_C_COMPILER} "${QUADLINK_SANITIZE}"
                   $<TARGET_FILE:quadlink_runtime> $<TARGET_FILE:quadlink_base>)
  set_tests_properties(runtime/exceptions PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endif()

add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(limits)
add_subdirectory(structure)

# Their scripts compile these. The target only tells the linter how.
add_library(script_sources OBJECT EXCLUDE_FROM_ALL coverage/counts.c soak/fitness.c)
