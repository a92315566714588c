// A block's shared memory. Kernels know it by 32-bit offsets; each variable is a region of its own.
#pragma once

#include <memory>

#include "emulator/waves/undefined.hpp"

namespace kcts::emu {

struct SharedLayout {
  struct Variable {
    std::string name;
    uint32_t offset;
    uint32_t bytes;
    bool is_the_systems = false;  // it comes first, starts as zeros, and may have races
  };

  std::vector<Variable> variables;  // in rising order
  uint32_t dynamic_offset = 0;      // past them all
};

class SharedMemory;

/// Bytes that asynchronous work reads or writes until it is waited for.
struct Transfer {
  SharedMemory* memory;
  uint32_t offset;
  uint32_t bytes;
  bool writes;
  const void* pc;
};

class SharedMemory {
 public:
  /// More than any chip has, with the gaps between variables.
  static constexpr uint32_t kWindowBytes = 1 << 19;

  explicit SharedMemory(const SharedLayout& layout);
  /// For a new block.
  void reset(size_t dynamic_bytes, bool is_in_cluster);

  /// Where an offset within the window lies. If no variable has it, that is in the margin of the
  /// nearest, where the check of bounds finds it.
  [[nodiscard]] std::byte* address_of(uint32_t offset) const {
    const Part& part = part_at(offset);
    return part.region->start() + (int64_t{offset} - part.offset);
  }
  [[nodiscard]] const Region& region_at(uint32_t offset) const { return *part_at(offset).region; }
  [[nodiscard]] Taint* taints_at(uint32_t offset) { return &taints_[offset]; }
  /// The offset whose taint this is, or -1.
  [[nodiscard]] int64_t offset_of(const Taint* taint) const;
  /// Whether unwritten bytes here could be a struct's padding, which lies beside a member.
  [[nodiscard]] bool is_beside_written(uint32_t offset) const;

  void begin(const Transfer& transfer);
  void end(const Transfer& transfer);
  [[nodiscard]] bool has_transfers() const { return transfers_ != 0; }
  /// The instruction of a transfer that an access must wait for, or null. Whether two
  /// asynchronous writes may overlap is left to the check for races.
  [[nodiscard]] const void* blocking(uint32_t offset, size_t bytes, bool writes,
                                     bool is_asynchronous) const;

 private:
  struct Part {
    uint32_t offset;
    uint32_t claim_end;  // halfway to the next
    std::unique_ptr<Region> region;
  };
  /// For 4 bytes.
  struct Flights {
    uint32_t reads = 0;
    uint32_t writes = 0;
    const void* pc = nullptr;
  };

  [[nodiscard]] const Part& part_at(uint32_t offset) const {
    const Part* part = parts_.data();
    while (offset >= part->claim_end) ++part;
    return *part;
  }
  void count(const Transfer& transfer, int change);

  std::vector<Part> parts_;  // the last is the dynamic one
  std::vector<Taint> taints_;
  std::vector<Flights> flights_;
  size_t transfers_ = 0;
};

}  // namespace kcts::emu
