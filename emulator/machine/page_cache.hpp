#pragma once

#include <algorithm>

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

/// Recently used pages, so that most accesses need no search for their region.
class PageCache {
 public:
  /// The part of a page that kernels may touch.
  struct Window {
    const std::byte* first = nullptr;
    const std::byte* end = nullptr;
    Page* page = nullptr;

    [[nodiscard]] bool holds(const std::byte* address, size_t bytes) const {
      return address >= first && address < end && bytes <= static_cast<size_t>(end - address);
    }
  };

  /// The only window that could hold `address`.
  [[nodiscard]] const Window& find(const std::byte* address) const {
    return windows_[index_of(address)];
  }
  Window open(Region& region, const std::byte* address) {
    Page& page = region.page(address);
    return windows_[index_of(address)] = {std::max(page.start, region.first), page.end(), &page};
  }
  void clear() { windows_.fill({}); }

 private:
  static constexpr int kIndexBits = 10;

  static size_t index_of(const std::byte* address) {
    const uint64_t number = reinterpret_cast<uintptr_t>(address) / kPageBytes;
    return number * 0x9E3779B97F4A7C15ULL >> (64 - kIndexBits);
  }

  std::array<Window, 1 << kIndexBits> windows_{};
};

}  // namespace kcts::emu
