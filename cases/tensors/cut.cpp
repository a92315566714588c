#include "cases/tensors/cut.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

Tensor with_plain(const Tensor& tensor, const std::string& values, const Kept& kept) {
  constexpr Index kRamp = 15;
  std::array<Bits, kRamp> plain{};
  for (Index i = 0; i < kRamp && values != "zeros"; ++i)
    plain[i] = encode(tensor.dtype(), values == "ramp" ? static_cast<double>(i + 1) : 1);
  return Tensor(tensor.dtype(), tensor.shape(),
                [&](Index i) { return kept.has(i) ? tensor.bits(i) : plain[i % kRamp]; })
      .stored();
}

}  // namespace

Call after_cut(const Op& op, const Call& call, const std::string& cut) {
  const std::string subject = cut.substr(0, cut.find('+'));
  const std::string kept = cut.substr(subject.size());
  require(!subject.empty(), "'{}' is not a cut, such as R+0-3+9", excerpt(cut));
  for (const std::string& values : kPlainValues) {
    if (!subject.starts_with(Cut::plain(values, ""))) continue;
    const std::string name = subject.substr(values.size() + 1);
    const Tensor& tensor = call.input(name);
    Call changed = call;
    changed.inputs.at(name) = with_plain(tensor, values, Kept::parse(kept, tensor.size()));
    return changed;
  }
  return Cutter(op, call, subject,
                kept == kUsed ? Cutter::used_along(op, call, subject).text() : kept)
      .result();
}

}  // namespace kcts
