file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/traces/")
add_library(kcts_tolerances STATIC ${sources})
kcts_expose_folder(kcts_tolerances)
kcts_vectorise(bounds/envelope.cpp sums/tile_sums.cpp)
file(GLOB rules CONFIGURE_DEPENDS ops/*.toml)
kcts_embed(kcts_tolerances embedded_rules ${rules})
target_link_libraries(kcts_tolerances PUBLIC kcts_architectures kcts_reference_objects)
kcts_unite(kcts_tolerances)
kcts_precompile(kcts_tolerances bounds/bound.hpp)
# These run once for a case, or for a failure.
set_source_files_properties(bounds/rules.cpp bounds/tolerance.cpp judge/evidence.cpp judge/outputs.cpp
                            judge/recipes.cpp judge/variants.cpp PROPERTIES COMPILE_OPTIONS -Og)

# Only the library evaluates a user's reference.
file(GLOB sources CONFIGURE_DEPENDS traces/*.cpp)
add_library(kcts_traces STATIC ${sources})
target_link_libraries(kcts_traces PUBLIC kcts_tolerances)
kcts_unite(kcts_traces)
kcts_vectorise(traces/quick_rules.cpp)
