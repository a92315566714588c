#include "emulator/runtimes/stand_ins.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <paths.h>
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

std::map<std::string, std::string> stand_in_environment(const Architecture& arch) {
  const std::string folder = stand_in_folder();
  if (folder.find_first_of(":;") != std::string::npos)
    throw RunError(fmt::format("the loader cannot use {}, as its name has a ':' or a ';'", folder));
  // Programs take these for a sign of the vendor, so each vendor's are in a folder of their own.
  const std::string tools = folder + "/python/" + arch.vendor;
  std::map<std::string, std::string> lists = {
      {"LD_AUDIT", folder + "/libkcts_redirect.so"},
      {"LD_LIBRARY_PATH", folder},  // for programs that look for the driver's file
      {"PATH", tools},
      {"PYTHONPATH", folder + "/python:" + tools}};
  for (auto& [variable, list] : lists) {
    const char* rest = std::getenv(variable.c_str());  // NOLINT(concurrency-mt-unsafe)
    if (rest == nullptr && variable == "PATH") rest = _PATH_DEFPATH;
    if (rest == nullptr || *rest == '\0') continue;
    // Under `kcts exec`, kcts has them already.
    list = std::string_view(rest).starts_with(list) ? rest : fmt::format("{}:{}", list, rest);
  }
  return lists;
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
