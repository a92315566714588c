#pragma once

#include "device/backends/device.hpp"

namespace kcts {

/// The kernels of service.cu. The build generates this function.
const kcts_image* service_images();

/// What all real GPUs share: memory that is filled and read in pieces, and checked launch limits.
class Gpu : public Device {
 public:
  void begin_case(uint64_t /*seed*/, Scale /*scale*/) override { failed_ = false; }
  std::unique_ptr<Memory> allocate(const MemoryPlan& plan) final;
  bool admits(const Launch& launch) final;
  bool launch(const Launch& launch) final;
  std::vector<Finding> finish() final;
  [[nodiscard]] bool ran_to_end() const final { return !failed_; }
  [[nodiscard]] bool is_usable() const final { return usable_; }
  void start_clock(double head_start) final;
  double stop_clock() final;
  double copy_speed() final;

 protected:
  /// Null if there is no room.
  virtual std::byte* allocate_bytes(size_t bytes) = 0;
  virtual void release(std::byte* address) noexcept = 0;
  /// Host memory of Memory::kPieceBytes that copies quickly.
  virtual std::byte* staging() = 0;
  virtual void upload(std::byte* to, size_t bytes) = 0;
  virtual void download(const std::byte* from, size_t bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, size_t bytes) = 0;
  /// Queues event 0 or 1.
  virtual void mark(int event) = 0;
  /// Both have passed.
  virtual float milliseconds_between_marks() = 0;
  /// These call `report` if the runtime gives an error.
  virtual void start(const Launch& launch) = 0;
  virtual void synchronise() = 0;

  void report(const Finding& finding, bool sticky);

  /// The image for `arch_name`; throws Unsupported if there is none.
  [[nodiscard]] const void* image_for(const Code& code, const std::string& arch_name) const;
  /// A pointer to each argument, which is how both vendors' runtimes take them.
  static std::vector<void*> pointers_to(std::span<const kcts_argument> arguments);

 private:
  class GpuMemory;

  /// False if the kernels of service.cu were not built for this GPU.
  template <class Args>
  bool serve(const char* kernel, const Args& args, uint32_t blocks, uint32_t threads);
  bool write_progression(std::byte* base, const Progression& progression,
                         std::byte* matches = nullptr);
  bool holds_progression(std::byte* base, const Progression& progression);

  std::vector<Finding> findings_;
  bool failed_ = false;
  bool usable_ = true;
};

}  // namespace kcts
