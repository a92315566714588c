// What every launcher includes.
//
// A launcher's functions are `static`, in headers too. A fault is a patched copy of them, and the
// linker would merge a copy that was only `inline` with the original.
#pragma once

#include "device/interface/common.hpp"
#include "device/launchers/grids.hpp"
#include "device/launchers/host.hpp"

namespace kcts {

/// Use KCTS_IMPLEMENT and KCTS_IMPLEMENT_TUNED. A second launcher for one op stops the program as
/// it starts.
bool register_launcher(const char* fault, const char* op, void (*launch)(Host&),
                       const char* constraints = nullptr);
bool register_tuned_launcher(const char* op, bool (*launch)(Host&));

}  // namespace kcts

/// KCTS_IMPLEMENT("op", launch[, "constraints"]) makes `void launch(Host&)` the suite's
/// implementation of an op. docs/plugins.md describes constraints.
#define KCTS_IMPLEMENT(...) \
  static const bool kRegistered = ::kcts::register_launcher(KCTS_FAULT, __VA_ARGS__)
