// A program's device code, and the names by which it knows kernels and variables.
#pragma once

#include <map>
#include <memory>

#include "emulator/runtimes/host/calls.hpp"
#include "emulator/waves/compiled.hpp"

#pragma GCC visibility push(default)

namespace kcts::emu::host {

class Module;

enum class SymbolKind : uint8_t { function, variable, managed_variable };

/// A kernel, and what the program has set for it.
struct Function {
  Module& module;
  std::string name;
  std::optional<int64_t> most_dynamic_shared = std::nullopt;
  std::optional<Dim3> cluster = std::nullopt;
  bool allows_large_clusters = false;
  int shared_carveout = -1;

  /// Loads its module, if this is the first use.
  [[nodiscard]] const CompiledKernel& kernel() const;
};

class Module {
 public:
  /// `image` must last until the first use of `code`. Without a name, it takes its file's.
  Module(const void* image, std::string name) : image_(image), name_(std::move(name)) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// An image that cannot be loaded is a finding.
  CompiledModule& code();
  /// Null if there is none. Malformed code is a finding.
  const CompiledKernel* find_kernel(const std::string& name);
  /// Does not look whether there is such a kernel.
  Function& function(const std::string& name);
  Region& variable(const std::string& name);

  /// Makes an address in the host's code stand for a kernel, or for a variable.
  void name_function(const void* stub, const std::string& name);
  void name_variable(const void* shadow, const std::string& name);
  /// When the module is loaded, `*pointer` gets the variable's address, for the host to use.
  void name_managed_variable(void** pointer, const std::string& name);

  /// For HIP, whose kernels reach such a variable through a pointer of this name. Returns its
  /// memory, which starts as `first_value`.
  void* add_managed_variable(const std::string& name, std::span<const std::byte> first_value);

  /// Gives its variables their first values again, unless the image is gone.
  void reset();

 private:
  friend Module& load_module(const void* image);
  friend Module& load_module_file(const std::string& path);

  void add_symbol(const void* address, const std::string& name, SymbolKind kind);

  const void* image_;
  std::string name_;
  std::unique_ptr<CompiledModule> code_;
  std::map<std::string, Function> functions_;
  std::vector<std::pair<void**, std::string>> managed_;
  std::map<std::string, std::unique_ptr<Region>> own_variables_;
  std::vector<const void*> addresses_;  // of its symbols
};

/// For code that is part of the program. It is read when it is first used.
Module& register_module(const void* image);
Module& load_module(const void* image);
Module& load_module_file(const std::string& path);
Module& module_of(const void* handle);
void unload_module(const void* handle);
/// Whether the host may use this variable of a module directly.
bool is_managed_variable(const void* address);

/// `handle` is the address of a Function, or of the host's stub for it.
Function& function_of(const void* handle);
Region& variable_of(const void* shadow);

/// Frees all memory, resets modules, and forgets a fault.
void reset_device();

}  // namespace kcts::emu::host

#pragma GCC visibility pop
