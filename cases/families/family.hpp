#pragma once

#include "cases/families/draw.hpp"
#include "cases/families/problem.hpp"
#include "cases/fills/fills.hpp"

namespace kcts {

/// A situation that the generator means to reach. Runs report those that no case did.
struct Edge {
  std::string name;
  std::function<bool(const Case&)> reached_by;
};

using Edges = std::vector<Edge>;

/// A case that is chosen, not drawn: a model's shape, or one at a limit of 32-bit arithmetic.
struct LargeCase {
  enum class When : uint8_t {
    /// In the gate tier on the emulator, which samples it, and in the bringup tier everywhere.
    sampled_gate,
    /// In the gate tier on GPUs too. They run it whole, so only a few cases can be.
    every_gate,
    /// In the bringup tier, on all but the emulator. Keeps its own seed.
    exhaustive,
  };

  std::string fields;  // as in case text
  When when = When::sampled_gate;
};

using LargeCases = std::vector<LargeCase>;

/// How the cases of one op are drawn and made concrete. Released fields keep their meaning and
/// their defaults for ever; a new field's default must give the old bytes.
struct Family {
  std::string name;
  std::vector<Attribute> shape;  // sizes, and lists of sizes; lists have one length
  std::vector<Attribute> data;   // types, layouts and fills, each with its simplest choice first
  /// Sets the sizes, and any choices that depend on each other. Other choices are drawn freely.
  void (*draw)(Draw&);
  void (*build)(const Case&, Problem&);
  Edges (*edges)();
  LargeCases (*large)();
};

inline const Family& find_family(const std::string& op) { return registry<Family>().at(op, "op"); }

// Common fields. `operands` are those that the field is about; by default, the one of its name.
Attribute layout_field(const std::string& name, const std::string& operands = "");
Attribute dtype_field(const std::string& name, const DTypes& dtypes, const std::string& operands);
Attribute fill_field(const std::vector<std::string>& fills, const std::string& operands);
Attribute pattern_field();

/// A size (or any entry of a list) of 0, of 1, and one either side of a multiple of each unit.
void add_size_edges(Edges& edges, const std::string& field, const std::vector<Index>& units);
/// Empty entries of a list: first, last and in a run.
void add_ragged_edges(Edges& edges, const std::string& field);
/// The op's own edges, each value of each choice, and a shrunken grid.
Edges all_edges(const std::string& op);

/// Numbers of rows that put a matrix of `width` just under and just over 2^31 and 2^32 elements,
/// and just over 2^31 and 2^32 bytes.
std::vector<Index> rows_around_32_bits(Index width, DType dtype);

/// Either side of the 65535 blocks that NVIDIA allows in y and z.
inline constexpr std::array<Index, 2> kAroundGridY = {65535, 65537};

}  // namespace kcts
