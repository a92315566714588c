# The parts of the build that depend on what is installed, and a summary of them.

# An option that is AUTO (build the part if possible), ON (or else stop) or OFF.
function(kcts_choice name help)
  # A build folder of 0.1.0 holds an ON that meant AUTO.
  get_property(stored_help CACHE ${name} PROPERTY HELPSTRING)
  if(stored_help MATCHES " found$" AND "$CACHE{${name}}" STREQUAL "ON")
    unset(${name} CACHE)
  endif()
  set(${name} AUTO CACHE STRING "")
  set_property(CACHE ${name} PROPERTY HELPSTRING "${help}: AUTO, ON or OFF")
  set_property(CACHE ${name} PROPERTY TYPE STRING)
  set_property(CACHE ${name} PROPERTY STRINGS AUTO ON OFF)
  string(TOUPPER "${${name}}" value)
  if(value MATCHES "^(ON|YES|Y|TRUE|1)$")
    set(value ON)
  elseif(value MATCHES "^(OFF|NO|N|FALSE|0)$")
    set(value OFF)
  elseif(NOT value STREQUAL "AUTO")
    message(FATAL_ERROR "${name} is '${${name}}', but must be AUTO, ON or OFF")
  endif()
  set_property(CACHE ${name} PROPERTY VALUE ${value})
  set(${name} ${value} PARENT_SCOPE)
endfunction()

function(kcts_summarise part state)
  set_property(GLOBAL APPEND_STRING PROPERTY kcts_summary "\n     ${part}: ${state}")
endfunction()

# Leaves out a part that cannot be built, or stops if its option is ON.
function(kcts_do_without option part problem remedy)
  if(${option} STREQUAL "ON")
    message(FATAL_ERROR "${option} is ON, but ${problem}.\n${remedy}.\n"
                        "To build only what this machine can, configure with -D${option}=AUTO.")
  endif()
  kcts_summarise("${part}" "not built, as ${problem}")
endfunction()

# Runs the compiler command in ARGN. Sets `result` to whether it worked, and trial_log to the file
# that keeps the command and its output.
function(kcts_trial result name what)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  set(log ${PROJECT_BINARY_DIR}/trials/${name}.log)
  list(JOIN ARGN " " command)
  file(WRITE ${log} "${command}\n${output}\nExit status: ${status}\n")
  if(status EQUAL 0)
    message(STATUS "Trying ${what}: works")
    set(${result} ON PARENT_SCOPE)
  else()
    message(STATUS "Trying ${what}: fails, as ${log} shows")
    set(${result} OFF PARENT_SCOPE)
  endif()
  set(trial_log ${log} PARENT_SCOPE)
endfunction()

function(kcts_print_summary)
  get_property(summary GLOBAL PROPERTY kcts_summary)
  message(STATUS "kcts ${PROJECT_VERSION} will be built as follows.\n"
                 "     References and emulator: ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}${summary}")
endfunction()
cmake_language(DEFER CALL kcts_print_summary)
