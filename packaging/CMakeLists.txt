# What `cmake --install` and the .deb hold. Every path within is relative, so the prefix may be chosen, or moved, later.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# ---- The program and the libraries ----

set(libraries quadlink-shared quadlink-static quadlink-ga-shared quadlink-ga-static)
add_custom_target(quadlink_installable ALL)
add_dependencies(quadlink_installable quadlink ${libraries})

set_target_properties(quadlink PROPERTIES EXPORT_NAME program)
set_target_properties(quadlink quadlink-shared quadlink-ga-shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# A program's own run path does not serve its libraries' needs.
set_target_properties(quadlink-ga-shared PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS quadlink ${libraries} EXPORT Quadlink
        PUBLIC_HEADER DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/quadlink
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# ---- How others find them ----

set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/Quadlink)
install(EXPORT Quadlink NAMESPACE Quadlink:: FILE QuadlinkTargets.cmake DESTINATION ${folder})
write_basic_package_version_file(QuadlinkConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES QuadlinkConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/QuadlinkConfigVersion.cmake DESTINATION ${folder})

# The system's libraries are named in Libs.private, not Requires.private. Then a program that links the shared
# library needs none of their development files, and Debian's libzmq.pc gives no usable static line.
function(quadlink_pkg_config name description requires)
  file(RELATIVE_PATH prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" prefix ${prefix})
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  get_target_property(flags ${name}-shared QUADLINK_LINK_FLAGS)
  list(JOIN flags " " flags)
  configure_file(library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
quadlink_pkg_config(quadlink "Transputer-style processes, channels and networks of nodes" "")
quadlink_pkg_config(quadlink-ga "A parallel genetic algorithm, and the training of neural networks"
                    "quadlink = ${PROJECT_VERSION}")

# ---- For people ----

# The page is made from the program's own help, so a cross build has one only if it can run the program.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT quadlink.1 DEPENDS quadlink make-man-page help-to-roff.awk quadlink.1.in VERBATIM
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-page quadlink.1 ${CMAKE_CROSSCOMPILING_EMULATOR}
                             $<TARGET_FILE:quadlink>)
  add_custom_target(quadlink_man_page DEPENDS quadlink.1)
  add_dependencies(quadlink_installable quadlink_man_page)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/quadlink.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES completion.sh RENAME quadlink DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# The manual links to the examples and the machines, so they keep their places beside it. None of it lies under
# share/doc, which minimal systems leave out when they install a package.
set(folder ${CMAKE_INSTALL_DATADIR}/quadlink)
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${folder})
install(DIRECTORY ../docs ../examples ../machines DESTINATION ${folder} USE_SOURCE_PERMISSIONS
        REGEX "/(CMakeLists\\.txt|runs|__pycache__|[^/]*\\.so)$" EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  include(Debian.cmake)
endif()
