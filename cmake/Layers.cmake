# quadlink_layer(NAME [USES layers...] [PACKAGES pkg-config names...] [LIBRARIES names...])
#
# Builds the current folder as the target quadlink_NAME. Its sources see their own folder and the include/
# folders of the layers below, so an include that reaches upward or into another layer's files does not compile.
function(quadlink_layer name)
  cmake_parse_arguments(LAYER "" "" "USES;PACKAGES;LIBRARIES" ${ARGN})
  set(target quadlink_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC include PRIVATE .)
  # Each source is compiled once, for the program and for both kinds of library. The two options keep that as quick
  # as a program's own code: calls within a file may be inlined, and a thread-local is reached without a call.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET default)
  target_compile_options(${target} PRIVATE
                         "$<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition;-ftls-model=initial-exec>")
  list(TRANSFORM LAYER_USES PREPEND quadlink_)
  target_link_libraries(${target} PUBLIC ${LAYER_USES} ${LAYER_LIBRARIES})
  list(TRANSFORM LAYER_LIBRARIES REPLACE Threads::Threads pthread OUTPUT_VARIABLE files)
  list(TRANSFORM files PREPEND -l OUTPUT_VARIABLE flags)
  foreach(package ${LAYER_PACKAGES})
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
    target_link_libraries(${target} PUBLIC PkgConfig::${package})
    list(APPEND files ${${package}_LINK_LIBRARIES})
    list(APPEND flags ${${package}_LDFLAGS})
  endforeach()
  # What it needs from the system, as CMake and as pkg-config write it.
  set_target_properties(${target} PROPERTIES QUADLINK_LINK_FILES "${files}" QUADLINK_LINK_FLAGS "${flags}")
endfunction()
