// How the built-in kernels were compiled. The build generates the definitions.
#pragma once

namespace kcts::this_build {

struct Compiler {
  const char* name;   // with its version
  const char* flags;  // but for the architecture. They are set even if it was not used.
};

extern const Compiler kForEmulator;
extern const Compiler kForNvidia;
extern const Compiler kForAmd;
/// nvcc's options for the architectures.
extern const char* const kCudaCodes;
/// The source of builtin_images(), which is a list of #include lines.
extern const char* const kBuiltinModule;

}  // namespace kcts::this_build
