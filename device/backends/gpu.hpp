#pragma once

#include "device/backends/device.hpp"

namespace kcts {

/// What all real GPUs share: memory that is filled and read in pieces, and checked launch limits.
class Gpu : public Device {
 public:
  void begin_case(uint64_t /*seed*/, bool /*large*/) override { failed_ = false; }
  std::unique_ptr<Memory> allocate(const MemoryPlan& plan) final;
  bool launch(const kcts_launch& launch) final;
  std::vector<Finding> finish() final;
  [[nodiscard]] bool ran_to_end() const final { return !failed_; }
  [[nodiscard]] bool is_usable() const final { return usable_; }

 protected:
  /// Null if there is no room.
  virtual std::byte* allocate_bytes(size_t bytes) = 0;
  virtual void release(std::byte* address) noexcept = 0;
  /// Host memory of Memory::kPieceBytes that copies quickly.
  virtual std::byte* staging() = 0;
  virtual void upload(std::byte* to, size_t bytes) = 0;
  virtual void download(const std::byte* from, size_t bytes) = 0;
  /// These call `report` if the runtime gives an error.
  virtual void start(const kcts_launch& launch) = 0;
  virtual void synchronise() = 0;

  void report(const Finding& finding, bool sticky);

  /// The image for `arch_name`; throws Unsupported if the launch has none.
  static const void* image_for(const kcts_launch& launch, const std::string& arch_name);

 private:
  class GpuMemory;

  std::vector<Finding> findings_;
  bool failed_ = false;
  bool usable_ = true;
};

}  // namespace kcts
