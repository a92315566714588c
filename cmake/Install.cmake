# What `cmake --install` puts in a prefix. In a wheel, that prefix is the Python module's folder.
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kcts)
set_target_properties(kcts_headers PROPERTIES EXPORT_NAME headers)
set_target_properties(kcts_emulator PROPERTIES EXPORT_NAME emulator)
set_target_properties(kcts-rewrite PROPERTIES EXPORT_NAME rewrite)
install(TARGETS kcts kcts_library kcts_emulator kcts_headers kcts-rewrite EXPORT kcts)
install(TARGETS ${KCTS_VENDOR_TARGET} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS ${KCTS_STAND_INS} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/kcts/stand-ins)
install(DIRECTORY python/stand_ins/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/kcts/stand-ins/python
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/stand-ins/libamdhip64.so DESTINATION ${CMAKE_INSTALL_LIBDIR}/kcts/stand-ins)
install(DIRECTORY include/kcts TYPE INCLUDE)
install(EXPORT kcts NAMESPACE kcts:: DESTINATION ${package} FILE kctsTargets.cmake)

if(SKBUILD)
  install(DIRECTORY expectations DESTINATION .)
  # plugin.h includes it, and the wheel may go to a machine that lacks it.
  install(FILES ${KCTS_DLPACK_INCLUDE}/dlpack/dlpack.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dlpack)
  set(package_on_path ${SKBUILD_DATA_DIR}/share/cmake/kcts)
  install(FILES cmake/kctsConfigOnPath.cmake DESTINATION ${package_on_path} RENAME kctsConfig.cmake)
  install(FILES ${PROJECT_BINARY_DIR}/kctsConfigVersion.cmake DESTINATION ${package_on_path})
else()
  install(DIRECTORY expectations DESTINATION ${CMAKE_INSTALL_DATADIR}/kcts)
  set(system_dlpack ${KCTS_DLPACK_INCLUDE})
endif()

configure_package_config_file(cmake/kctsConfig.cmake.in kctsConfig.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(kctsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/KctsEmulator.cmake ${PROJECT_BINARY_DIR}/kctsConfig.cmake
              ${PROJECT_BINARY_DIR}/kctsConfigVersion.cmake DESTINATION ${package})
