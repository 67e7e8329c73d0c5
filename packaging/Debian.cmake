# `cpack` in the build folder makes one .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME quadlink)
set(CPACK_PACKAGE_CONTACT "Quadlink maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
    "The quadlink program optimises slow programs and trains neural networks, on
one machine or a cluster. The C libraries, with their headers, give lightweight
processes, channels, networks of nodes with four links, and the same search.")
set(CPACK_STRIP_FILES ON)
# For makefiles CPack would first build everything, tests included, on one core. For Ninja it only installs.
set(CPACK_CMAKE_GENERATOR Ninja)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# dpkg-shlibdeps adds the libraries that the binaries load. Our headers include only the C library's.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6-dev)
# A compiler, and what the static libraries need. A host that only runs jobs can do without them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, pkgconf | pkg-config, libyaml-dev, libzmq3-dev, libxxhash-dev, \
libjansson-dev, libgsl-dev, libcsv-dev, libpcre2-dev, libutf8proc-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openssh-client, python3, bash-completion, cmake")

include(CPack)
