# pip installs this in an environment's share/cmake/kcts, where CMake looks if the environment's
# bin is on PATH. The real package is in site-packages, whose place only Python knows.
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../../../bin/kcts --cmake-dir
                OUTPUT_VARIABLE kcts_package OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
include(${kcts_package}/kctsConfig.cmake)
unset(kcts_package)
