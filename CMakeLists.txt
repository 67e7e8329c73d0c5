cmake_minimum_required(VERSION 3.22)
project(Quadlink VERSION 0.1.0 LANGUAGES C ASM
        DESCRIPTION "A transputer-style runtime and a parallel genetic algorithm")

option(QUADLINK_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(QUADLINK_INSTALL "Build all that is installed, and give the rules to install it" ${PROJECT_IS_TOP_LEVEL})
option(QUADLINK_BENCHMARKS "Build the benchmarks, which need their peers installed" OFF)
option(QUADLINK_WERROR "Treat compiler warnings as errors" OFF)
set(QUADLINK_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
if(QUADLINK_SANITIZE)
  set(QUADLINK_INSTALL OFF) # users' programs could not link such libraries
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
include(cmake/Compiler.cmake)
include(cmake/Layers.cmake)
include(cmake/Libraries.cmake)

# Lowest first: a layer can use only those before it.
set(QUADLINK_LAYERS base runtime topology cluster ga evaluate learn store report job tools cli)
foreach(layer ${QUADLINK_LAYERS})
  add_subdirectory(${layer})
endforeach()

# The split keeps GSL, which is under the GPL, away from programs that want only the runtime.
quadlink_library(quadlink LAYERS base runtime topology cluster SERVES ga evaluate learn store report job)
quadlink_library(quadlink-ga LAYERS ga evaluate learn store report job USES quadlink)
add_executable(Quadlink::program ALIAS quadlink)

if(QUADLINK_INSTALL)
  add_subdirectory(packaging)
endif()
if(QUADLINK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  if(QUADLINK_INSTALL AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(tests/packaging)
    add_subdirectory(tests/manual)
  endif()
endif()
if(QUADLINK_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
