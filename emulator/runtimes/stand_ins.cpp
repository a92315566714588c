#include "emulator/runtimes/stand_ins.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "emulator/runtimes/context.hpp"
#include "support/error.hpp"

namespace kcts::emu {
namespace {

std::array<const char*, 3> libraries_for(const Architecture& arch) {
  if (arch.vendor == "amd") return {"/libamdhip64.so.7", "/libamdhip64.so.6", "/libamdhip64.so.5"};
  return {"/libcuda.so.1", "/libcudart.so.12", "/libcudart.so.13"};
}

}  // namespace

std::string stand_in_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&stand_in_folder), &self);
  const std::unique_ptr<char, void (*)(void*)> path(realpath(self.dli_fname, nullptr), std::free);
  const std::string file = path ? path.get() : "";
  // Installed, and in a build's folder.
  for (const char* place : {"/kcts/stand-ins", "/stand-ins"}) {
    std::string folder = file.substr(0, file.rfind('/')) + place;
    if (access((folder + "/libkcts_redirect.so").c_str(), R_OK) == 0) return folder;
  }
  return "";
}

bool has_stand_ins(const Architecture& arch) {
  const std::string folder = stand_in_folder();
  return !folder.empty() && (arch.vendor == "amd" || arch.vendor == "nvidia") &&
         access((folder + libraries_for(arch)[0]).c_str(), R_OK) == 0;
}

void load_stand_ins(const Architecture& arch) {
  if (!has_stand_ins(arch)) return;
  // The loader looks among the libraries that it has before it follows any run path.
  for (const char* name : libraries_for(arch)) {
    if (dlopen((stand_in_folder() + name).c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr)
      throw RunError(fmt::format("cannot load a stand-in: {}", dlerror()));
  }
  static Context& while_loading = *new Context();
  while_loading.begin_case(arch, 0, false);
  while_loading.make_current();
}

std::optional<Finding>& private_interface_refusal() {
  static auto& refusal = *new std::optional<Finding>();
  return refusal;
}

}  // namespace kcts::emu
