#pragma once

#include <atomic>
#include <cstdint>

namespace kcts::emu {

/// Grows when a case begins, and when a test that had a finding ends. A runtime forgets an error
/// from before then that nobody has asked for, or it would fail the next sound launch.
[[gnu::visibility("default")]] extern std::atomic<uint64_t> fresh_starts;

}  // namespace kcts::emu
