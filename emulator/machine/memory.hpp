#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace kcts::emu {

inline constexpr size_t kPageBytes = 4096;

/// One bit for each byte of a page.
class ByteSet {
 public:
  void clear() { words_.fill(0); }
  void insert(size_t first, size_t count) {
    for_each_word(first, count, [this](size_t i, uint64_t mask) { words_[i] |= mask; });
  }
  void erase(size_t first, size_t count) {
    for_each_word(first, count, [this](size_t i, uint64_t mask) { words_[i] &= ~mask; });
  }
  [[nodiscard]] bool contains(size_t first, size_t count) const {
    uint64_t missing = 0;
    for_each_word(first, count, [&](size_t i, uint64_t mask) { missing |= mask & ~words_[i]; });
    return missing == 0;
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t rest = words_[i]; rest != 0; rest &= rest - 1)
        visit(64 * i + __builtin_ctzll(rest));
    }
  }

 private:
  template <class Visit>
  [[gnu::always_inline]] static void for_each_word(size_t first, size_t count, Visit visit) {
    if (count > 0 && first % 64 + count <= 64) {
      return visit(first / 64, (~uint64_t{0} >> (64 - count)) << (first % 64));
    }
    while (count > 0) {
      const size_t bits = std::min(count, 64 - first % 64);
      visit(first / 64, (~uint64_t{0} >> (64 - bits)) << (first % 64));
      first += bits;
      count -= bits;
    }
  }

  std::array<uint64_t, kPageBytes / 64> words_{};
};

class Region;

/// What the checks remember about a page that a kernel has touched.
struct Page {
  static constexpr size_t kLineBytes = 128;

  Region* region = nullptr;
  std::byte* start = nullptr;
  uint64_t last_block = 0;  // the serial number of the last block that touched it
  /// Shared memory: written by this block. Global memory in a sampled case: final and judgeable.
  ByteSet written;
  ByteSet store_starts;  // shared memory: where this block's stores began
  /// The race check's records, made a line at a time.
  std::array<void*, kPageBytes / kLineBytes> lines{};
  std::array<uint8_t, kPageBytes / kLineBytes> line_granule_log2{};
  uint64_t lines_launch = 0;

  /// Of the part that is within its region.
  [[nodiscard]] std::byte* end() const;
};

/// Gives the first contents of the bytes from `offset` on.
using Filler = std::function<void(size_t offset, std::span<std::byte> bytes)>;

/// A range of device memory. Its pages get their contents when they are first touched, and unmapped
/// margins keep a wrapped 32-bit offset from landing in a neighbour. As on real GPUs, all machines
/// in a process have one address space.
class __attribute__((visibility("default"))) Region {
 public:
  /// `cluster` is shared memory that other blocks can reach.
  enum class Space : uint8_t { global, shared, cluster, program };

  /// Kernels may touch the bytes from `first` to `end`. The rest are guard bands.
  Region(std::string name, Space space, size_t bytes, size_t first, size_t end, Filler filler);
  /// The host's own memory: by default a loaded segment, with constants and `__device__` variables.
  Region(std::byte* start, size_t bytes, Space space = Space::program);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  /// The region whose bytes or margins hold `address`, or null.
  static Region* at(const void* address);

  [[nodiscard]] std::byte* start() const { return start_; }
  [[nodiscard]] size_t bytes() const { return bytes_; }
  [[nodiscard]] bool holds(const std::byte* address, size_t count) const {
    return !is_freed && address >= first && address <= end &&
           count <= static_cast<size_t>(end - address);
  }

  [[nodiscard]] bool is_on_chip() const {
    return space == Space::shared || space == Space::cluster;
  }
  [[nodiscard]] bool is_padding(const std::byte* address) const {
    return !padding.empty() && padding[address - start_];
  }

  Page& page(const std::byte* address);
  [[nodiscard]] const std::unordered_map<size_t, Page>& pages() const { return pages_; }
  /// Gives pages their contents now, so that the host can use them.
  void back(const std::byte* address, size_t count);
  void back_all();
  /// Reads without backing anything.
  void read(size_t offset, std::span<std::byte> to) const;
  /// Sets every byte, without backing anything.
  void refill(std::byte value);
  /// Applies `change` to the pages that have contents, and to the others when they get theirs.
  void apply(const Filler& change);
  /// Gives what it holds now, whatever becomes of it.
  [[nodiscard]] Filler snapshot() const;
  void forget_writes();
  void forget_races();
  /// Gives its pages back, and keeps its addresses, so that a later use is seen.
  void retire();

  std::string name;
  Space space;
  std::byte* first;
  std::byte* end;
  bool read_only = false;
  bool is_freed = false;
  bool is_variable = false;         // of a module, and so no operand of a case
  bool is_sized_by_launch = false;  // shared memory whose size the launch has counted
  /// The toolkit's scratch memory. Its code counts on shuffles to order accesses, as chips do.
  bool may_race = false;
  bool may_hold_pointers = false;  // the host wrote it
  bool partial = false;            // blocks that were not run could have written it
  bool unjudgeable = false;
  std::vector<bool> padding;  // for each byte, where its type is known

 private:
  void enrol();

  size_t bytes_;
  size_t margin_;
  std::byte* start_;
  Filler filler_;
  std::unordered_map<size_t, Page> pages_;
};

inline std::byte* Page::end() const { return std::min(start + kPageBytes, region->end); }

/// NaN in most formats, and -1 as an integer.
inline constexpr std::byte kPoison{0xFF};

}  // namespace kcts::emu
