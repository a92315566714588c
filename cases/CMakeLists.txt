file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# Generators do no heavy work, and are many. Fills do.
set(light ${sources})
list(FILTER light EXCLUDE REGEX "/cases/fills/[^/]*$")
set_source_files_properties(${light} PROPERTIES COMPILE_OPTIONS -O1)
kcts_vectorise(fills/bulk_fills.cpp)

list(FILTER sources EXCLUDE REGEX "/(draw_case|plan|shrink)[.]cpp$")
kcts_add_registering_library(kcts_cases ${sources})
kcts_expose_folder(kcts_cases_objects)
file(GLOB corpus CONFIGURE_DEPENDS corpus/*.txt)
kcts_embed(kcts_cases_objects embedded_corpus ${corpus})
kcts_embed(kcts_cases_objects embedded_benchmarks ${CMAKE_CURRENT_SOURCE_DIR}/benchmarks.txt)
target_link_libraries(kcts_cases_objects PUBLIC kcts_reference_objects)
target_link_libraries(kcts_cases INTERFACE kcts_reference)
kcts_precompile(kcts_cases_objects families/family.hpp)

# Apart, because Debian's RapidCheck cannot go into a shared library.
add_library(kcts_search STATIC search/draw_case.cpp search/plan.cpp search/shrink.cpp)
target_link_libraries(kcts_search PUBLIC kcts_cases_objects PRIVATE rapidcheck)
