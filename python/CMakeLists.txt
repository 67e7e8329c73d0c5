# The Python package needs the program and the shared library in its folder native/.
set(library ${PROJECT_BINARY_DIR}/lib/libquadlink-ga.so.${PROJECT_VERSION_MAJOR})

if(NOT SKBUILD)
  # PYTHONPATH=build/python finds the package as it stands in the checkout.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/quadlink)
  file(MAKE_DIRECTORY ${package}/native)
  file(GLOB sources CONFIGURE_DEPENDS quadlink/*.py)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
  get_filename_component(name ${library} NAME)
  file(CREATE_LINK ${library} ${package}/native/${name} SYMBOLIC)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/quadlink ${package}/native/quadlink SYMBOLIC)
  return()
endif()

# For the wheel. The older kind of run path also serves the libraries' own needs.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
foreach(target quadlink quadlink-shared quadlink-ga-shared)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN EXCLUDE_FROM_ALL OFF)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags -s)
endforeach()

# The libraries that were linked may lie where the loader does not look, as in a conda environment.
set(folders "")
foreach(layer ${QUADLINK_LAYERS})
  get_target_property(files quadlink_${layer} QUADLINK_LINK_FILES)
  list(FILTER files INCLUDE REGEX "^/")
  list(TRANSFORM files REPLACE "/[^/]*$" "")
  list(APPEND folders ${files})
endforeach()
list(REMOVE_DUPLICATES folders)
list(JOIN folders ":" folders)
install(CODE "execute_process(COMMAND [[${CMAKE_COMMAND}]] -E env \"LD_LIBRARY_PATH=${folders}:\$ENV{LD_LIBRARY_PATH}\"
                              [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_SOURCE_DIR}/bundle.py]]
                              \"\${CMAKE_INSTALL_PREFIX}/quadlink/native\" [[$<TARGET_FILE:quadlink>]] [[${library}]]
                              COMMAND_ERROR_IS_FATAL ANY)")
