#pragma once

#include <memory>

#include "emulator/amdgpu/registers.hpp"

namespace kcts::emu::amdgpu {

/// The stacks of a wave's lanes. As on the chip, each word lies beside those of the other lanes, so
/// that a spill touches one place. A word takes the host's memory only once it is reached.
class PrivateMemory {
 public:
  static constexpr uint32_t kWordBytes = 4;

  /// Makes all of it unwritten.
  void forget() { ++generation_; }

  /// Up to the end of the word that holds `offset`.
  Reached at(int lane, uint32_t offset) {
    const size_t index = offset / kWordBytes;
    if (index >= words_.size() || !words_[index] || words_[index]->generation != generation_)
      renew(index);
    const size_t within = lane * kWordBytes + offset % kWordBytes;
    return {&words_[index]->bytes[within], &words_[index]->taints[within]};
  }

 private:
  struct Word {
    uint64_t generation;
    std::array<std::byte, kMostLanes * kWordBytes> bytes;
    std::array<Taint, kMostLanes * kWordBytes> taints;
  };

  [[gnu::noinline]] void renew(size_t index) {
    if (index >= words_.size()) words_.resize(index + 1);
    std::unique_ptr<Word>& word = words_[index];
    if (!word) word = std::make_unique<Word>();
    word->generation = generation_;
    word->bytes.fill(kPoison);
    word->taints.fill(kUnwrittenMemory);
  }

  std::vector<std::unique_ptr<Word>> words_;
  uint64_t generation_ = 0;
};

}  // namespace kcts::emu::amdgpu
