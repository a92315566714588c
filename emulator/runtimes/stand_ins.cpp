#include "emulator/runtimes/stand_ins.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "emulator/runtimes/context.hpp"
#include "support/error.hpp"

namespace kcts::emu {

std::string stand_in_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&stand_in_folder), &self);
  const std::unique_ptr<char, void (*)(void*)> path(realpath(self.dli_fname, nullptr), std::free);
  const std::string file = path ? path.get() : "";
  // Installed, and in a build's folder.
  for (const char* place : {"/kcts/stand-ins", "/stand-ins"}) {
    std::string folder = file.substr(0, file.rfind('/')) + place;
    if (access((folder + "/libcuda.so.1").c_str(), R_OK) == 0) return folder;
  }
  return "";
}

void load_stand_ins(const Architecture& arch) {
  const std::string folder = stand_in_folder();
  if (arch.vendor != "nvidia" || folder.empty()) return;
  // The loader looks among the libraries that it has before it follows any run path.
  for (const char* name : {"/libcuda.so.1", "/libcudart.so.12", "/libcudart.so.13"}) {
    if (dlopen((folder + name).c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr)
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
