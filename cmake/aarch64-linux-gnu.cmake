# A toolchain file for Debian's gcc-aarch64-linux-gnu. scripts/arm-sysroot unpacks the libraries, and ctest
# runs the tests under qemu-user:
#
#   scripts/arm-sysroot build-sysroot
#   cmake -B build-arm --toolchain cmake/aarch64-linux-gnu.cmake -DCMAKE_SYSROOT="$PWD/build-sysroot"
if(NOT CMAKE_SYSROOT)
  message(FATAL_ERROR "Set CMAKE_SYSROOT to the full path of a folder that scripts/arm-sysroot has filled")
endif()

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53 -L ${CMAKE_SYSROOT})

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)
