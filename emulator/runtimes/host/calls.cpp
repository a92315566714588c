#include "emulator/runtimes/host/calls.hpp"

#include <utility>

#include "emulator/machine/host_lock.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/host/framework.hpp"
#include "emulator/runtimes/host/session.hpp"
#include "emulator/source/source_lines.hpp"
#include "support/error.hpp"

namespace kcts::emu::host {
namespace {

constexpr std::pair<int, const char*> kUsualWords[] = {
    {0, "no error"},
    {1, "invalid argument"},
    {2, "out of memory"},
    {9, "invalid configuration argument"},
    {12, "invalid pitch argument"},
    {13, "invalid device symbol"},
    {21, "invalid copy direction for memcpy"},
    {98, "invalid device function"},
    {101, "invalid device ordinal"},
    {209, "no kernel image is available for execution on the device"},
    {400, "invalid resource handle"},
    {500, "named symbol not found"},
    {700, "an illegal memory access was encountered"},
    {701, "too many resources requested for launch"},
    {710, "device-side assert triggered"},
    {716, "misaligned address"},
    {719, "unspecified launch failure"},
    {720, "too many blocks in cooperative launch"},
    {801, "operation not supported"},
};

const HostCall* outermost_call = nullptr;

Machine& machine() { return Context::current().machine; }

bool has_device_of(Vendor vendor) {
  if (architecture().name.empty() && !begin_session()) return false;
  if (is_amd() == (vendor == Vendor::amd) || (is_amd() && framework().cuda_serves_amd)) return true;
  // No finding, as a program may look for both vendors' GPUs.
  static bool has_told = false;
  if (!std::exchange(has_told, true)) {
    std::fprintf(stderr, "kcts: %s finds no GPU on emu:%s; it needs a target such as emu:%s\n",
                 is_amd() ? "CUDA" : "HIP", architecture().name.c_str(),
                 is_amd() ? "sm_90" : "gfx942");
  }
  return false;
}

Error attempt(Needs needs, Body body, Vendor vendor) {
  try {
    expect(needs == Needs::nothing || has_device_of(vendor), Error::no_device);
    if (needs == Needs::working_device && fault() != Error::none) return fault();
    name_subject(outermost_call->name);
    body();
    return Error::none;
  } catch (const Refusal& refusal) {
    return refusal.error;
  } catch (const RunError&) {
    return Error::out_of_memory;
  } catch (const std::bad_alloc&) {
    return Error::out_of_memory;
  }
}

}  // namespace

const char* usual_words(int code) {
  for (const auto& [number, words] : kUsualWords) {
    if (number == code) return words;
  }
  return nullptr;
}

Error serve(const HostCall& call, Needs needs, Body body, Vendor vendor) {
  const HostLock lock;
  if (outermost_call != nullptr) return attempt(needs, body, vendor);
  // A program's callback may throw.
  const std::unique_ptr<const HostCall, void (*)(const HostCall*)> until_return(
      outermost_call = &call, [](const HostCall*) { outermost_call = nullptr; });
  return attempt(needs, body, vendor);
}

const HostCall& current_call() { return *outermost_call; }

const Architecture& architecture() { return machine().arch; }
bool is_amd() { return machine().is_amd; }
int multiprocessors() { return machine().multiprocessors(); }

Error fault() {
  const std::optional<Finding>& cause = machine().stop_cause;
  if (!machine().stopped || !cause) return Error::none;
  switch (cause->kind) {
    case Kind::out_of_bounds:
    case Kind::use_after_free:
      return Error::illegal_address;
    case Kind::misaligned:
      return Error::misaligned_address;
    case Kind::not_modelled:
      return Error::not_supported;
    default:
      const size_t place = cause->evidence.rfind('\n');
      const bool is_assertion =
          cause->kind == Kind::error && cause->evidence.find("assert") < place;
      return is_assertion ? Error::assertion : Error::launch_failure;
  }
}

void forget_fault() {
  if (!machine().is_bounded) machine().take_findings();
}

void refuse_call(Error error, const std::string& message) {
  machine().stop_cause.reset();
  if (!machine().is_bounded) machine().stopped = false;
  throw Refusal{error, message};
}

void refuse_call(Error error, Kind kind, const std::string& what) {
  const std::optional<Finding> earlier = machine().stopped ? machine().stop_cause : std::nullopt;
  name_subject(current_call().name);
  machine().fail_call(current_call().name, kind, what, source_line(current_call().return_address));
  if (!earlier) refuse_call(error, what);
  machine().stopped = true;
  machine().stop_cause = earlier;
  throw Refusal{error, what};
}

void lack(const std::string& what) {
  refuse_call(Error::not_supported, Kind::not_modelled, "the emulator does not model " + what);
}

}  // namespace kcts::emu::host
