// This folder is what the stand-ins for vendors' runtimes share, in no vendor's types. A stand-in's
// function does its work inside `serve`, and only there may it use the rest of the folder.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "emulator/runtimes/host_access.hpp"
#include "support/finding.hpp"

#pragma GCC visibility push(default)

namespace kcts {
struct Architecture;
}

namespace kcts::emu::host {

/// With the numbers of CUDA, most of which are also HIP's.
enum class Error : uint16_t {
  none = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_configuration = 9,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_direction = 21,
  missing_configuration = 52,
  invalid_function = 98,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  no_code_for_chip = 209,
  invalid_code = 218,
  file_not_found = 301,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  illegal_address = 700,
  out_of_resources = 701,
  assertion = 710,
  already_registered = 712,
  not_registered = 713,
  misaligned_address = 716,
  launch_failure = 719,
  cooperative_grid_too_large = 720,
  not_supported = 801,
  not_while_capturing = 900,
  capture_invalidated = 901,
  capture_unmatched = 903,
  capture_unjoined = 904,
  graph_update_failure = 910,
  invalid_cluster = 912,
};

/// What both vendors say of an error, since programs look for these words. Null for a rare one.
const char* usual_words(int code);

/// Thrown to end a call with an error.
struct Refusal {
  Error error;
  std::string message = {};
};

/// Refers to a lambda. Hundreds of std::function would be slow to compile.
class Body {
 public:
  template <class Lambda>
  Body(const Lambda& lambda)
      : lambda_(&lambda), run_([](const void* self) { (*static_cast<const Lambda*>(self))(); }) {}
  void operator()() const { run_(lambda_); }

 private:
  const void* lambda_;
  void (*run_)(const void*);
};

enum class Needs : uint8_t {
  nothing,
  device,
  working_device,  // on which no kernel has faulted
};

enum class Vendor : uint8_t { nvidia, amd };

/// Runs `body` under the host lock. In a nested call, findings name the outermost. A runtime finds
/// no device if the chip is another vendor's.
Error serve(const HostCall& call, Needs needs, Body body, Vendor vendor = Vendor::nvidia);

const HostCall& current_call();
const Architecture& architecture();
bool is_amd();
int multiprocessors();
/// What every call gives since a kernel faulted, if one has.
Error fault();
void forget_fault();

inline void expect(bool holds, Error otherwise = Error::invalid_value) {
  if (!holds) throw Refusal{otherwise};
}

/// What a pointer argument points to.
template <class Value>
Value& given(Value* pointer) {
  expect(pointer != nullptr);
  return *pointer;
}

/// For a result that the program need not ask for.
template <class Value, class Result>
void offer(Value* pointer, Result result) {
  if (pointer != nullptr) *pointer = result;
}

/// One of the emulator's objects, as the opaque pointer that a runtime has for it.
template <class Handle, class Object>
void give_handle(Handle* result, Object& object) {
  given(result) = reinterpret_cast<Handle>(&object);
}

template <class Handle>
std::span<const void* const> handles(const Handle* first, size_t count) {
  expect(first != nullptr || count == 0);
  return {reinterpret_cast<const void* const*>(first), count};
}

inline void expect_device(int device) { expect(device == 0, Error::invalid_device); }

/// Ends a call that has had a finding. A program of its own can go on, but a case of the suite
/// ends.
[[noreturn]] void refuse_call(Error error, const std::string& message = {});
/// Adds a finding first.
[[noreturn]] void refuse_call(Error error, Kind kind, const std::string& what);
/// With the finding "the emulator does not model `what`".
[[noreturn]] void lack(const std::string& what);

}  // namespace kcts::emu::host

#pragma GCC visibility pop
