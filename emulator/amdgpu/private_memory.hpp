#pragma once

#include <cstring>
#include <memory>

#include "emulator/amdgpu/registers.hpp"
#include "emulator/waves/reached_memory.hpp"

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

  // These take up to 4 bytes, which need no alignment.

  Taint read(int lane, uint32_t offset, size_t bytes, uint32_t& value) {
    if (is_one_word(offset, bytes)) {
      const Reached from = at(lane, offset);
      std::memcpy(&value, from.bytes, kWordBytes);
      return taint_of_element(from.taints, kWordBytes);
    }
    std::array<Taint, kWordBytes> taints{};
    value = 0;
    for (size_t i = 0; i < bytes; ++i) {
      const Reached from = at(lane, offset + i);
      value |= static_cast<uint32_t>(*from.bytes) << 8 * i;
      taints[i] = *from.taints;
    }
    return taint_of_element(taints.data(), bytes);
  }

  void write(int lane, uint32_t offset, size_t bytes, uint32_t value, Taint taint) {
    if (is_one_word(offset, bytes)) {
      const Reached to = at(lane, offset);
      std::memcpy(to.bytes, &value, kWordBytes);
      std::memset(to.taints, taint, kWordBytes);
      return;
    }
    for (size_t i = 0; i < bytes; ++i) {
      const Reached to = at(lane, offset + i);
      *to.bytes = static_cast<std::byte>(value >> 8 * i);
      *to.taints = taint;
    }
  }

 private:
  struct Word {
    uint64_t generation;
    std::array<std::byte, kMostLanes * kWordBytes> bytes;
    std::array<Taint, kMostLanes * kWordBytes> taints;
  };

  static bool is_one_word(uint32_t offset, size_t bytes) {
    return bytes == kWordBytes && offset % kWordBytes == 0;
  }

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
