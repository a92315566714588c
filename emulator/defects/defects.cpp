#include "emulator/defects/defects.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "emulator/machine/machine.hpp"
#include "support/registry.hpp"

namespace kcts::emu {
namespace {

/// The number of the source lane has only five bits.
struct ShuffleWrongPastLane31 : Defect {
  void on_shuffle(Machine& /*machine*/, const WaveCall& /*call*/, int /*lane*/,
                  int& source) override {
    source %= 32;
  }
};

/// To E4M3, in either flavour. A set last bit puts a tie past the half-way point, and nothing else.
struct ConversionRoundsTiesAway : Defect {
  void on_narrow(Machine& /*machine*/, float value, minifloat::Spec spec, minifloat::Clamp clamp,
                 uint32_t& code) override {
    if (spec.mantissa_bits == 3 && std::isfinite(value))
      code = narrow(minifloat::float_of(minifloat::bits_of(value) | 1), spec, clamp);
  }
};

struct PackedAtomicLosesHighHalf : Defect {
  void on_atomic(Machine& machine, const Atomic& atomic, uint64_t& old, uint64_t& next) override {
    const bool is_native =
        atomic.type == Atomic::Type::f16x2
            ? machine.arch.packed_atomic_f16
            : atomic.type == Atomic::Type::bf16x2 && machine.arch.packed_atomic_bf16;
    if (is_native) next = (old & 0xFFFF0000) | (next & 0xFFFF);
  }
};

struct MatrixUnitSwapsTwoLanes : Defect {
  void on_matrix_operands(Machine& /*machine*/, int& lane, uint64_t& /*a*/,
                          uint64_t& /*b*/) override {
    if (lane == 2 || lane == 3) lane ^= 1;
  }
};

/// A block's last wave waits for no other.
struct BarrierLetsAWaveThrough : Defect {
  bool lets_through(Machine& machine, int wave) override {
    return wave > 0 && wave + 1 == std::ssize(machine.block.waves);
  }
};

/// In global memory. The load finds the bit flipped, and then it is put right. No seed decides
/// which loads, so that a case fails on one run and passes on the next.
class LoadSometimesFlipsABit : public Defect {
 public:
  bool before_access(Machine& /*machine*/, const Access& access) override {
    if (access.kind != AccessKind::read || access.page->region->space != Region::Space::global ||
        random_() % kLoadsPerFlip != 0) {
      return false;
    }
    byte_ = access.address + random_() % access.bytes;
    sound_ = *byte_;
    flipped_ = *byte_ ^= std::byte{1} << random_() % 8;
    return true;
  }

  void after_access(Machine& /*machine*/, const Access& /*access*/) override {
    if (*byte_ == flipped_) *byte_ = sound_;  // unless it has been stored to since
  }

 private:
  static constexpr uint64_t kLoadsPerFlip = 1 << 15;

  std::mt19937_64 random_{std::random_device()()};
  std::byte* byte_ = nullptr;
  std::byte sound_{};
  std::byte flipped_{};
};

struct BallotDropsTheLastLane : Defect {
  void on_wave_result(Machine& machine, const WaveCall& call, int /*lane*/,
                      uint64_t& result) override {
    if (call.op == WaveOp::ballot) result &= ~(uint64_t{1} << (machine.arch.wave - 1));
  }
};

/// In a shared array, the lowest bit of each store past 32 KiB stays 0.
struct SharedBitStuckPast32KiB : Defect {
  bool before_access(Machine& /*machine*/, const Access& access) override {
    const Region& region = *access.page->region;
    return access.kind == AccessKind::write && region.space == Region::Space::shared &&
           access.address - region.first >= 32 << 10;
  }

  void after_access(Machine& /*machine*/, const Access& access) override {
    *access.address &= ~std::byte{1};
  }
};

/// Of an f32 sum, whose adder is one bit short.
struct AtomicAddDropsTheLastBit : Defect {
  void on_atomic(Machine& /*machine*/, const Atomic& atomic, uint64_t& /*old*/,
                 uint64_t& next) override {
    if (atomic.op == Atomic::Op::add && atomic.type == Atomic::Type::real && atomic.bytes == 4)
      next &= ~uint64_t{1};
  }
};

/// From E5M2, in either flavour.
struct WideningFlushesSubnormals : Defect {
  void on_widen(Machine& /*machine*/, uint32_t code, minifloat::Spec spec, float& value) override {
    if (spec.mantissa_bits == 2 && (code & 0x7F) != 0 && (code & 0x7F) < 4) value *= 0;
  }
};

/// A store of 16 bytes to global memory leaves the last four as they were.
class WideStoreLosesItsLastWord : public Defect {
 public:
  bool before_access(Machine& /*machine*/, const Access& access) override {
    if (access.kind != AccessKind::write || access.bytes != 16 ||
        access.page->region->space != Region::Space::global) {
      return false;
    }
    std::copy_n(access.address + 12, 4, before_.begin());
    return true;
  }

  void after_access(Machine& /*machine*/, const Access& access) override {
    std::ranges::copy(before_, access.address + 12);
  }

 private:
  std::array<std::byte, 4> before_{};
};

template <class Kind>
Defect* instance() {
  static Kind defect;
  return &defect;
}

}  // namespace

Defect* find_defect(const std::string& name) {
  if (name.empty()) return nullptr;
  const std::map<std::string, Defect* (*)()> defects = {
      {"shuffle-wrong-past-lane-31", instance<ShuffleWrongPastLane31>},
      {"conversion-rounds-ties-away", instance<ConversionRoundsTiesAway>},
      {"packed-atomic-loses-high-half", instance<PackedAtomicLosesHighHalf>},
      {"matrix-unit-swaps-two-lanes", instance<MatrixUnitSwapsTwoLanes>},
      {"barrier-lets-a-wave-through", instance<BarrierLetsAWaveThrough>},
      {"load-sometimes-flips-a-bit", instance<LoadSometimesFlipsABit>},
      {"ballot-drops-the-last-lane", instance<BallotDropsTheLastLane>},
      {"shared-bit-stuck-past-32-kib", instance<SharedBitStuckPast32KiB>},
      {"atomic-add-drops-the-last-bit", instance<AtomicAddDropsTheLastBit>},
      {"widening-flushes-subnormals", instance<WideningFlushesSubnormals>},
      {"wide-store-loses-its-last-word", instance<WideStoreLosesItsLastWord>}};
  return find_named(defects, name, "defect")();
}

}  // namespace kcts::emu
