#pragma once

namespace kcts::emu {

/// Lets one host thread at a time into the emulator. The lock is the process's, because machines
/// share its address space and its kernels' variables.
///
/// A lock that is nested in another does nothing, so an abandoned kernel leaves nothing held.
class HostLock {
 public:
  HostLock();
  ~HostLock();
  HostLock(const HostLock&) = delete;
  HostLock& operator=(const HostLock&) = delete;

 private:
  bool is_outermost_;
};

}  // namespace kcts::emu
