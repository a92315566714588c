# A script: writes OUTPUT, a C++ file with the commit of the tree at SOURCE. The file keeps its time
# unless the commit has changed.
cmake_minimum_required(VERSION 3.22)

# `git archive` fills this in.
set(commit "$Format:%H$")
if(NOT commit MATCHES "^[0-9a-f]+$")
  set(commit "")
endif()

function(kcts_git result)
  execute_process(COMMAND git --no-optional-locks ${ARGN} WORKING_DIRECTORY ${SOURCE}
                  OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    set(output "")
  endif()
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

# A repository further up is another project's.
if(EXISTS ${SOURCE}/.git)
  kcts_git(commit rev-parse --verify HEAD)
  kcts_git(changed status --porcelain --untracked-files=no)
  # The build takes in new files in these folders by itself.
  kcts_git(added ls-files --others --exclude-standard arch cases device emulator reference runners support tolerances)
  if(commit AND NOT "${changed}${added}" STREQUAL "")
    string(APPEND commit -dirty)
  endif()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY
     CONTENT "namespace kcts {\nextern const char* const kCommit = \"@commit@\";\n}\n")
