// A code object's instructions, decoded as waves reach them.
#pragma once

#include <map>

#include "emulator/amdgpu/step.hpp"
#include "emulator/amdgpu/syntax.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu::amdgpu {

/// Where a program gets its statements.
class Listing {
 public:
  /// All of the function that holds this address, in order. Empty if the address is not in code.
  virtual std::vector<Statement> function_at(const std::byte* address) = 0;
  /// These are for mutation testing, and take what `function_at` gave.
  virtual std::string name_of(std::span<const Statement> /*function*/) { return ""; }
  virtual InstructionPlaces places_of(std::span<const Statement> function) {
    return InstructionPlaces(function.size());
  }

 protected:
  ~Listing() = default;
};

class Program {
 public:
  /// It serves kernels whose waves have `wave_lanes` lanes.
  Program(Listing& listing, Family chip, int wave_lanes);
  ~Program();

  /// The first step of the instruction that starts here; null if none does.
  const Step* step_at(const std::byte* address);
  /// No wave may be running.
  void forget_steps();
  /// A row that has these bits in every lane.
  const uint32_t* constant_row(uint32_t bits);

  const Family family;
  const int lanes;

 private:
  struct Function;
  struct ConstantRow;

  Listing& listing_;
  std::map<const std::byte*, std::unique_ptr<Function>> functions_;  // by their ends
  std::map<uint32_t, std::unique_ptr<ConstantRow>> constants_;
};

}  // namespace kcts::emu::amdgpu
