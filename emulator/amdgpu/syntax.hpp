// An instruction, as LLVM's disassembler writes it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/mutants/flaws.hpp"

namespace kcts::emu::amdgpu {

/// gfx90a, gfx942, gfx950, gfx11 and gfx120x.
enum class Family : uint8_t { cdna2, cdna3, cdna4, rdna3, rdna4 };

constexpr bool is_rdna(Family family) { return family >= Family::rdna3; }

// Scalar registers have these numbers on every chip. s0 is 0. A pair is known by its lower half.
inline constexpr int kFlatScratch = 102;  // CDNA's; on RDNA these are s102 and s103
inline constexpr int kVcc = 106;
inline constexpr int kTtmp = 108;
inline constexpr int kM0 = 124;
inline constexpr int kExec = 126;
inline constexpr int kScc = 128;
inline constexpr int kNamedScalars = 129;

/// Vector registers are rows of lanes. v0 is row 0, and a0 is this one.
inline constexpr int kFirstAccumulator = 256;
inline constexpr int kNamedRows = 512;

struct Operand {
  enum class Form : uint8_t {
    vector,
    scalar,
    integer,  // written in decimal, as an inline constant or a branch's offset is
    literal,  // written in hexadecimal
    real,     // an inline constant such as -0.5, or 1/(2 pi)
    none,     // `off` or `null`
    name,     // any other, such as src_shared_base
  };
  enum class Half : uint8_t { whole, low, high };  // v1, v1.l, v1.h

  Form form = Form::none;
  int first = 0;  // of its registers
  int count = 0;
  Half half = Half::whole;
  bool is_negated = false;   // -v1, neg(1)
  bool is_absolute = false;  // |v1|, abs(v1)
  bool is_sign_extended = false;
  int64_t value = 0;
  double real = 0;
  std::string name;
};

/// `clamp`, `offset:-16`, `op_sel:[0,1]`, `dst_sel:WORD_1`, `vmcnt(0)` or `hwreg(HW_REG_MODE, 2,
/// 2)`. One with brackets is a modifier even where it stands among the operands.
struct Modifier {
  std::string name;
  std::string text;             // what follows the colon, or is in the brackets
  std::vector<int64_t> values;  // the numbers that stand alone in it
};

struct Statement {
  /// What LLVM adds to the mnemonic: nothing, _e32, _e64, _sdwa, or _dpp and _e64_dpp.
  enum class Suffix : uint8_t { none, e32, e64, sdwa, dpp };

  const std::byte* address = nullptr;  // in the loaded image
  int bytes = 0;
  std::string text;
  std::string opcode;  // without the suffix; empty for bytes that are no instruction
  Suffix suffix = Suffix::none;
  std::vector<Operand> operands;
  std::vector<Modifier> modifiers;
  std::vector<Statement> dual;  // the part after `::`, if there is one
  Flaw flaw = Flaw::none;
};

}  // namespace kcts::emu::amdgpu
