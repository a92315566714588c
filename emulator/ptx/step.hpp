#pragma once

#include <memory>

namespace kcts::emu::ptx {

class Warp;

/// What a warp does for a statement, or for a part of one.
struct Step {
  using Run = void (*)(Warp& warp, const void* data);
  using Data = std::unique_ptr<const void, void (*)(const void*)>;

  template <class T>
  static Data own(T value) {
    return {new T(std::move(value)), [](const void* data) { delete static_cast<const T*>(data); }};
  }

  template <class Action>
  static Step of(Action action) {
    return {[](Warp& warp, const void* data) { (*static_cast<const Action*>(data))(warp); },
            own(std::move(action))};
  }

  Run run;
  Data data;
  const void* pc = nullptr;
};

}  // namespace kcts::emu::ptx
