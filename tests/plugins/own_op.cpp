// A program that defines an op as it starts, and serves it. The kcts command has never heard of it.
// With OWN_OP_FAULT set, the implementation forgets every element after the 37th of a row.
#include <kcts/library.h>

#include <cstdlib>

#include "cases/families/family.hpp"
#include "tolerances/bounds/rules.hpp"

namespace kcts {
namespace {

constexpr const char* kName = "mirror_rows";

Answers reference(const Call& call) {
  const Tensor x = call.input("x");
  const Index cols = x.shape().back();
  require(cols != 33, "rows of 33 are not allowed");  // an edge, and a size that shrinking tries
  return {{"y", Tensor(x.dtype(), x.shape(),
                       [=](Index i) { return x.bits(i - i % cols + (cols - 1 - i % cols)); })}};
}

void build(const Case& c, Problem& problem) {
  problem.fill_input("x", {c.integer("rows"), c.integer("cols")});
}

void define_op() {
  registry<Family>().add({.name = kName,
                          .shape = {size_field("rows", "of x"), size_field("cols", "of x")},
                          .data = {fill_field({"ones", "normal"}, {"x"})},
                          .build = build,
                          .edges = {{"never drawn", "cols=33"}},
                          .large = {{"rows=700,cols=2048,fill=normal"}}});
  registry<Op>().add({{.name = kName,
                       .summary = "Reverses each row.",
                       .inputs = {{"x", "[R, C]", DType::f32, "the rows"}},
                       .outputs = {{"y", "[R, C]", "x", "each row from its end"}}},
                      reference});
  add_tolerance_rule(kName, "version = 1\ncompare = 'copy'\nwhy = 'Nothing is computed.'");
}

kcts_status run(const kcts_call* call) {
  const DLTensor& x = *kcts_find_tensor(call, "x");
  const DLTensor& y = *kcts_find_tensor(call, "y");
  const auto at = [](const DLTensor& t, Index row, Index col) -> uint32_t& {
    return static_cast<uint32_t*>(t.data)[row * t.strides[0] + col * t.strides[1]];
  };
  const Index cols = x.shape[1];
  const Index done = std::getenv("OWN_OP_FAULT") == nullptr ? cols : std::min<Index>(cols, 37);
  for (Index row = 0; row < x.shape[0]; ++row) {
    for (Index col = 0; col < done; ++col) at(y, row, col) = at(x, row, cols - 1 - col);
  }
  return KCTS_OK;
}

}  // namespace
}  // namespace kcts

// NOLINTNEXTLINE(bugprone-exception-escape): a refusal should end the test loudly
int main() {
  // The registries are in use before they grow.
  const auto ignore = [](void*, const char*) {};
  if (kcts_plan("cast", "smoke", 0, "cpu", nullptr, ignore, nullptr) != 0) return 1;
  kcts::define_op();
  kcts_plugin plugin{};
  plugin.abi_version = KCTS_ABI_VERSION;
  plugin.size = sizeof plugin;
  plugin.name = "own_op";
  plugin.offers = [](const char* op) { return std::strcmp(op, kcts::kName) == 0 ? 1 : 0; };
  plugin.run = kcts::run;
  return kcts_serve(&plugin);
}
