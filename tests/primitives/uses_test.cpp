// Holds the primitives that cases are said to use to those that the emulator sees them use.
#include <gtest/gtest.h>

#include "cases/basics/basic.hpp"
#include "device/interface/kernel_table.hpp"
#include "emulator/machine/defect.hpp"
#include "emulator/runtimes/context.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/execute.hpp"
#include "runners/engine/worker/implementation.hpp"

namespace kcts {
namespace {

using namespace primitive;
using emu::Machine;
using NameSet = std::set<std::string>;

DType dtype_of(minifloat::Spec spec) {
  return *std::ranges::find_if(kCastTypes, [&](DType dtype) {
    return format_of(dtype).mantissa_bits == spec.mantissa_bits &&
           format_of(dtype).bias == spec.bias;
  });
}

/// A defect that spoils nothing.
struct Spy : emu::Defect {
  bool before_access(Machine& /*machine*/, const emu::Access& access) override {
    const emu::Region::Space space = access.page->region->space;
    shares |= space == emu::Region::Space::shared;
    loads |= space == emu::Region::Space::global && access.kind == emu::AccessKind::read;
    return false;
  }
  void on_atomic(Machine& /*machine*/, const emu::Atomic& made, uint64_t& /*old*/,
                 uint64_t& /*next*/) override {
    updates.emplace(static_cast<size_t>(made.op), static_cast<size_t>(made.type));
  }
  bool lets_through(Machine& /*machine*/, int /*wave*/) override {
    waits = true;
    return false;
  }
  void on_wave_result(Machine& /*machine*/, const emu::WaveCall& call, int /*lane*/,
                      uint64_t& /*result*/) override {
    using enum emu::WaveOp;
    votes |= call.op == ballot;
    wave_waits |= call.op == sync;
    shuffles |= !call.is_vote() && call.op != sync;
  }
  void on_narrow(Machine& /*machine*/, float /*value*/, minifloat::Spec spec,
                 minifloat::Clamp /*clamp*/, uint32_t& /*code*/) override {
    narrowed.emplace(spec.mantissa_bits, spec);
  }
  void on_widen(Machine& /*machine*/, uint32_t /*code*/, minifloat::Spec spec,
                float& /*value*/) override {
    widened.emplace(spec.mantissa_bits, spec);
  }
  void on_matrix_result(Machine& /*machine*/, int /*row*/, int /*col*/, float& /*sum*/) override {
    multiplies = true;
  }

  [[nodiscard]] NameSet seen() const {
    NameSet names;
    for (const auto& [is_seen, name] :
         std::vector<std::pair<bool, std::string>>{{shares, kShared},
                                                   {loads, kLoad},
                                                   {waits, kBarrier},
                                                   {wave_waits, kWaveBarrier},
                                                   {votes, kVote},
                                                   {shuffles, kShuffle},
                                                   {multiplies, matrix("mfma", DType::e5m2)}}) {
      if (is_seen) names.insert(name);
    }
    // In the orders of Atomic::Op and Atomic::Type.
    const Names kinds = {"add", "sub", "exch", "min", "max", "and",
                         "or",  "xor", "inc",  "dec", "cas"};
    const DTypes types = {DType::i32, DType::f32, DType::f16, DType::bf16, DType::f16, DType::bf16};
    for (const auto& [kind, type] : updates)
      names.insert(atomic(kinds[kind], types[type], type >= 4));
    for (const auto& entry : narrowed) names.insert(conversion(DType::f32, dtype_of(entry.second)));
    for (const auto& entry : widened) names.insert(conversion(dtype_of(entry.second), DType::f32));
    return names;
  }

  bool shares = false;
  bool loads = false;
  bool waits = false;
  bool wave_waits = false;
  bool votes = false;
  bool shuffles = false;
  bool multiplies = false;
  std::set<std::pair<size_t, size_t>> updates;
  std::map<int, minifloat::Spec> narrowed;
  std::map<int, minifloat::Spec> widened;
};

const Architectures kTable;
/// It has every native path that the emulator models.
const Traits kChip = traits_of(kTable.find("gfx942"));

std::vector<Case> cases_of(const std::string& op) {
  return planned_cases(op, {.drawn = 100, .with_basics = true}, Capacity::emulator, kChip);
}

TEST(Uses, AreWhatTheEmulatorSees) {
  const Target target = Target::named("emu:gfx942");
  Subject subject{target, open_device(target, kTable), &load_implementation("builtin")};
  Spy spy;
  ExecuteOptions options;
  options.on_running = [&](bool running, bool /*large*/) {
    emu::Context::current().machine.defect = running ? &spy : nullptr;
  };
  NameSet launched;
  for (const std::string& op : planned_ops({.with_basics = true})) {
    NameSet never_seen;
    NameSet ever_seen = {
        atomic("cas")};  // the emulator makes one atomic of a loop that adds halves
    for (const Case& c : cases_of(op)) {
      spy = {};
      Result result;
      try {
        result = test_case(subject, c, options);
      } catch (const Unsupported&) {
        continue;
      }
      launched.insert(result.kernels.begin(), result.kernels.end());
      Names declared = primitives_used(c, kChip, result.kernels);
      never_seen.insert(declared.begin(), declared.end());
      declared.push_back(primitive_of(c));
      const Names after_a_crash = joined(primitives_used(c, kChip, {}), {primitive_of(c)});
      for (const std::string& name : spy.seen()) {
        EXPECT_NE(std::ranges::count(declared, name), 0) << c.text() << " uses " << name;
        EXPECT_NE(std::ranges::count(after_a_crash, name), 0) << c.text() << " uses " << name;
        ever_seen.insert(name);
      }
    }
    for (const std::string& name : of_launch(2, 2, {ever_seen.begin(), ever_seen.end()}))
      never_seen.erase(name);
    EXPECT_EQ(never_seen, NameSet()) << op << " is said to use these";
  }
  for (const auto& kernel : exported_kernels()) {
    const std::string& name = kernel.first;
    const bool is_tested_elsewhere =
        name.starts_with("probe_") || name.find("mma_") != std::string::npos;
    EXPECT_TRUE(launched.contains(name) || is_tested_elsewhere) << "no case here launches " << name;
  }
}

/// Or a failure of one could be put down to nothing, or to itself.
TEST(Uses, NameOnlyTestedPrimitivesAndFormNoCycle) {
  for (const auto& entry : kTable.all()) {
    const Traits chip = traits_of(entry.second);
    std::map<std::string, NameSet> uses;
    for (const std::string& op : basic_ops()) {
      for (const Case& c : basic_cases(op, chip, 0)) {
        const Names used = primitives_used(c, chip, {});
        uses[primitive_of(c)].insert(used.begin(), used.end());
      }
    }
    NameSet grounded;
    for (size_t turns = uses.size(); turns > 0; --turns) {
      for (const auto& [name, used] : uses) {
        if (std::ranges::includes(grounded, used)) grounded.insert(name);
      }
    }
    EXPECT_EQ(Names(grounded.begin(), grounded.end()), keys_of(uses)) << entry.first;
  }
}

}  // namespace
}  // namespace kcts
