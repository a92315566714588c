#include "emulator/machine/host_lock.hpp"

#include <mutex>
#include <utility>

namespace kcts::emu {
namespace {

std::mutex mutex;
thread_local bool is_held = false;

}  // namespace

HostLock::HostLock() : is_outermost_(!std::exchange(is_held, true)) {
  if (is_outermost_) mutex.lock();
}

HostLock::~HostLock() {
  if (!is_outermost_) return;
  mutex.unlock();
  is_held = false;
}

}  // namespace kcts::emu
