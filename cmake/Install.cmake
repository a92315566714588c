include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kcts)
set_target_properties(kcts_headers PROPERTIES EXPORT_NAME headers)
set_target_properties(kcts_emulator PROPERTIES EXPORT_NAME emulator)
set_target_properties(kcts-rewrite PROPERTIES EXPORT_NAME rewrite)
install(TARGETS kcts kcts_library kcts_emulator kcts_headers kcts-rewrite EXPORT kcts)
install(TARGETS ${KCTS_VENDOR_TARGET} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY expectations DESTINATION ${CMAKE_INSTALL_DATADIR}/kcts)
install(DIRECTORY include/kcts TYPE INCLUDE)
install(EXPORT kcts NAMESPACE kcts:: DESTINATION ${package} FILE kctsTargets.cmake)
configure_package_config_file(cmake/kctsConfig.cmake.in kctsConfig.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(kctsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/KctsEmulator.cmake ${PROJECT_BINARY_DIR}/kctsConfig.cmake
              ${PROJECT_BINARY_DIR}/kctsConfigVersion.cmake DESTINATION ${package})
