# Built as the manual tells users to. The second keeps to AVX2 on a processor that has more.
foreach(name bench_arrays bench_arrays_avx2)
  add_executable(${name} loops.c)
  target_compile_options(${name} PRIVATE -O3 -march=native)
  target_link_libraries(${name} PRIVATE quadlink_learn ${CMAKE_DL_LIBS})
endforeach()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(bench_arrays_avx2 PRIVATE -mno-avx512f)
endif()
