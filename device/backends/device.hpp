#pragma once

#include <kcts/plugin.h>

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "arch/architectures.hpp"
#include "device/backends/without.hpp"
#include "support/finding.hpp"

namespace kcts {

struct ByteRange {
  size_t first;
  size_t end;
};

/// Bytes that hold the 32-bit words `first`, `first + step`, and so on.
struct Progression {
  ByteRange range;
  uint32_t first;
  uint32_t step;
};

struct MemoryPlan {
  std::string name;
  size_t bytes;
  ByteRange usable;  // the rest are guard bands
  /// Gives the first contents of the bytes from `offset` on. It outlives the call to `allocate`.
  std::function<void(size_t offset, std::span<std::byte> bytes)> filler;
  bool read_only = false;
  bool may_hold_pointers = false;
  /// A part of what `filler` gives, which a GPU can write and check by itself.
  std::optional<Progression> progression = std::nullopt;
};

/// An allocation on a device, aligned to 256 bytes at least.
class Memory {
 public:
  virtual ~Memory() = default;
  [[nodiscard]] virtual std::byte* address() const = 0;
  /// Bytes that stay valid until the next read of any memory. At most kPieceBytes.
  virtual std::span<const std::byte> read(ByteRange range) = 0;
  /// The parts that say something about the implementation, in order.
  [[nodiscard]] virtual std::vector<ByteRange> judgeable() const = 0;
  /// The parts that a kernel may have written, if the device knows of others that none has.
  [[nodiscard]] virtual std::optional<std::vector<ByteRange>> touched() const {
    return std::nullopt;
  }

  static constexpr size_t kPieceBytes = size_t{1} << 26;
};

/// The emulator samples the blocks of a large case. In a brief one it also cuts long blocks short.
enum class Scale : uint8_t { small, large, brief };

/// The device cannot run this case, through no fault of the implementation.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A module's code, in each form that it was built in. A device loads the form that it can run.
struct Code {
  const kcts_image* images = nullptr;
  /// Source that was built for the emulator. It is a module of one kernel, which has any name.
  void (*emulated)(const void* arguments) = nullptr;
};

/// Code that a device has loaded, and keeps for as long as it lives.
struct Module {
  void* handle;
  bool is_source = false;  // as against compiled for a GPU
};

struct Kernel {
  const char* name;
  void* handle;
  bool is_source = false;
};

struct Launch {
  Kernel kernel;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  size_t shared_bytes;
  std::span<const kcts_argument> arguments;
  const char* file;  // where it is launched, for reports
  int line;
};

/// Where an implementation runs. Errors of the implementation come back as findings; errors of the
/// machine are thrown as RunError.
class Device {
 public:
  virtual ~Device() = default;

  /// `seed` orders the emulator's threads. A `large` case is not held whole on the host.
  virtual void begin_case(uint64_t seed, Scale scale) = 0;
  [[nodiscard]] virtual size_t free_bytes() const = 0;
  /// Throws Unsupported if there is no room.
  virtual std::unique_ptr<Memory> allocate(const MemoryPlan& plan) = 0;
  /// These throw Unsupported if the code, or that kernel of it, was not built for this device.
  virtual Module load(const Code& code) = 0;
  virtual Kernel find_kernel(Module module, const char* name) = 0;
  /// False if the launch is known to fail before its kernel is loaded. That is then a finding.
  virtual bool admits(const Launch& /*launch*/) { return true; }
  /// False if the launch failed.
  virtual bool launch(const Launch& launch) = 0;
  /// Launches with no regard to the table's limits, and gives the device's reason if it refuses.
  /// `opt_in` asks for more shared memory than a kernel gets by default.
  virtual std::optional<std::string> try_launch(const Launch& launch, bool opt_in) = 0;
  /// Waits for the device, and returns what went wrong since begin_case.
  virtual std::vector<Finding> finish() = 0;
  /// False if kernels were stopped short, so that the outputs mean nothing.
  [[nodiscard]] virtual bool ran_to_end() const = 0;
  [[nodiscard]] virtual bool was_sampled() const { return false; }
  /// Whether this is an emulated GPU on which the case launched nothing, so the host did the work.
  [[nodiscard]] virtual bool ran_no_kernel() const { return false; }
  /// What the emulator has run in this case, as Result::ran spells it.
  [[nodiscard]] virtual std::string code_run() const { return {}; }
  [[nodiscard]] virtual bool used_approximation() const { return false; }
  /// Whether it is known that the case's kernels reached no matrix instruction.
  [[nodiscard]] virtual bool used_no_matrix_unit() const { return false; }
  /// True while memory gets its contents only as kernels touch it.
  [[nodiscard]] virtual bool is_lazy() const { return false; }
  /// False after a sticky error, which only a new process clears.
  [[nodiscard]] virtual bool is_usable() const { return true; }

  /// Times the device's work. A GPU is first kept busy for `head_start` seconds, so that the host
  /// can queue all of the work before any of it starts.
  virtual void start_clock(double /*head_start*/) { started_ = std::chrono::steady_clock::now(); }
  /// Waits for the device, and gives the seconds since start_clock.
  virtual double stop_clock() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  }
  /// The bytes read and written in a second by a large copy within a GPU; 0 on other devices.
  virtual double copy_speed() { return 0; }

  Architecture arch;
  DLDevice dlpack_device{kDLCPU, 0};
  std::string name;
  std::string driver;
  std::string kernel_driver;  // the version of the driver's half in the OS; empty if unknown
  std::string firmware;       // likewise

  // These are set before any code is loaded.
  Without without;
  /// Lists of images that a GPU loads in place of others.
  std::map<const kcts_image*, const kcts_image*> replacements;

 private:
  std::chrono::steady_clock::time_point started_;
};

/// Loads, finds and launches the kernel that a plug-in asks for. False if the launch failed.
bool launch_for_plugin(Device& device, const kcts_launch& request);

std::unique_ptr<Device> open_emulator(const Architecture& arch);
/// Host memory. Kernels that are launched on it run under the emulator.
std::unique_ptr<Device> open_cpu(const Architecture& arch);

/// A kind of GPU whose back end is in this build. Its runtime is loaded on first use.
struct GpuBackend {
  std::string name;  // as in `cuda:0`
  /// 0 where there is no driver or no card. Throws RunError if the driver is broken.
  int (*count)();
  std::unique_ptr<Device> (*open)(int index, const Architectures& architectures);
};

}  // namespace kcts
