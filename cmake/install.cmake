# What `cmake --install`, CPack and pip take. Species, shaders and the starter experiment are compiled in.

if(SKBUILD)
  # pip places the Python package itself, and a wheel is no place for a C++ library.
  install(TARGETS bough DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS bough_module DESTINATION bough)
  install(DIRECTORY experiments DESTINATION ${SKBUILD_DATA_DIR}/share/bough)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# `bough report` looks for the Python package at ../share/bough/python.
install(TARGETS bough DESTINATION bin)
install(DIRECTORY scripts/bough DESTINATION share/bough/python PATTERN __pycache__ EXCLUDE)
if(TARGET bough_module)
  install(TARGETS bough_module DESTINATION share/bough/python/bough)
endif()
install(DIRECTORY experiments DESTINATION share/bough)
install(DIRECTORY docs examples DESTINATION share/doc/bough)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/bough)
install(FILES LICENSE DESTINATION share/doc/bough RENAME copyright)
install(FILES data/completion/bash.sh DESTINATION share/bash-completion/completions RENAME bough)
# Under /usr, this lets Debian's Python import the package.
file(CONFIGURE OUTPUT bough.pth CONTENT "../../../share/bough/python\n")
install(FILES ${PROJECT_BINARY_DIR}/bough.pth DESTINATION lib/python3/dist-packages)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bough)
install(TARGETS bough_library EXPORT bough INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES api/bough.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bough)
install(EXPORT bough FILE boughConfig.cmake NAMESPACE bough:: DESTINATION ${package_folder})
write_basic_package_version_file(boughConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/boughConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Bough project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A wind tunnel for trees")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Simulates trees in a turbulent wind, scores the cheap models of games against them,\nand bakes those for engines.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "python3 (>= 3.11), python3-h5py, python3-matplotlib, python3-numpy, python3-pandas, python3-scipy")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-wqy-microhei, python3-openturns")
if(BOUGH_VIEWER)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libegl1, libgl1, libegl-mesa0, libgl1-mesa-dri, fonts-dejavu-core, ffmpeg")
endif()
include(CPack)
