file(GLOB sources CONFIGURE_DEPENDS *.cpp ops/*.cpp)
kcts_add_registering_library(kcts_cases ${sources})
kcts_expose_folder(kcts_cases_objects)
file(GLOB corpus CONFIGURE_DEPENDS corpus/*.txt)
kcts_embed(kcts_cases_objects embedded_corpus ${corpus})
target_link_libraries(kcts_cases_objects PUBLIC kcts_reference_objects PRIVATE rapidcheck)
target_link_libraries(kcts_cases INTERFACE kcts_reference)

# Generators do no heavy work, and are many. Fills do.
list(FILTER sources EXCLUDE REGEX "/(fills|layout)[.]cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)
