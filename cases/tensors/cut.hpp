// One step by which real tensors shrink. A case lists its steps, so it needs no file of its own.
#pragma once

#include "cases/tensors/cutter.hpp"

namespace kcts {

/// The plain values that may replace real ones, plainest first. A ramp counts from 1 to 15.
inline const std::vector<std::string> kPlainValues = {"zeros", "ones", "ramp"};

/// `R+0-3+9` keeps those positions of a dimension. `ones_x+5` keeps those elements of the tensor x,
/// and gives the others a plain value.
struct Cut {
  std::string subject;
  Kept kept;
  bool keeps_used = false;  // and says so in place of the positions

  static std::string plain(const std::string& values, const std::string& tensor) {
    return values + "_" + tensor;
  }
  [[nodiscard]] std::string text() const { return subject + (keeps_used ? kUsed : kept.text()); }
};

/// `cut` is as Cut::text. The call must be valid, and the one that is given back may not be.
Call after_cut(const Op& op, const Call& call, const std::string& cut);

}  // namespace kcts
