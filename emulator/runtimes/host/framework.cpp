#include "emulator/runtimes/host/framework.hpp"

#include "emulator/machine/host_lock.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/fresh_starts.hpp"
#include "emulator/runtimes/host/calls.hpp"
#include "emulator/runtimes/host/memory.hpp"
#include "emulator/runtimes/host/session.hpp"

namespace kcts::emu::host {
namespace {

/// The chip, even if no runtime has asked for it yet. It has no name if there is none.
const Architecture& chip() {
  const HostLock lock;
  if (architecture().name.empty()) begin_session();
  return architecture();
}

bool succeeds(const char* subject, Body body) {
  const Vendor vendor = chip().vendor == "amd" ? Vendor::amd : Vendor::nvidia;
  return serve({subject, nullptr}, Needs::device, body, vendor) == Error::none;
}

}  // namespace

Framework& framework() {
  static auto& only = *new Framework();
  return only;
}

// python/stand_ins/kcts_emu/gpu.py says what each is for.
#pragma GCC visibility push(default)
extern "C" {

const char* kcts_emu_chip_name() { return chip().name.c_str(); }
const char* kcts_emu_chip_vendor() { return chip().vendor.c_str(); }
int64_t kcts_emu_chip_wave() { return chip().wave; }

uint64_t kcts_emu_seed() {
  chip();
  return Context::current().machine.seed;
}

void kcts_emu_block_at_launches() { framework().has_blocking_launches = true; }
void kcts_emu_let_cuda_serve_amd() { framework().cuda_serves_amd = true; }
void kcts_emu_keep_allocations(bool keeps) { framework().keeps_allocations = keeps; }
const char* kcts_emu_launch_fault() { return framework().launch_fault.c_str(); }

size_t kcts_emu_used_bytes() {
  const HostLock lock;
  return kDeviceBytes - free_device_bytes();
}

size_t kcts_emu_most_used_bytes(bool resets) {
  const HostLock lock;
  if (resets) framework().most_used_bytes = kcts_emu_used_bytes();
  return framework().most_used_bytes;
}

bool kcts_emu_prepare_for_host(const char* name, const void* address, size_t bytes, bool writing) {
  return succeeds(name, [&] {
    if (!prepare_for_host(current_call(), address, bytes, writing))
      refuse_call(Error::invalid_value);
  });
}

void kcts_emu_note_host_operator(const char* name) {
  succeeds(name, [] { note(JournalEntry::Event::host_operator); });
}

void kcts_emu_lack(const char* subject, const char* what) {
  succeeds(subject, [&] { lack(what); });
}

void kcts_emu_recover() {
  const HostLock lock;
  forget_fault();
  ++fresh_starts;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace kcts::emu::host
