#pragma once

#include <memory>

namespace kcts::emu {

/// What a wave does for an instruction, or for a part of one.
template <class Warp>
struct BasicStep {
  using Run = void (*)(Warp& warp, const void* data);
  using Data = std::unique_ptr<const void, void (*)(const void*)>;

  template <class T>
  static Data own(T value) {
    return {new T(std::move(value)), [](const void* data) { delete static_cast<const T*>(data); }};
  }

  template <class Action>
  static BasicStep of(Action action) {
    return {[](Warp& warp, const void* data) { (*static_cast<const Action*>(data))(warp); },
            own(std::move(action))};
  }

  Run run;
  Data data;
  const void* pc = nullptr;
};

}  // namespace kcts::emu
