#pragma once

#include "cases/families/draw.hpp"
#include "cases/families/edges.hpp"
#include "cases/families/problem.hpp"
#include "cases/fills/fills.hpp"

namespace kcts {

/// A case that is too large to draw: a model's shape, or one at a limit of 32-bit arithmetic.
struct LargeCase {
  enum class When : uint8_t {
    /// In the gate tier on GPUs too. They run it whole, so it must be of a moderate size.
    every_gate,
    /// In the gate tier on the emulator, which samples it, and in the bringup tier everywhere.
    sampled_gate,
    /// In the bringup tier, on all but the emulator. Keeps its own seed.
    exhaustive,
    /// As sampled_gate, but never on the CPU: it is about a launch, and may be slow however small.
    launch,
    /// Only on the emulator, as it would fill a GPU.
    emulated,
  };

  std::string fields;  // as in case text
  When when = When::every_gate;
};

using LargeCases = std::vector<LargeCase>;

/// The fields of one op's cases, and how they are made concrete. Generated cases, edges and limits
/// follow from these and from the signature. Released fields keep their meaning and their defaults
/// for ever; a new field's default must give the old bytes.
struct Family {
  std::string name;
  Fields shape;  // sizes, and lists of sizes
  Fields data;   // types, layouts, fills and ranks
  std::function<void(const Case&, Problem&)> build;

  // The rest is for what is particular to the op.

  /// About how much work one member of a case is, such as `count*cols+16*count`. By default, the
  /// product of the sizes.
  std::string cost = {};
  /// The longest that the lists get.
  Index most_members = Index{1} << 17;
  /// Values to try for attributes that are numbers.
  std::map<std::string, Names> samples = {};
  /// Ties fields together. Whatever it leaves open is generated.
  void (*draw)(Draw&) = nullptr;
  Edges edges = {};
  /// The fields that limit cases start from. List several if they would choose different kernels.
  Names limits = {""};
  LargeCases large = {};
};

inline const Family& find_family(const std::string& op) { return registry<Family>().at(op, "op"); }

/// Every field of the op's cases, in the order of the text.
const Fields& family_fields(const std::string& op);

/// `first`, and then `more`.
template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

}  // namespace kcts
