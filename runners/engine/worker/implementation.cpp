#include "runners/engine/worker/implementation.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cases/basics/basics.hpp"
#include "device/faults/catalogue.hpp"
#include "device/launchers/plugins.hpp"
#include "reference/contracts/op.hpp"

namespace kcts {
namespace {

/// The program's run path finds it, if the build made it.
constexpr const char* kVendorLibrary = "libkcts_vendor.so";

const kcts_plugin& load_library(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string cause = dlerror();
    require(path != kVendorLibrary || !cause.starts_with(path),
            "this kcts has no --impl vendor; build it from source, on a machine with CUDA 12.9 or "
            "a ROCm that has hip_fp8.h");
    refuse("cannot load the plug-in: {}{}", cause,
           cause.find("4kcts3emu") == std::string::npos
               ? ""
               : "; it was built for the emulator of another release, so build it again");
  }
  const auto entry =
      reinterpret_cast<decltype(&kcts_plugin_entry)>(dlsym(library, "kcts_plugin_entry"));
  if (entry == nullptr) refuse("{} is not a plug-in: it does not export kcts_plugin_entry", path);
  const kcts_plugin* plugin = entry();
  if (plugin == nullptr) refuse("{}: kcts_plugin_entry returned null", path);
  require(plugin->abi_version == KCTS_ABI_VERSION,
          "{} was built for plug-in ABI version {}, but this kcts has version {}", path,
          plugin->abi_version, KCTS_ABI_VERSION);
  require(plugin->size >= offsetof(kcts_plugin, run) + sizeof(void*) && plugin->offers != nullptr &&
              plugin->run != nullptr,
          "{}: kcts_plugin must set size, offers and run", path);
  return *plugin;
}

}  // namespace

bool is_program(const std::string& name) {
  return name.find('/') != std::string::npos && !is_library_name(name) && !is_python(name) &&
         std::filesystem::is_regular_file(name) && access(name.c_str(), X_OK) == 0;
}

std::string constraints_of(const kcts_plugin& plugin, const std::string& op) {
  const bool constrained =
      plugin.size > offsetof(kcts_plugin, constraints) && plugin.constraints != nullptr;
  const char* text = constrained ? plugin.constraints(op.c_str()) : nullptr;
  return text == nullptr ? "" : text;
}

std::map<std::string, std::string> offered_ops(const kcts_plugin& plugin) {
  std::map<std::string, std::string> ops;
  for (const std::string& op : registry<Op>().names()) {
    if (plugin.offers(op.c_str()) != 0) ops[op] = constraints_of(plugin, op);
  }
  if (&plugin == builtin_plugin() || &plugin == portable_plugin() || &plugin == compiled_plugin()) {
    for (const std::string& op : basic_ops()) ops[op] = "";
  }
  return ops;
}

const kcts_plugin& load_implementation(const std::string& name) {
  if (name == "builtin") return *builtin_plugin();
  if (name == "portable") return *portable_plugin();
  if (name == "compiled") return *compiled_plugin();
  if (name == "vendor") return load_library(kVendorLibrary);
  if (is_path(name)) {
    require(std::filesystem::exists(name), "the plug-in {} does not exist", name);
    return load_library(std::filesystem::absolute(name));
  }
  std::vector<std::string> known = {"builtin"};
  for (const Fault& fault : faults()) {
    known.push_back((is_compiled(name) ? "compiled:" : "faulty:") + fault.name);
    if (known.back() == name) return is_compiled(name) ? fault.compiled : fault.plugin;
  }
  if (!name.starts_with("faulty") && !is_compiled(name))
    known = {"builtin", "portable", "compiled", "faulty:NAME",
             "vendor",  "torch",    "PATH.so",  "PATH.py"};
  refuse_unknown("implementation", name, known);
}

}  // namespace kcts
