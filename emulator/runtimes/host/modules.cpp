#include "emulator/runtimes/host/modules.hpp"

#include <dlfcn.h>

#include <cstring>
#include <fstream>

#include "emulator/runtimes/host/handles.hpp"
#include "emulator/runtimes/host/memory.hpp"
#include "emulator/runtimes/images.hpp"
#include "support/error.hpp"

namespace kcts::emu::host {
namespace {

struct Symbol {
  Module* module;
  std::string name;
  SymbolKind kind;
};

/// By the addresses that stand for them. Never destroyed, as modules are unloaded after `main`.
std::map<const void*, Symbol>& symbols() {
  static auto& all = *new std::map<const void*, Symbol>();
  return all;
}

/// Turns what reading code may throw into findings.
void reading_code(Body read) {
  try {
    read();
  } catch (const NoCodeForChip& error) {
    refuse_call(Error::no_code_for_chip, Kind::not_modelled, error.what());
  } catch (const InputError& error) {
    refuse_call(Error::invalid_code, Kind::error, error.what());
  }
}

std::string file_that_holds(const void* address) {
  Dl_info file{};
  return dladdr(address, &file) != 0 && file.dli_fname != nullptr ? file.dli_fname : "the program";
}

Module& keep(std::unique_ptr<Module> module) { return Handles<Module>::add(module.release()); }

}  // namespace

const CompiledKernel& Function::kernel() const {
  const CompiledKernel* found = module.find_kernel(name);
  if (found == nullptr) {
    refuse_call(Error::no_code_for_chip, Kind::not_modelled,
                "the code for this chip has no kernel " + name);
  }
  return *found;
}

Module::~Module() {
  for (const void* address : addresses_) symbols().erase(address);
}

void Module::add_symbol(const void* address, const std::string& name, SymbolKind kind) {
  // Several modules may have one template's kernel. As with the host's linker, the first serves.
  if (symbols().try_emplace(address, Symbol{this, name, kind}).second)
    addresses_.push_back(address);
}

CompiledModule& Module::code() {
  if (code_) return *code_;
  // Not at registration: the search is slow, and PyTorch registers hundreds that never run.
  if (name_.empty()) name_ = file_that_holds(image_);
  reading_code([this] { code_ = load_image(image_, architecture(), name_); });
  for (const auto& [pointer, name] : managed_) {
    Region* region = code_->find_variable(name);
    if (region == nullptr) continue;
    region->back_all();
    *pointer = region->first;
    add_symbol(region->first, name, SymbolKind::managed_variable);
  }
  for (const auto& [name, variable] : own_variables_) {
    Region* pointer = code_->find_variable(name);
    if (pointer == nullptr || !pointer->holds(pointer->first, sizeof(void*))) continue;
    pointer->back_all();
    std::memcpy(pointer->first, static_cast<void*>(&variable->first), sizeof(void*));
  }
  return *code_;
}

const CompiledKernel* Module::find_kernel(const std::string& name) {
  const CompiledKernel* kernel = nullptr;
  reading_code([&] { kernel = code().find_kernel(name); });
  return kernel;
}

Function& Module::function(const std::string& name) {
  Function& function = functions_.try_emplace(name, Function{*this, name}).first->second;
  add_symbol(&function, name, SymbolKind::function);
  return function;
}

Region& Module::variable(const std::string& name) {
  if (own_variables_.contains(name)) return *own_variables_[name];
  Region* region = nullptr;
  reading_code([&] { region = code().find_variable(name); });
  expect(region != nullptr, Error::not_found);
  return *region;
}

void Module::name_function(const void* stub, const std::string& name) {
  add_symbol(stub, name, SymbolKind::function);
}

void Module::name_variable(const void* shadow, const std::string& name) {
  add_symbol(shadow, name, SymbolKind::variable);
}

void Module::name_managed_variable(void** pointer, const std::string& name) {
  managed_.emplace_back(pointer, name);
}

void* Module::add_managed_variable(const std::string& name,
                                   std::span<const std::byte> first_value) {
  const size_t bytes = first_value.size();
  Region& region = *(own_variables_[name] = std::make_unique<Region>(name, Region::Space::global,
                                                                     bytes, 0, bytes, nullptr));
  region.is_variable = true;
  region.back_all();
  std::memcpy(region.first, first_value.data(), bytes);
  add_symbol(region.first, name, SymbolKind::managed_variable);
  return region.first;
}

void Module::reset() {
  // The program keeps the addresses of managed variables.
  if (image_ != nullptr && managed_.empty()) code_.reset();
}

Module& register_module(const void* image) { return keep(std::make_unique<Module>(image, "")); }

Module& load_module(const void* image) {
  expect(image != nullptr);
  auto module = std::make_unique<Module>(image, "the module");
  module->code();
  module->image_ = nullptr;
  return keep(std::move(module));
}

Module& load_module_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string contents;
  for (std::array<char, 4096> piece{}; file.read(piece.data(), piece.size()).gcount() > 0;)
    contents.append(piece.data(), file.gcount());
  expect(!contents.empty(), Error::file_not_found);
  auto module = std::make_unique<Module>(nullptr, path);
  reading_code([&] { module->code_ = load_image_file(contents, architecture(), path); });
  return keep(std::move(module));
}

Module& module_of(const void* handle) { return Handles<Module>::at(handle); }

void unload_module(const void* handle) { Handles<Module>::erase(handle); }

bool is_managed_variable(const void* address) {
  const auto entry = symbols().find(address);
  return entry != symbols().end() && entry->second.kind == SymbolKind::managed_variable;
}

Function& function_of(const void* handle) {
  const auto entry = symbols().find(handle);
  expect(entry != symbols().end() && entry->second.kind == SymbolKind::function,
         Error::invalid_handle);
  return entry->second.module->function(entry->second.name);
}

Region& variable_of(const void* shadow) {
  const auto entry = symbols().find(shadow);
  expect(entry != symbols().end() && entry->second.kind != SymbolKind::function,
         Error::invalid_symbol);
  return entry->second.module->variable(entry->second.name);
}

void reset_device() {
  release_all();
  for (const auto& entry : symbols()) entry.second.module->reset();
  forget_fault();
}

}  // namespace kcts::emu::host
