#pragma once

#include <map>
#include <memory>

#include "emulator/runtimes/host/calls.hpp"

namespace kcts::emu::host {

/// Objects that a program knows by their addresses, which are checked before they are used.
template <class Object>
class Handles {
 public:
  static Object& add(Object* object) { return *(all()[object] = std::unique_ptr<Object>(object)); }
  static Object* find(const void* handle) {
    const auto entry = all().find(handle);
    return entry == all().end() ? nullptr : entry->second.get();
  }
  static Object& at(const void* handle, Error otherwise = Error::invalid_handle) {
    Object* object = find(handle);
    expect(object != nullptr, otherwise);
    return *object;
  }
  static void erase(const void* handle, Error otherwise = Error::invalid_handle) {
    expect(!all().extract(handle).empty(), otherwise);
  }

 private:
  /// Never destroyed, as programs call the runtime while they exit.
  static std::map<const void*, std::unique_ptr<Object>>& all() {
    static auto& objects = *new std::map<const void*, std::unique_ptr<Object>>();
    return objects;
  }
};

}  // namespace kcts::emu::host
