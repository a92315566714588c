// Mutation testing, as a worker sees it. It holds for all the kernels of the process.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kcts::emu {

enum class MutationKind : uint8_t {
  barrier,
  wait,
  predicate,
  comparison,
  constant,
  address,
  rounding,
  atomic
};
inline constexpr std::array<std::string_view, 8> kMutationKinds = {
    "barrier", "wait", "predicate", "comparison", "constant", "address", "rounding", "atomic"};

struct Mutation {
  MutationKind kind{};
  std::string change;  // such as "16 becomes 17"
};

struct SourceLine {
  std::string file;
  int line = 0;  // if 0, `file` says all that is known

  auto operator<=>(const SourceLine&) const = default;
};

/// A line, and those of the calls that inlined it, innermost first. Empty if none is known.
using InlinedLine = std::vector<SourceLine>;

struct MappedInstruction {
  uint32_t line = 0;  // in its function's `lines`
  std::string text;   // only if it has mutations, and is in compiled code
  std::vector<Mutation> mutations;
};

struct FunctionMap {
  uint64_t key = 0;  // a digest of its name and its code
  std::string name;
  std::vector<InlinedLine> lines;
  std::vector<MappedInstruction> instructions;
};

struct MutantId {
  uint64_t function = 0;  // its key; 0 for no mutant
  uint32_t instruction = 0;
  uint32_t mutation = 0;

  bool operator==(const MutantId&) const = default;
};

struct Experiment {
  bool surveys = false;
  MutantId mutant;

  bool operator==(const Experiment&) const = default;
};

/// The instructions of a function that ran: where each stretch begins, and then where it ends.
using Stretches = std::vector<uint32_t>;

struct Survey {
  std::map<uint64_t, Stretches> reached;  // by the function's key
  // Each of these comes only once from a process.
  std::vector<FunctionMap> functions;
  std::vector<std::string> kernels;  // of the modules that ran, whether or not they were launched
};

/// Holds from the next launch on.
[[gnu::visibility("default")]] void begin_experiment(const Experiment& experiment);
/// What has run since the last call.
[[gnu::visibility("default")]] Survey take_survey();

}  // namespace kcts::emu
