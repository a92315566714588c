#pragma once

#include "cases/fills/layout.hpp"
#include "device/backends/device.hpp"
#include "tolerances/judge/judge.hpp"

namespace kcts {

/// One operand on a device, between guard bands. Gaps, guards and outputs start as poison.
class Buffer {
 public:
  /// For an output, only the type and shape of `tensor` are used.
  Buffer(Device& device, std::string name, Tensor tensor, Layout layout, bool is_input,
         std::byte poison);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] kcts_tensor describe(DLDevice device);
  [[nodiscard]] Bits poison_bits() const { return poison_bits_; }

  /// Checks that everything but an output's elements is as it was. `judge` is null for an input.
  Judgement inspect(const OutputJudge* judge);
  /// A copy on the host.
  Tensor download();
  /// About what that takes.
  [[nodiscard]] Index host_bytes() const {
    return is_sparse() ? tensor_.size() * Index{sizeof(Bits)} : layout_.extent() * width_;
  }

 private:
  [[nodiscard]] bool is_sparse() const { return layout_.extent() > kLongestSlice * tensor_.size(); }
  Tensor download_elements();
  void fill(size_t offset, std::span<std::byte> bytes);
  /// As Layout::for_each, over the element-sized slots of the allocation.
  template <class Visit>
  void for_each_run(Index first, Index end, Visit visit) const;
  void write_initial(Slice slice, std::byte* to) const;
  void write_line(Slice line, Index spacing, std::byte* to) const;
  void check_unchanged(Index slot, Slice slice, const std::byte* bytes, Judgement& judgement) const;
  [[nodiscard]] std::optional<Progression> progression() const;
  /// Leaves out the gaps of a far layout that nothing has touched, which are gigabytes.
  [[nodiscard]] std::vector<ByteRange> worth_reading() const;
  [[nodiscard]] Finding stray_write(Index slot, Index element) const;

  std::string name_;
  Tensor tensor_;
  Shape shape_;
  Shape strides_;
  Layout layout_;
  bool is_input_;
  int width_;
  Index lead_;  // slots before the first element
  Index slots_;
  Bits poison_bits_;
  /// Of the whole pieces of an input, by their first slot. Hashing is quicker than making them
  /// again.
  std::map<Index, uint64_t> digests_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace kcts
