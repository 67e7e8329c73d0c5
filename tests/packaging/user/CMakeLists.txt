# A user's project, which scripts/check-install builds outside the checkout with examples/token.c beside it.
cmake_minimum_required(VERSION 3.22)
project(User C)
enable_testing()

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Quadlink GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(Quadlink)
else()
  find_package(Quadlink 0.1 REQUIRED)
endif()

foreach(suffix "" -static)
  add_executable(token${suffix} token.c)
  target_link_libraries(token${suffix} PRIVATE Quadlink::quadlink${suffix})
  add_executable(run_job${suffix} run_job.c)
  target_link_libraries(run_job${suffix} PRIVATE Quadlink::quadlink-ga${suffix})
endforeach()
file(GENERATE OUTPUT program.path CONTENT $<TARGET_FILE:Quadlink::program>)
file(GENERATE OUTPUT token.settings CONTENT
     "$<TARGET_PROPERTY:token,COMPILE_OPTIONS>$<TARGET_PROPERTY:token,COMPILE_DEFINITIONS>$<TARGET_PROPERTY:token,LINK_OPTIONS>\
$<TARGET_PROPERTY:token,C_STANDARD>${CMAKE_BUILD_TYPE}${CMAKE_C_FLAGS}")
