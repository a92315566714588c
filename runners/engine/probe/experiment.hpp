// What the parts of `kcts probe` share. No experiment reads the device's entry in the table.
#pragma once

#include "device/backends/device.hpp"
#include "device/probe/probe.hpp"
#include "reference/numbers/formats.hpp"

namespace kcts::probe {

using Triple = std::array<int64_t, 3>;

struct Findings {
  Architecture arch;
  /// What was seen besides, a line each.
  std::vector<std::string> notes;
  /// Where the chip is not what the table says that it is, or is narrower than all known ones.
  std::vector<std::string> departures;
};

struct Experiment {
  Kernel kernel;
  Triple grid = {1, 1, 1};
  Triple block = {1, 1, 1};
  int64_t shared_bytes = 0;
  bool opt_in = true;

  /// Runs on a copy of `data`, and copies it back. Gives the device's reason if it refuses.
  std::optional<std::string> run(Device& device, std::span<std::byte> data) const;
  /// Throws RunError if the device refuses.
  void require_run(Device& device, std::span<std::byte> data) const;
};

void measure_limits(Device& device, Findings& findings);

/// `dots` is the experiment that runs the unit, and `operands` the type that it multiplies.
/// If no model gives the unit's bits, the result is not `known`, and has the widths that were seen.
Accumulator measure_unit(Device& device, const Experiment& dots, DType operands,
                         Findings& findings);

Findings measure(Device& device);

}  // namespace kcts::probe
