#include "emulator/runtimes/context.hpp"

#include "emulator/amdgpu/services.hpp"
#include "emulator/defects/defects.hpp"
#include "emulator/isa/rounding.hpp"
#include "emulator/machine/host_lock.hpp"
#include "emulator/runtimes/fresh_starts.hpp"
#include "emulator/source/scheduler.hpp"
#include "emulator/waves/scheduler.hpp"

// kcts/emu/math.hpp reads it, in host code too.
extern "C" {
[[gnu::visibility("default")]] bool kcts_emu_is_amd;
}

namespace kcts::emu {
namespace {

Context* current_context = nullptr;

}  // namespace

std::atomic<uint64_t> fresh_starts = 0;

Context::Context()
    : source_(std::make_unique<Scheduler>(machine)),
      waves_(std::make_unique<WaveScheduler>(machine)) {}

Context::~Context() {
  const HostLock lock;
  if (current_context == this) current_context = nullptr;
}

Context& Context::current() {
  const HostLock lock;
  if (current_context != nullptr) return *current_context;
  // A plug-in may call the runtime as it loads, before it has a target.
  static Context& with_no_architecture = *new Context();
  return with_no_architecture;
}

void Context::make_current() {
  const HostLock lock;
  current_context = this;
}

void Context::begin_case(const Architecture& arch, uint64_t seed, bool may_sample) {
  const HostLock lock;
  machine.begin_case(arch, seed, may_sample);
  ++fresh_starts;
  machine.defect = find_defect(arch.defect);
  // The checks would blame a sound kernel for what a defect makes it do.
  machine.findings.act_as_silicon(machine.defect != nullptr);
  kcts_emu_is_amd = machine.is_amd;
}

bool Context::launch(const Launch& launch) {
  const HostLock lock;
  kcts_emu_is_amd = machine.is_amd;
  return source_->launch(launch);
}

bool Context::launch(const CompiledLaunch& launch) {
  const HostLock lock;
  const DefaultFloatEnvironment environment;
  const bool has_run = waves_->launch(launch);
  amdgpu::end_services();
  return has_run;
}

std::vector<Finding> Context::take_findings() {
  const HostLock lock;
  return machine.take_findings();
}

}  // namespace kcts::emu
