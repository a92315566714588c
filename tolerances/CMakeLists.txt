# The table of architectures stands apart, as the device layer reads it too.
add_library(kcts_architectures STATIC architecture_comparison.cpp architecture_names.cpp architectures.cpp)
kcts_expose_folder(kcts_architectures)
kcts_embed(kcts_architectures embedded_architectures ${CMAKE_CURRENT_SOURCE_DIR}/architectures.toml)
target_link_libraries(kcts_architectures PUBLIC kcts_support)

add_library(kcts_tolerances STATIC aggregate.cpp bound.cpp envelope.cpp hints.cpp judge.cpp judge_slices.cpp limits.cpp matrix_model.cpp power.cpp prediction.cpp rules.cpp symptoms.cpp variants.cpp)
kcts_vectorise(envelope.cpp)
file(GLOB rules CONFIGURE_DEPENDS ops/*.toml)
kcts_embed(kcts_tolerances embedded_rules ${rules})
target_link_libraries(kcts_tolerances PUBLIC kcts_architectures kcts_reference_objects)
